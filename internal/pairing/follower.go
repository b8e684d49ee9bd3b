package pairing

import (
	"io/fs"
	"os"
	"sync/atomic"
)

// Follower finds a wallet's journal at each call, since another process may write
// the first hold, and so the pointer, while this one runs.
type Follower struct {
	LedgerPath, Wallet string
	// Fallback is the journal while the pointers name none.
	Fallback string

	last atomic.Pointer[followed]
}

// followed is an answer from the ledger's own pointer, with what it depends on.
type followed struct {
	confirmation
	exception Pointer
	journal   string
}

// Journal is what Pointer.JournalOf gives. It reads a pointer again only if that
// has changed.
func (f *Follower) Journal() (string, error) {
	if last := f.last.Load(); last != nil && last.stands() && exists(last.journal) && !exists(string(last.exception)) && !isLink(f.LedgerPath) {
		return last.journal, nil
	}
	f.last.Store(nil)
	pointer := Pointer(f.LedgerPath + Suffix) // not resolved, so that a folder's link is followed anew
	exception := pointer.Except(f.Wallet)
	file, err := os.Stat(string(pointer))
	if err != nil || isLink(f.LedgerPath) || exists(string(exception)) {
		return OfLedger(f.LedgerPath).JournalOf(f.Wallet, f.Fallback)
	}
	journal, err := pointer.Journal("")
	if journal == "" {
		return f.Fallback, err
	}
	f.last.Store(&followed{confirmation{pointer, file}, exception, journal})
	return journal, nil
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}
