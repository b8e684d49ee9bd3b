// Package books opens the ledger, the journals and the kill switches that the
// settings name, in files or in a database.
package books

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
	"github.com/wakepurse/wakepurse/ledger/postgres"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// The names of the books in a state folder.
const (
	LedgerName    = "earn-ledger.jsonl"
	JournalName   = "spend-journal.jsonl"
	UBILedgerName = "ubi-ledger.jsonl"
)

// Set is the books. Opening it creates no file.
type Set struct {
	Ledger ledger.Store
	UBILog payout.Log
	// DB is nil unless the books are in a database.
	DB *postgres.DB

	// These are this machine's, even if the books are in a database.
	Switch                guard.Switch
	SwitchFiles           []string
	LedgerFile, UBILedger string

	values   *settings.Values
	journals sync.Map // of *pairing.Store by path, so that each is read once
}

// InFiles is the books on this machine, whether or not a database is set.
func InFiles(v *settings.Values) *Set {
	s := &Set{values: v, UBILedger: v.PathOr(settings.UBILedger, UBILedgerName)}
	s.LedgerFile = cmp.Or(v.Get(settings.LedgerPath), filepath.Join(cmp.Or(v.Get(settings.StateRoot), v.Dir), LedgerName))
	s.Ledger = jsonl.New(s.LedgerFile)
	s.UBILog = payout.File(s.UBILedger)
	s.Switch, s.SwitchFiles = MachineSwitch(v)
	return s
}

// Open finds the books, and refuses a database that lacks this machine's.
func Open(ctx context.Context, v *settings.Values) (*Set, error) {
	s, err := Connect(ctx, v)
	if err != nil {
		return nil, err
	}
	if err := s.Usable(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Usable refuses a database into which this machine's books are yet to be imported.
func (s *Set) Usable(ctx context.Context) error {
	if s.DB == nil {
		return nil
	}
	files, err := s.files()
	if err != nil { // a damaged pointer must not stop a machine that no longer uses it
		files.Journals = []string{s.ownJournal()}
	}
	if err := s.DB.CanReplace(ctx, files); err != nil {
		return &spend.RefusedError{Verdict: guard.Failed(err)}
	}
	return nil
}

// Connect is Open without Usable. If a database is set and cannot be reached
// there are no books, and no file stands in for it.
func Connect(ctx context.Context, v *settings.Values) (*Set, error) {
	s := InFiles(v)
	if !v.IsSet(settings.Database) {
		return s, nil
	}
	db, err := postgres.Open(ctx, v.Get(settings.Database))
	if err != nil {
		return nil, &spend.RefusedError{Verdict: guard.Failed(err)}
	}
	s.DB = db
	s.Ledger = db.Ledger()
	s.UBILog = db.UBILog()
	return s, nil
}

// Close releases what Open holds.
func (s *Set) Close() {
	if s.DB != nil {
		s.DB.Close()
	}
}
