// JSON-RPC on 127.0.0.1 in front of LiteSVM, which has none.
//
//   node shim.cjs PORT PROGRAM.so
//
// It adds what LiteSVM leaves out: the size limit, preflight and history. Each
// transaction gets a slot of its own. The test_ methods set the scene.
const http = require('node:http');
const { LiteSvm, Account, FailedTransactionMetadata } = require('./node_modules/litesvm/dist/internal.js');

const digits = '123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz';
const key = (text) => Buffer.from([...text].reduce((n, c) => n * 58n + BigInt(digits.indexOf(c)), 0n).toString(16).padStart(64, '0'), 'hex');
function base58(bytes) {
  let text = '';
  for (let n = BigInt('0x' + Buffer.from(bytes).toString('hex')); n > 0n; n /= 58n) text = digits[Number(n % 58n)] + text;
  for (let i = 0; bytes[i] === 0; i++) text = '1' + text;
  return text;
}

const program = key('FwNLuU3KfM3C4JESxa3UZWxBrU5y5ExneEs3kd39wk1n');
const svm = new LiteSvm();
svm.addProgramFromFile(program, process.argv[3]);

const landed = []; // newest first
let slot = 1000;
let stall = false;
const find = (signature) => landed.find((tx) => tx.signature === signature);
const atSlot = (value) => ({ context: { slot }, value });
const refuse = (code, message) => { throw { code, message }; };

const methods = {
  test_fund: (address, lamports) => svm.setAccount(key(address), new Account(BigInt(lamports), new Uint8Array(), new Uint8Array(32), false, 0n)),
  test_board: (address, data) => svm.setAccount(key(address), new Account(58491840n, Buffer.from(data, 'base64'), program, false, 0n)),
  test_stall: (on) => { stall = on; }, // transactions land, and their status is withheld
  test_count: () => landed.length,

  getAccountInfo(address) {
    const account = svm.getAccount(key(address));
    return atSlot(account && { owner: base58(account.owner()), data: [Buffer.from(account.data()).toString('base64'), 'base64'] });
  },
  getBalance: (address) => atSlot(Number(svm.getBalance(key(address)) ?? 0n)),
  getMinimumBalanceForRentExemption: (size) => Number(svm.minimumBalanceForRentExemption(BigInt(size))),
  getLatestBlockhash: () => atSlot({ blockhash: svm.latestBlockhash(), lastValidBlockHeight: slot + 150 }),
  getEpochInfo: () => ({ absoluteSlot: slot, blockHeight: slot }),
  getFirstAvailableBlock: () => 0,
  getSignatureStatuses: (signatures) => atSlot(signatures.map((s) => (!stall && find(s) ? { slot: find(s).slot, err: null, confirmationStatus: 'confirmed' } : null))),
  getSignaturesForAddress(_, { before, until, limit }) {
    const end = landed.indexOf(find(until));
    return landed.slice(landed.indexOf(find(before)) + 1, end < 0 ? undefined : end).slice(0, limit).map(({ signature, blockTime }) => ({ signature, blockTime, err: null }));
  },
  getTransaction: (signature) => ({ meta: { err: null, logMessages: find(signature).logs } }),
  sendTransaction(encoded, { encoding }) {
    const wire = Buffer.from(encoded, 'base64');
    if (encoding !== 'base64' || wire.length > 1232) refuse(-32602, `not base64, or too large: ${wire.length} bytes`);
    const signature = base58(wire.subarray(1, 65));
    if (find(signature)) refuse(-32002, 'This transaction has already been processed');
    const trial = svm.simulateLegacyTransaction(wire);
    if (trial instanceof FailedTransactionMetadata) refuse(-32002, `Transaction simulation failed: ${trial}`);
    const result = svm.sendLegacyTransaction(wire);
    if (result instanceof FailedTransactionMetadata) refuse(-32603, `${result}`);
    landed.unshift({ signature, slot: ++slot, blockTime: Math.floor(Date.now() / 1000), logs: result.logs() });
    svm.expireBlockhash();
    return signature;
  },
};

http.createServer(async (request, response) => {
  const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()));
  let reply;
  try {
    if (params.at(-1)?.minContextSlot > slot) refuse(-32016, 'Minimum context slot has not been reached');
    reply = { result: methods[method](...params) ?? null };
  } catch (error) {
    reply = { error: { code: Number.isInteger(error.code) ? error.code : -32603, message: error.message } };
  }
  response.end(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
}).listen(Number(process.argv[2]), '127.0.0.1');
