// Package x402 pays sellers who answer 402 Payment Required, inside the guard.
// Give any HTTP client the transport of a Purse:
//
//	client := &http.Client{Transport: purse.Transport(x402.Options{Max: tenCents})}
//
// A request goes out unpaid first. If the reply is an offer, the cheapest way to
// pay it in the wallet's USDC is reserved and signed, and the request is sent again
// with the payment. Versions 1 and 2 of the protocol are supported, with the scheme
// "exact" by EIP-3009.
//
// No HTTP status proves that a request was not charged. So a purchase counts in
// full until the token shows it as paid, or as expired. Give a request a key, with
// [WithKey] or an Idempotency-Key header, and no retry of it pays again.
//
// # When things go wrong
//
//   - The reply is lost. The caller gets no-reply, or already-paid if Go's client sent the
//     request again by itself. It is booked as soon as the token shows it.
//   - The seller fails, or its price has changed. The caller gets the seller's reply, such as a
//     500 or a second 402. The books hold it until it is used or has expired.
//   - The seller settles late. The caller gets the same. It is booked at the next wake.
//   - Our node fails after the payment. The caller gets the reply, and a warning. The books
//     hold it until the next wake.
//   - The signer refuses or fails. The caller gets its error. The books release it, which uses
//     up the key.
//   - A reorg undoes the payment. The books keep the cost, since the seller can submit it
//     again. If it then expires unused, a line takes the cost back.
//   - Other books paid under this key. The caller gets already-paid. It is booked as found
//     on chain.
//   - The seller redirects after the payment. The caller gets the next reply, even a 402, or
//     else no-reply. The payment follows no redirect, and no second one is made.
//
// # The transport
//
//   - A failure to pay is an *x402.Error, with its Reason and the key's Hold.
//     x402.HoldOf(reply) gives the hold of a reply.
//   - Set a deadline on the request's context. When http.Client.Timeout runs out, Go replaces
//     the *x402.Error with its text.
//   - Replies stream. The token is asked before a reply is returned if that has a receipt or an
//     error status, and otherwise when its body ends. That takes at most 5 s.
//   - A request's body is sent twice. One with no GetBody is first read into memory, so it
//     cannot be streamed upward. If it is over 32 MiB, it is sent once and not paid for.
//   - A request that has a payment header of its own is left alone.
//   - Options.Base sees the payment header, so it must neither log headers nor follow
//     redirects. wakepurse shows the header to nobody else. The books name the resource without
//     its query, which may hold a secret.
//
// # Offers
//
// Permit2, upto and the other schemes need an allowance or a deposit above one price, so they
// are not paid. An offer that is over 256 KiB, or takes over 10 s to arrive, is a BadOffer. A
// 402 that has no offer is an ordinary reply.
//
//   - A wallet whose signature the token does not accept, such as a delegated one without
//     ERC-1271, cannot buy. Each try is held until it expires.
//   - Nothing is signed while the node's latest block is over 55 minutes older than this
//     machine's clock.
//   - On a node with no finalized block, an unused authorization is never released.
package x402
