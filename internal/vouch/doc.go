// Package vouch holds a wallet's books against each other, so that one which
// was lost, or restored from an old backup, halts spending.
//
// Each of these is written only once what it proves is durable, so no crash can
// leave one without the other:
//
//	a settled call or purchase             its cost's line in the ledger
//	a frozen payout in the journal         its income's line in the ledger
//	a ledger line with a hold              that hold in the journal
//	our paid transfers in the UBI ledger   their holds, and the income's line
//	a closed payout that paid anyone       its line in the UBI ledger
//	an adopted payment in the journal      its line in the UBI ledger
//	a pointer                              the journal
//
// Every such witness is checked once. A Checker remembers how far each book has
// been checked, and reads only what came since. If a book no longer has what it
// had up to there, or anything seems to be missing, all are read from the start.
//
// # What is not noticed
//
//   - A loss that nothing else shows. All the files restored to one moment agree with each
//     other. So does a ledger that lost only capital or recorded costs, and a journal that lost
//     only its latest open holds or bids.
//   - A state folder that was deleted whole, if you go on in another that has a journal, and
//     the deleted one had only open holds or bids. That looks like a move.
//   - A database restored from a backup, since its books go back together.
//
// In those cases the token still refuses a payout that was made before. On profit, UBI then
// waits for the owner, unless the token shows the very amounts that were due. That takes a
// recipient who was paid before. It does not cover income that was shared under the other rule,
// so do not present that again to books that have lost it.
//
// A crash never causes this halt, and nor does a line that was torn and repaired. A skipped
// line with no transfers, or another tool's line, proves nothing.
//
// Bids halt when their journal is gone. They go on while it is only older than a ledger, so use
// "guard stop" if a restored journal has bids.
//
// # Books in several places
//
// A state folder can be moved or copied whole. If a pointer names a journal whose whole folder
// is gone, and the state folder in use has a journal, that is taken for the same one, and is
// checked against the ledgers as usual. A journal that was moved out of its folder counts as
// lost. If nothing is missing from it, the rebuild only ends the halt.
//
// Several ledgers or state folders may share one journal, and a line that any of them has is
// not lost. The journal knows those that have had a wake or a reservation, and those in its own
// folder. If the halt is about a line that is in another, run a wake with that one's settings,
// and do not rebuild.
//
// The same goes for books that an older release wrote under EARN_LEDGER or UBI_LEDGER. Until
// their first wake, a command that lacks that setting cannot tell them from lost ones, and its
// halt says so.
//
// # Cost
//
// Each line is checked once, and spend-journal.jsonl.checked says how far that has come.
// Without that file, or during a halt, a check reads all the books. "guard check" never writes
// it; a wake does.
//
// A Go host's own kind of ledger or journal can only be read whole. So once it has over 2,000
// entries, some checks are left out: one for each 2,000. A new Purse always checks.
//
// # Rebuilding
//
// A rebuild refuses a ledger that was never used with the journal, if another was.
//
// If the ledger has a line that cannot be read, as one that was cut short does, run "wakepurse
// ledger repair" first. Until then a rebuild adds nothing to the ledger, and says so.
//
// A transfer that was found on chain comes back as such, at the amount that was found.
//
// If a payout was half paid and its split is lost, the rebuild names its wake. "ubi pay --wake"
// then pays the others. The rest of such a payout on profit is not paid.
package vouch
