// Sells GET /fortune for 0.01 USDC on Base with the official x402 packages, and
// presents each sale to wakepurse, which verifies it on the chain and books it once.
//
//   npm install
//   PAY_TO=0x… FACILITATOR_URL=https://… node seller.mjs
//
// PAY_TO is the agent's wallet. wakepurse must be on the PATH, and gets this environment.
import { execFile } from "node:child_process";
import { HTTPFacilitatorClient } from "@x402/core/server";
import { ExactEvmScheme } from "@x402/evm/exact/server";
import { paymentMiddleware, x402ResourceServer } from "@x402/express";
import express from "express";
import { formatUnits } from "viem";

const { PAY_TO: payTo, FACILITATOR_URL: url, PORT: port = "4021" } = process.env;
if (!payTo || !url) throw new Error("set PAY_TO and FACILITATOR_URL");

// presentIncome does not wait for wakepurse: the buyer has paid, and gets the goods whatever happens here.
function presentIncome(tx, amount) {
  console.log(`sold for ${amount} USDC in ${tx}`);
  const env = { ...process.env, EARN_MODE: "execute", EARN_TX: tx, EARN_SOURCE: "x402", EARN_AMOUNT: amount };
  execFile("wakepurse", ["earn"], { env }, (error, stdout) => {
    process.stdout.write(stdout);
    if (error) console.error(`present ${tx} again: ${error.message}`);
  });
}

const network = "eip155:8453";
const server = new x402ResourceServer(new HTTPFacilitatorClient({ url }));
server.register(network, new ExactEvmScheme());
server.onAfterSettle(({ result, requirements }) => {
  const usdc = formatUnits(BigInt(requirements.amount), 6);
  presentIncome(result.transaction, usdc);
});

const app = express();
app.use(paymentMiddleware({ "GET /fortune": { accepts: { scheme: "exact", network, payTo, price: "$0.01" } } }, server));
app.get("/fortune", (request, response) => response.send("You will balance your books."));
app.listen(Number(port), "127.0.0.1");
