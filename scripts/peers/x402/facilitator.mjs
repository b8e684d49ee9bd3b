// Usage: KEY=0x… node facilitator.mjs PORT NODE_URL
// The official facilitator, for both versions of the protocol. KEY pays the gas.
import { setTimeout } from "node:timers/promises";
import { x402Facilitator } from "@x402/core/facilitator";
import { toFacilitatorEvmSigner } from "@x402/evm";
import { registerExactEvmScheme } from "@x402/evm/exact/facilitator";
import express from "express";
import { createWalletClient, http, publicActions, TransactionReceiptNotFoundError } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { base } from "viem/chains";

const [port, nodeURL] = process.argv.slice(2);
const account = privateKeyToAccount(process.env.KEY);
const wallet = createWalletClient({ account, chain: base, transport: http(nodeURL) }).extend(publicActions);

// viem looks for a receipt only once in each block, and Anvil makes no blocks while it is idle.
async function waitForTransactionReceipt({ hash }) {
  const deadline = Date.now() + 30_000;
  for (;;) {
    try {
      return await wallet.getTransactionReceipt({ hash });
    } catch (error) {
      if (!(error instanceof TransactionReceiptNotFoundError) || Date.now() > deadline) throw error;
    }
    await setTimeout(1);
  }
}

const facilitator = new x402Facilitator();
registerExactEvmScheme(facilitator, {
  networks: "eip155:8453",
  signer: toFacilitatorEvmSigner({ ...wallet, address: account.address, waitForTransactionReceipt }),
});

// Settlements take turns, since two at once would use the same transaction nonce.
let lastTurn = Promise.resolve();
function inTurn(settle) {
  const settled = lastTurn.then(settle);
  lastTurn = settled.catch(() => {});
  return settled;
}

const app = express();
app.use(express.json());
app.get("/supported", (request, response) => response.json(facilitator.getSupported()));
app.post("/verify", async ({ body }, response) => {
  response.json(await facilitator.verify(body.paymentPayload, body.paymentRequirements));
});
app.post("/settle", async ({ body }, response) => {
  response.json(await inTurn(() => facilitator.settle(body.paymentPayload, body.paymentRequirements)));
});
app.listen(Number(port), "127.0.0.1");
