// Buys from any seller with the official x402 client, and no key:  npx tsx agent.ts URL
import { registerExactEvmScheme } from "@x402/evm/exact/client";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";

const server = process.env.WAKEPURSE_URL ?? "http://127.0.0.1:8402";
const headers = { Authorization: `Bearer ${process.env.WAKEPURSE_SERVE_TOKEN}` };

async function ask<Reply>(path: string, body?: object): Promise<Reply> {
  const json = JSON.stringify(body, (_, value) => (typeof value === "bigint" ? value.toString() : value));
  const reply = await fetch(server + path, { method: body ? "POST" : "GET", headers, body: json });
  if (!reply.ok) throw new Error(await reply.text()); // which has the reason, and when to try again
  return reply.json() as Promise<Reply>;
}

type Hex = `0x${string}`;
const { wallet } = await ask<{ wallet: Hex }>("/v1/status");
const signTypedData = async (data: object) => (await ask<{ signature: Hex }>("/v1/sign", data)).signature;
const client = registerExactEvmScheme(new x402Client(), { signer: { address: wallet, signTypedData } });

const reply = await wrapFetchWithPayment(fetch, client)(process.argv[2]);
console.log(reply.status, await reply.text());
