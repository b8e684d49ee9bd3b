package crashsim

import (
	"context"
	"slices"

	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
)

// Files is a set of the world's books.
type Files int

// The books.
const (
	LedgerFile Files = 1 << iota
	JournalFile
	UBIFile
	AllFiles = LedgerFile | JournalFile | UBIFile
)

// Backup is the books at one moment. Restoring the zero Backup deletes them.
type Backup struct {
	entries      []ledger.Entry
	journal, ubi []byte
}

// Backup copies the books.
func (w *World) Backup() Backup {
	b := Backup{journal: slices.Clone(w.journal), ubi: slices.Clone(w.UBI)}
	for line := range w.Ledger.Lines(context.Background()) {
		b.entries = append(b.entries, line.Entry)
	}
	return b
}

// Restore puts some of the books back as they were. No process may be running.
func (w *World) Restore(b Backup, files Files) error {
	if files&JournalFile != 0 {
		w.journal = slices.Clone(b.journal)
		w.synced = len(w.journal)
	}
	if files&UBIFile != 0 {
		w.UBI = slices.Clone(b.ubi)
	}
	if files&LedgerFile == 0 {
		return nil
	}
	w.Ledger = ledgerline.NewMemory()
	for _, e := range b.entries {
		if err := w.Ledger.Append(context.Background(), e); err != nil {
			return err
		}
	}
	return nil
}
