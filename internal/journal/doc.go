// Package journal is a spend.Store on an append-only log. The log is a file
// for real money, and memory for the sandbox and the crash simulation.
//
// # What is stored
//
// docs/formats.md has the form of a line.
//
// A purchase has one attempt, with its authorization. The attempt's raw is the signature, and
// its id the transaction that the seller names, which proves nothing. If the purchase has a key
// of the caller's, its data is the SHA-256 of the method, a space, the URL with its password
// masked, a newline and the body.
//
// A served agent's keys start with client/. What /v1/sign signed is a purchase under
// client-nonce/NONCE, and its authorization may have a valid_after.
//
// A payout's memo has the key ubi/ and its name. Its version is 2 unless that name is a
// transaction alone. The memo of a payout on profit, and the mark, are written with "v":2.
//
// These memos are about the books themselves:
//
//   - lost-journal, with an empty account: this journal stands in for a lost one. Nothing is
//     spent while it is open, and "ledger rebuild" closes it.
//   - reconcile, reconcile/list/0 and /1: how far reconciling has read the ledger and the logs,
//     and what is unexplained. They have "v":2, and so has the hold unexplained-outflow/N,
//     which keeps what is missing from being spent.
//   - pending-claim/TX/…: a claim that waits for its transaction. Its version is 2 if it is a
//     served agent's, which may book only income.
//   - ubi-mark: the profit and its high-water mark as of the last payout, that payout's number
//     and time, and how far the ledger has been read. It is open, and holds the payout's split,
//     until that has a memo of its own.
//   - ubi-ledger/adopted: the last of other tools' payouts that is counted, once the UBI ledger
//     has over 16 of them.
//
// Beside the journal, the files .moving and .moved say only that an import began, or ended. A
// failed import takes .moving away unless another has added a line to it.
package journal
