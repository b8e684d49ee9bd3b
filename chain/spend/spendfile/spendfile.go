// Package spendfile keeps the spend journal in a file, for the processes of one
// machine.
//
// The file is append-only, locked across processes and synced before anything
// is done on the strength of a record. A record that a crash cut short is
// sealed and passed over. One that was damaged afterwards fails its checksum,
// and nothing is spent until the journal is restored.
package spendfile

import (
	"time"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/pairing"
	"github.com/wakepurse/wakepurse/ledger"
)

// New is the journal at path, which the first hold creates. It reads the net
// from books, writes the cost of calls there, and obeys killSwitch. A nil now
// is the system clock.
//
// Every process that spends from a wallet must use the same journal. If books
// has a method Path() string, as a jsonl.Store does, that is enforced: the first
// journal to start a hold leaves a pointer beside the ledger, and any other
// journal refuses new spending from that wallet, naming the right one.
func New(path string, books ledger.Store, killSwitch guard.Switch, now func() time.Time) spend.Store {
	if now == nil {
		now = time.Now
	}
	open := func(path string) *journal.Store {
		return &journal.Store{Log: &journal.DiskLog{Path: path}, Ledger: books, Switch: killSwitch, Now: now}
	}
	if file, ok := books.(interface{ Path() string }); ok {
		return &pairing.Store{Path: path, LedgerPath: file.Path(), Open: open, Chosen: true}
	}
	return open(path)
}
