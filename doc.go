// Package wakepurse is the money of an agent that runs unattended. A [Purse]
// answers: may I spend, what did I really earn, and whom do I owe? It is built
// not to pay twice, pass a cap or lose a record, whatever crashes.
//
// There are three ways to get one:
//
//   - config.Open opens the Purse that the wakepurse command would, from the
//     same wakepurse.toml, variables and database.
//   - [Sandbox] gives one on a chain in memory, for tests.
//   - [New] joins parts of your own choosing.
//
// Then [Purse.Earn] verifies income, books it and pays its UBI. [Purse.Spend]
// wraps a paid call in a hold, and [Purse.Transport] pays x402 sellers for any
// HTTP client. [Purse.Wake] finishes whatever a crash left and runs further steps,
// such as those of package config/steps.
//
// A refusal by the guard is a [*spend.RefusedError], whose Verdict has a stable
// Reason. Treat any other error as a refusal too.
//
// The packages below this one hold the rules and the adapters. They can be used
// alone, but their order is then the caller's to get right.
//
//   - earn.Books.Check: it knows the ledger and the switch, and no holds, payouts or caps.
//   - spendfile.New: one wallet has one journal. On a jsonl ledger, a second journal starts
//     nothing and names the first. A journal that is in use but has no pointer gets one when it
//     is next read, so run your program before the command or config.Open first spends on that
//     ledger.
//   - spend.Engine.Reserve: call payout.Payer.Adopt first, or other tools' payouts do not
//     count.
//   - earn.Books.Claim: pass Payer.Expect as its BeforeBooking. Otherwise Payer.Share pays
//     nobody, and returns payout.ErrNotScheduled.
package wakepurse
