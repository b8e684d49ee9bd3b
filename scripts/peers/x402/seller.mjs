// Usage: node seller.mjs PORT FACILITATOR_URL PAY_TO
// The official express sellers: /v1/… by version 1 of the protocol, and /v2/… by version 2.
//
//   PUT /terms      sets the terms below
//   GET /payments   lists the payment headers that have come
import { HTTPFacilitatorClient } from "@x402/core/server";
import { ExactEvmScheme } from "@x402/evm/exact/server";
import { paymentMiddleware, x402ResourceServer } from "@x402/express";
import express from "express";
import { paymentMiddleware as paymentMiddlewareV1 } from "x402-express";

const [port, url, payTo] = process.argv.slice(2);
if (!payTo) throw new Error("usage: node seller.mjs PORT FACILITATOR_URL PAY_TO");

// price       in USDC, as text
// laterPrice  if set, replaces the price once a payment comes
// fault       "lose-reply" settles and then hangs up; "fail" has the handler answer 500
let terms = { price: "0.01" };
const payments = [];

function watchPayments(request, response, next) {
  const header = ["PAYMENT-SIGNATURE", "X-PAYMENT"].find((name) => request.get(name));
  if (!header) return next();
  payments.push({ method: request.method, path: request.originalUrl, header, value: request.get(header) });
  if (terms.laterPrice) terms.price = terms.laterPrice;
  if (terms.fault === "lose-reply") response.end = () => request.socket.destroy();
  next();
}

// Version 1 has no price that can change, so each request gets its own middleware.
function chargeByV1(request, response, next) {
  const routes = { "/v1/*": { price: `$${terms.price}`, network: "base" } };
  return paymentMiddlewareV1(payTo, routes, { url })(request, response, next);
}

const network = "eip155:8453";
const server = new x402ResourceServer(new HTTPFacilitatorClient({ url })).register(network, new ExactEvmScheme());
const chargeByV2 = paymentMiddleware({ "/v2/*": { accepts: { scheme: "exact", network, payTo, price: () => `$${terms.price}` } } }, server);

// The goods are the word "goods", and then the request's body.
function deliver(request, response) {
  if (terms.fault === "fail") return response.status(500).send("out of order");
  response.type("text").send(`goods${request.body ?? ""}`);
}

// A chat completion as OpenAI streams one: the words of the prompt, one by one.
function chat(request, response) {
  response.type("text/event-stream");
  for (const content of JSON.parse(request.body).messages[0].content.split(" ")) {
    response.write(`data: ${JSON.stringify({ object: "chat.completion.chunk", choices: [{ index: 0, delta: { content } }] })}\n\n`);
  }
  response.end("data: [DONE]\n\n");
}

const app = express();
app.put("/terms", express.json(), (request, response) => {
  terms = request.body;
  response.end();
});
app.get("/payments", (request, response) => response.json(payments));
app.use(express.text({ type: () => true }), watchPayments, chargeByV1, chargeByV2);
app.post("/v2/chat/completions", chat);
app.all(["/v1/:item", "/v2/:item"], deliver);
app.listen(Number(port), "127.0.0.1");
