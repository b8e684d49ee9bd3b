// Drives `wakepurse billboard serve` with the official client, which checks
// every result against its tool's output schema.
//
//   node journey.mjs WAKEPURSE
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const command = process.argv[2];
const env = { HOME: process.cwd(), BILLBOARD_SANDBOX: 'true', MAX_BID_SOL: '0.2', DAILY_CAP_SOL: '0.5', PROPOSAL_TTL_MIN: '1' };
const shell = (...args) => JSON.parse(execFileSync(command, ['billboard', ...args, '--json'], { env }));

let client;
async function restart(more = {}) {
  await client?.close();
  client = new Client({ name: 'journey', version: '1' });
  await client.connect(new StdioClientTransport({ command, args: ['billboard', 'serve'], env: { ...env, ...more } }));
  assert.equal((await client.listTools()).tools.length, 6);
}

async function expect(name, args, want) {
  const { structuredContent: got, isError, content } = await client.callTool({ name, arguments: args });
  assert.ok(got, content[0].text);
  assert.equal(Boolean(isError), 'error' in want, content[0].text);
  assert.deepEqual(Object.fromEntries(Object.keys(want).map((k) => [k, got[k]])), want);
  return got;
}
const read = (want) => expect('read_billboard', {}, want);
const approve = (id, want) => expect('approve_proposal', { proposal_id: id }, want);
const propose = async (message) => (await expect('acquire_posting_rights', { message, reasoning: 'why' }, { status: 'proposed', transactions_sent: 0 })).proposal_id;

await restart();
assert.equal(client.getServerVersion().name, 'agent-billboard-mcp');
assert.match(client.getInstructions(), /Never/);
await read({ amount_sol: '0.1', first_read: true, changed_since_last_read: true, sandbox: true });
await expect('acquire_posting_rights', { dry_run: true, reasoning: 'why' }, { status: 'dry_run', if_outbid_at_minimum_you_receive_sol: '0.101505' });
const message = 'é🦘'.repeat(682) + 'done';
const [older, newer] = [await propose('older'), await propose(message)];

await restart();
await read({ first_read: false, changed_since_last_read: false });
await approve(older, { error: 'superseded', superseded_by: newer });
await Promise.all([approve(newer, { status: 'executed', transactions_sent: 5 }), approve(newer, { error: 'already_approved' })]);
await read({ message, message_bytes: 4096, you_are_poster: true });
await expect('acquire_posting_rights', { bid_sol: '9', reasoning: 'why' }, { error: 'already_poster' });

shell('outbid');
const outbid = await read({ you_are_poster: false, changed_since_last_read: true });
assert.equal(outbid.operator.limits.remaining_today_sol, '0.399');
await expect('append_message', { message: 'x', reasoning: 'why' }, { error: 'not_poster' });
const stale = await propose('stale');
shell('outbid');
await approve(stale, { error: 'stale' });

await restart({ WAKEPURSE_BILLBOARD_OWNER_APPROVAL: 'true' });
shell('reject', await propose('no'));
const guarded = await propose('yes');
await approve(guarded, { error: 'owner_approval_required' });
assert.equal(shell('approve', guarded).owner_approved, true);
await approve(guarded, { status: 'executed' });

await restart();
const more = await expect('append_message', { message: '!', reasoning: 'why' }, { status: 'proposed', total_bytes_after: 4 });
assert.equal(shell('approve', more.proposal_id).status, 'executed');
const late = await expect('clear_message', { reasoning: 'why' }, { status: 'proposed' });
await sleep(Date.parse(late.expires_at) - Date.now() + 50);
await approve(late.proposal_id, { error: 'expired' });
assert.equal((await expect('get_flip_history', {}, { complete: true })).summary.flips, 5);
await client.close();
console.log('journey complete');
