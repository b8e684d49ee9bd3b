// Package ledger is the agent's book of what it earned and what that cost.
//
// The book is append-only. A line is never changed or removed: a mistake is
// corrected by a later line. Amounts are exact decimals in USDC, and a line
// whose amounts cannot be read is a [Fault], never a zero.
//
// [Entry.Profitable] is the one GATE-0 classifier. A [Store] keeps the lines:
// package jsonl in a file, package postgres in a database. To record with the
// guard's verdict, use chain/earn.
package ledger
