// Package spend is the one way out for money. Every payment takes four steps:
//
//  1. Reserve. Under the store's lock, the guard's policy is checked and a
//     [Hold] is written. Its key is bound to its request, so a repeat finds the
//     first hold and a changed request is an error.
//  2. Sign, then persist. The signed bytes are on disk before anything is sent.
//  3. Broadcast. The same bytes may be sent any number of times, by any process.
//  4. Settle, on chain evidence only. Without an answer the hold stays open,
//     and an open hold counts in full however old it is.
//
// [Engine.Send] takes a transfer through all four, and [Engine.Resume] finishes
// what a crash interrupted. A host's own paid call has no transaction of ours:
// it uses [Engine.Reserve], then [Engine.Settle] or [Engine.Release]. A
// purchase is submitted by its payee: it uses [Engine.Authorize], then
// [Engine.CheckPurchase]. [Engine.Sign] is Authorize for one that another program drew up.
//
// The kill switch stops steps 1 to 3, and never step 4.
package spend
