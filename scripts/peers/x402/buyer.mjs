// Usage: KEY=0x… node buyer.mjs
// The official buyer. It buys each URL that comes on a line of standard input,
// and answers with a line of JSON.
import { createInterface } from "node:readline";
import { registerExactEvmScheme } from "@x402/evm/exact/client";
import { decodePaymentResponseHeader, wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { privateKeyToAccount } from "viem/accounts";

const client = new x402Client();
registerExactEvmScheme(client, { signer: privateKeyToAccount(process.env.KEY) });
const payingFetch = wrapFetchWithPayment(fetch, client);

async function buy(url) {
  const start = process.hrtime.bigint();
  const response = await payingFetch(url);
  const body = await response.text();
  const nanoseconds = Number(process.hrtime.bigint() - start);
  const receipt = response.headers.get("PAYMENT-RESPONSE") ?? response.headers.get("X-PAYMENT-RESPONSE");
  const tx = receipt ? decodePaymentResponseHeader(receipt).transaction : "";
  return { status: response.status, body, tx, nanoseconds };
}

for await (const url of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await buy(url)));
}
