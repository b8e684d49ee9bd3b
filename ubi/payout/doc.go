// Package payout pays UBI exactly once.
//
// A payout is noted in the spend journal before its income is booked, and its
// split is frozen there before the first transfer. Whatever then crashes,
// [Payer.Resume] finishes it with the same recipients and amounts. Only income
// that the chain confirms is shared, and every transfer passes chain/spend.
//
// A payout that the guard or the balance refuses stays owed, and each Resume tries
// it again. One that was dry or too small, and income that another tool booked,
// are paid only when [Payer.Pay] asks.
//
// With the Basis [ubi.OnProfit], nothing is noted for an income. Resume counts the
// ledger's profit above a high-water mark, and moves the mark in the same write
// that freezes the split. An income is shared under one of the two rules at most.
//
// # On profit
//
// Profit is lower by what reconciling misses, or by the income that the chain no longer shows.
// The first includes reorged income, so only the larger counts. A pruned node shows no old
// income, so claimed income that is older than its receipts waits for another node.
//
//   - The creator's share is paid with the pool. If there is no pool to pay, the minimum
//     applies to the creator's share.
//   - A payout is made on the terms of the day. With no recipients and no creator, profit
//     accrues until there are some.
//   - The next payout waits until every share of the last is released, or paid in a finalized
//     block. That takes about 20 minutes, and profit accrues meanwhile. On a node with no
//     finalized block it waits for good, and doctor says so.
//   - A dry run reports the payout that is due, and moves no mark. What has accrued is paid
//     once the dry run ends.
//   - Before a payout, each claimed income since the last one is verified again. Before each
//     share is signed or sent, the latest 8 are. If one of those is then taken back in full,
//     the unpaid shares are released, and the mark stays.
//   - A wake with nothing due reads about 256 ledger lines at most, and calls no chain. One
//     with a payout due, and "ubi status", read the whole ledger, to check that it still has
//     the lines that the mark was counted from.
//
// # A lost mark
//
// The mark is in the spend journal. It counts as lost in these cases:
//
//   - The journal was replaced, or is older than the UBI ledger.
//   - The ledger no longer has the lines that the mark was counted from. That includes a line
//     that was damaged afterwards. "ledger repair" does not bring the mark back, but restoring
//     that line from a copy does.
//   - A share of the last payout was paid at another amount than these books planned, so other
//     books paid it.
//   - The node cannot show at what amount a share was paid, as when a stranger submitted it and
//     the node serves no logs.
//
// A restart also counts negative costs, so it mends a loss that comes from a mistyped cost. It
// is refused while the mark is sound and there is no loss.
//
// # On income
//
// A payout is named by the income's transfer. So a new wake id pays nothing more, two incomes
// under one wake id are both shared, and so is each transfer of a transaction. Two fills of one
// transaction are shared as one sum.
//
// If the journal cannot be written, the income is booked all the same. earn first says so, on
// stderr and in a stuck_payout notice, and then tries the journal once more. If that fails too,
// run "ubi pay".
//
//   - Dry run: logged as dry. No chain is called. Only "ubi pay" pays it later.
//   - Pool too small, or no recipients: logged as skipped, with the reason. Only "ubi pay" pays
//     it later.
//   - Reconciling found it, and a claim then brings its cost: the cost comes off, unless the
//     split is frozen by then.
//   - The income's line is torn: it stays owed for as long as the line waits for a repair.
//   - The node has no receipt for the income, as after a reorg: nothing is signed or sent for
//     it, and the owner is notified. It goes on if the income returns. A pruned node says the
//     same of old income.
//   - The income is taken back: before the split, only the rest is shared. After it the amounts
//     are fixed: if all is taken back, the unpaid shares are released, and otherwise they are
//     paid in full.
//   - A take-back names only a wake, or a transaction of several transfers: it comes off the
//     latest of those incomes first.
//   - The UBI ledger has another tool's done for the wake: never paid again.
//   - It has that tool's transfers for part of the wake: those recipients are left out, and the
//     total stays within the pool.
//   - It has an unreadable line that may be this payout: refused until the line is mended.
//
// # Switching rules
//
// On profit, income that:
//
//   - was shared by itself, by this tool or another, or is still owed: it makes up for a loss,
//     and never adds to what is owed.
//   - was verified and never shared, because it was too small or dry: it is shared.
//   - was booked before the first run on profit, with no moved_usdc, as by an earlier release:
//     it makes up for the costs before that run, and is not shared; "ubi pay" can still share it.
//
// A line of the last kind counts if the journal or the UBI ledger knows it as income, or else
// if the chain shows it. The first run on profit asks the chain for that, even if it is dry. So
// an agent that had earned 20 and spent 7 starts level, and one that had spent 23 starts 3
// down.
//
// On profit, "ubi pay" refuses income that counts toward profit. After a switch back to income,
// it refuses such income up to the last block that was shared on profit. What has accrued and
// is not paid stays for the next switch to profit.
//
// Once books were lost, income up to that block is not shared by itself when it is presented or
// found again. If the journal and the UBI ledger are both lost, nothing tells which rule shared
// an income, so present lost income under the rule that it had.
//
// Another tool cannot tell what was shared on profit, so do not let one share those wakes
// afterwards.
//
// # Under both rules
//
// The pool is split equally, less duplicates and the sender. In millionths, the pool and each
// share are rounded down, and the dust stays with the agent. The creator's share comes first;
// the two shares together may not pass 10,000 basis points. There may be 10,000 recipients.
//
//   - A halt, a cap or another policy refuses, or the balance is too low: logged as skipped,
//     and stays owed: the owner is notified, and each wake tries again. On income, that is on
//     the terms of the wake that earned. A payout goes whole or not at all, so one that is
//     larger than the cap waits until the cap is raised.
//   - A bad address, checksum, share or recipients file: named, and nobody is paid, since the
//     others would get that share for good. It stays owed, and is paid once that is mended.
//   - A recipients file that does not exist: lists nobody, with a note if it was named.
//   - A blacklisted recipient: the others are paid. That share stays held until it can be sent
//     or is released.
//   - A transfer reverts: that share is tried again; a plain one, once the revert is finalized.
package payout
