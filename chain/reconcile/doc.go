// Package reconcile makes the books meet the chain. From the block at which it
// starts, every change in the wallet's USDC is either accounted for by a ledger line
// or a hold, or is listed as unexplained.
//
// The balance gives the net gap on any node. Where the node serves logs, they name
// the transfers: x402 sales and the owner's deposits are booked, and the others are
// listed. Money that left unexplained is taken off what may be spent.
//
// Use it through Purse.Reconcile, which first brings the holds up to date.
//
// # What the node can do
//
//   - Serves a few blocks at once, as free plans do: the range is learned from its refusals,
//     and tried again each hour. Base has 432,000 blocks a day, so at 10 blocks a call, a wake
//     every half hour keeps up.
//   - Keeps no state as old as the finalized block: the balance is compared at the latest
//     block. Sales are still booked only once they are final.
//   - Answers with no logs for blocks that it has pruned: that is not believed while there is a
//     rest. Each wake reads those blocks again.
//   - Has no finalized block: only the balance is compared.
//
// A run makes at most reconcile.max_calls calls for logs and receipts, within two minutes, and
// the next goes on where it stopped. Each range of blocks takes one call, and each sale or
// claim one more. Until the logs are read, their inflows are in the rest.
//
// # Capital by hand
//
// A deposit is not counted again if "ledger capital" has recorded that very amount, and no
// other deposit has met it. That holds for a deposit from any wallet. Capital from before the
// start meets a later deposit only if the wallet was short of it. Once a deposit has been
// found, do not record it by hand too.
//
// # Limits
//
//   - Without logs, a payment that is on its way hides a theft of up to its own amount until it
//     ends.
//   - The list has room for 200 transfers, and outflows come first. The others stay in the
//     rest.
//   - While there is a rest, each wake spends calls on it and may read all the books, so
//     explain one that lasts.
//   - Only income that wakepurse verified is listed as reorged. For another tool's, run "ledger
//     verify".
//   - Anyone can send the wallet dust, which makes reconcile exit 1. It never fails a wake.
//   - If your sales are below 0.001 USDC, lower reconcile.dust_usdc before they come, or claim
//     them.
//   - Reconciling keeps its place in the spend journal. If that is lost, it starts anew, and
//     forgets what was unexplained. A claim can then book income that an explained rest has
//     already. It starts anew as well if a reorg replaces its starting block.
//
// A stop comes once for each new outflow that is listed, and for each rise in what is missing.
package reconcile
