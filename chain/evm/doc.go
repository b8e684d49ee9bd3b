// Package evm reads and sends USDC on Base, or any EVM chain, over JSON-RPC.
//
// It checks the chain id before it believes anything, takes amounts only from
// the token's own Transfer logs, and never reads a failed call as a zero. It
// decodes no more of a block or receipt than it needs, so Base's deposit
// transactions and extra fee fields do not trip it. Errors name the node's host
// and no other part of its URL.
//
// This package links go-ethereum, whose library code is under the LGPL-3.0.
//
// # Sending by authorization
//
// USDC goes out as an EIP-3009 authorization, which wakepurse submits itself. Its nonce is
// derived from the debt, and the token takes each nonce once. So signing a debt again is always
// safe, and the token's authorizationState says whether it is paid. An authorization is valid
// for 50 minutes from the latest block.
//
//   - The nonce is used, and the journal knows nothing of it: nothing is signed. The hold
//     settles as found_on_chain, and counts against the caps from now. If the node serves no
//     log of it, it has amount_unknown too, and counts at what would have been sent.
//   - Someone else submits our authorization first: the same. A nonce of the wallet that this
//     leaves unused is filled. Our own transaction, if it still waits, is not repriced, and
//     later ones wait for it.
//   - Its transaction reverts: the authorization stays usable, so the hold stays signed. A
//     later resume sends it again.
//   - Another program takes the wallet's nonce: it is signed again at once, under the next one.
//   - It expires unused: it stays owed, and is signed again at the same nonce of the wallet.
//     Once a finalized block is past the expiry, the hold is reserved again, and can be
//     released.
//   - The key's holder cancels it on chain: the hold is released, if a log shows that. With no
//     log it counts as paid.
//
// # Plain transfers
//
// A token without EIP-3009 gets a plain transfer. So does a wallet whose signature the token
// does not accept, such as an EIP-7702 wallet whose delegate lacks ERC-1271. doctor says which
// is in use. A hold that began with a plain transfer ends with one, and a plain transfer
// follows an authorization only once that has expired for good.
//
//   - Another program takes the nonce: it is signed anew only once that other transaction is
//     found in a finalized block. That needs a node with the block's state; without one that
//     hold stays open, and the others go on.
//   - A reorg frees the nonce of an earlier attempt: every attempt is watched until the hold is
//     final. Nothing more is sent until that nonce is used again.
//   - It reverts: the hold is reverted.
//
// # Both kinds
//
//   - Nonces: each is journalled with its transaction, so racing processes never share one.
//   - Gas: the estimate plus 20%, or plus 25,000 if that is more. The node never sees an
//     authorization that is not in the journal yet, so the estimate is that of a plain transfer
//     plus an authorization of nothing. The fee cap is twice the base fee plus the tip, within
//     spend.max_fee_gwei.
//   - Not mined after 10 s: both fees rise by an eighth on the same nonce, with twice the wait
//     each time. Every hash is kept.
//   - Dropped, already known, nonce too low: the same bytes are sent again, and the chain
//     decides.
//   - replacement underpriced: another program's transaction waits at that nonce, and no fee is
//     raised to outbid it. Base does not count waiting transactions, so a first or a renewed
//     attempt that happens to pay 10% more still replaces it.
//   - Another program left a gap: a transfer of 0 to the wallet itself fills it, and is
//     repriced like any other.
//   - A node lags: a missing receipt proves nothing, so the hold stays. A missing block is
//     asked for again, for 3 s.
//   - A node is silent, or throttles: a call ends after 15 s, retries included. The node is
//     then left alone for 30 s, so a wake waits that long once. So is a node that falls 40 s
//     behind a pace of one answer a second. Slow answers count toward spend.wait.
//   - A node has no finalized block: transfers never leave the cap's window. doctor and each
//     wake name that node.
//   - Delegated-account limit: it waits for earlier transactions and sends again.
//   - Blacklisted, paused, no gas, fee over the ceiling: the hold stays open with a note, and
//     each resume tries again.
//
// A hold records the fee of the transaction that paid it, in wei: gas, l1Fee and the operator
// fee. Gas is paid in ETH and is not in the USDC ledger. The ceiling does not bound the L1 fee.
package evm
