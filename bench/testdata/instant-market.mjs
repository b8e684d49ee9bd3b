// Usage: node instant-market.mjs PORT TOKEN PAY_TO
// An x402 seller at /item and a Base node at /node, which check nothing and so answer at once.
// Each payment gets a block, and a receipt that shows the use of its authorization.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const [port, token, payTo] = process.argv.slice(2);
const network = "eip155:8453";
const usedTopic = "0x98de503528ee59b575ef0c0a2576a82497bfc029a5685b209e9ec333479b10a5";
const transferTopic = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef";
const domainSeparatorCall = "0x3644e515";

const hex = (n) => `0x${BigInt(n).toString(16)}`;
const word = (n) => `0x${BigInt(n).toString(16).padStart(64, "0")}`;
const base64 = (value) => Buffer.from(JSON.stringify(value)).toString("base64");

const finalizedBlock = 1; // as on Base, no purchase is final when it is booked
let latestBlock = finalizedBlock;
const receipts = new Map();

const offer = base64({
  x402Version: 2,
  resource: { url: `http://127.0.0.1:${port}/item` },
  accepts: [{ scheme: "exact", network, amount: "10000", asset: token, payTo, maxTimeoutSeconds: 300, extra: { name: "USD Coin", version: "2" } }],
});

function sell(request, response) {
  const header = request.headers["payment-signature"];
  if (!header) return response.writeHead(402, { "PAYMENT-REQUIRED": offer }).end("{}");
  const { from, to, value, nonce } = JSON.parse(Buffer.from(header, "base64")).payload.authorization;
  latestBlock++;
  const transaction = word(latestBlock);
  receipts.set(transaction, {
    transactionHash: transaction, status: "0x1", blockNumber: hex(latestBlock), blockHash: word(latestBlock),
    logs: [
      { address: token, topics: [usedTopic, word(from), nonce], data: "0x" },
      { address: token, topics: [transferTopic, word(from), word(to)], data: word(value) },
    ],
  });
  response.writeHead(200, { "PAYMENT-RESPONSE": base64({ success: true, payer: from, transaction, network }) }).end("goods");
}

const methods = {
  eth_chainId: () => hex(8453),
  eth_getTransactionReceipt: (transaction) => receipts.get(transaction) ?? null,
  eth_call: (call) => word((call.data ?? call.input) === domainSeparatorCall ? 1 : 0),
  eth_getBlockByNumber(block) {
    const number = { latest: latestBlock, finalized: finalizedBlock }[block] ?? block;
    return { number: hex(number), hash: word(number), timestamp: hex(Math.floor(Date.now() / 1000)) };
  },
};

async function answerAsNode(request, response) {
  const { id, method, params = [] } = await json(request);
  response.setHeader("Content-Type", "application/json");
  response.end(JSON.stringify({ jsonrpc: "2.0", id, result: methods[method](...params) }));
}

createServer((request, response) => (request.url === "/node" ? answerAsNode : sell)(request, response)).listen(Number(port), "127.0.0.1");
