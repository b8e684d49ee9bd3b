// Drives `wakepurse serve` with the official client, by one of three ways. It buys
// one thing, claims the sale, and proposes a bid.
//
//   node budget.mjs WAKEPURSE http|bridge|stdio SALE_TX
import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

const [command, way, tx] = process.argv.slice(2);
const { WAKEPURSE_URL: url, WAKEPURSE_SERVE_TOKEN } = process.env;
const transports = {
  http: () => new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit: { headers: { Authorization: `Bearer ${WAKEPURSE_SERVE_TOKEN}` } } }),
  bridge: () => new StdioClientTransport({ command, args: ['mcp', '--server', url], env: { WAKEPURSE_SERVE_TOKEN } }),
  stdio: () => new StdioClientTransport({ command, args: ['serve', '--stdio'], env: process.env }),
};
const client = new Client({ name: 'budget', version: '1' });
client.onerror = (error) => assert.fail(error);
await client.connect(transports[way]());
assert.equal((await client.listTools()).tools.length, 10);
const call = async (name, args = {}) => (await client.callTool({ name, arguments: args })).structuredContent;

// Sent at once, and so in need of their order.
const order = { upstream: 'shop', path: '/item', key: way };
const [before, bought, again, after] = await Promise.all([call('get_budget'), call('fetch_and_pay', order), call('fetch_and_pay', order), call('get_budget')]);
assert.equal(bought.untrusted_body, 'goods');
assert.equal(again.reason, 'already-paid');
assert.equal(Math.round((after.in_window_usdc - before.in_window_usdc) * 1e6), 10_000);
assert.deepEqual(await call('claim_income', { tx, amount_usdc: '1000' }), { status: 'booked', earn_usdc: '0.25' });

const { proposal_id } = await call('acquire_posting_rights', { message: way, reasoning: 'why' });
assert.equal((await call('approve_proposal', { proposal_id })).error, 'owner_approval_required');
client.onerror = undefined;
await client.close();
console.log('budget complete');
