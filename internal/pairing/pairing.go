// Package pairing keeps one spend journal for each wallet.
//
// Two journals for one wallet would each allow the whole cap. So the first
// journal to be written leaves a pointer to itself, beside the ledger or under
// the wallet's name, and everyone who comes later finds it.
//
// A pointer is LEDGER.journal-path, or for a Solana wallet wallets/ADDRESS.journal-path in the
// default state folder. LEDGER.wallet-ADDRESS.journal-path is that of a wallet which shares the
// ledger, and has a journal of its own. Each holds a relative path.
package pairing

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/ledger"
)

// Suffix ends the name of every pointer.
const Suffix = ".journal-path"

// CheckedSuffix makes, from a journal's path, that of the file which says how far
// the books were checked. It is written only beside a journal that has records.
const CheckedSuffix = ".checked"

// Pointer is the path of a file that names a journal.
type Pointer string

// OfLedger names the journal of the wallets in the ledger at path.
func OfLedger(path string) Pointer {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return Pointer(path + Suffix)
}

// Except is the pointer of a wallet that shares p's ledger and has a journal of
// its own. Most wallets have none.
func (p Pointer) Except(wallet string) Pointer {
	return Pointer(p.exceptionPrefix() + url.PathEscape(ledger.WalletKey(wallet)) + Suffix)
}

func (p Pointer) exceptionPrefix() string { return strings.TrimSuffix(string(p), Suffix) + ".wallet-" }

// Exceptions lists the pointers that Except has given and that exist.
func (p Pointer) Exceptions() ([]Pointer, error) {
	dir, prefix := filepath.Split(p.exceptionPrefix())
	return In(cmp.Or(dir, "."), prefix)
}

// In lists the pointers in dir whose names start with prefix.
func In(dir, prefix string) ([]Pointer, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var pointers []Pointer
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), prefix) && strings.HasSuffix(e.Name(), Suffix) {
			pointers = append(pointers, Pointer(filepath.Join(dir, e.Name())))
		}
	}
	return pointers, nil
}

// Journal is the journal that p names. With no pointer, or one whose journal is
// gone, it is fallback: see Lost.
func (p Pointer) Journal(fallback string) (string, error) {
	journal, err := disk.Target(string(p))
	return cmp.Or(journal, fallback), err
}

// Lost is the journal that p names, if that is gone or was emptied, and otherwise "".
// If its whole folder is gone, and the caller has a journal of the same name at
// own, the folder has moved there. own may be "".
func (p Pointer) Lost(own string) (string, error) {
	journal, found, err := disk.Named(string(p))
	if journal == "" || err != nil {
		return journal, err
	}
	moved := filepath.Base(own) == filepath.Base(journal) && !exists(filepath.Dir(journal))
	if found && isIntact(journal) || moved && isIntact(own) {
		return "", nil
	}
	return journal, nil
}

// isIntact accepts an empty journal that never had a record, as a crash can leave.
func isIntact(journal string) bool {
	return hasRecords(journal) || exists(journal) && !exists(journal+CheckedSuffix)
}

// JournalOf is Journal for one wallet of p's ledger, which may be an exception.
func (p Pointer) JournalOf(wallet, fallback string) (string, error) {
	if journal, err := p.Except(wallet).Journal(""); journal != "" || err != nil {
		return journal, err
	}
	return p.Journal(fallback)
}

// Claim is Journal for a caller that is about to write: if p names no journal,
// it names own from now on. If it named one that is lost, own is halted first.
func (p Pointer) Claim(ctx context.Context, own string) (string, error) {
	return p.claim(ctx, own, own)
}

// claim passes movedTo on to Lost.
func (p Pointer) claim(ctx context.Context, own, movedTo string) (string, error) {
	if journal, err := p.Journal(""); journal != "" || err != nil {
		return journal, err
	}
	unlock, err := disk.Lock(ctx, string(p)+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if journal, err := p.Journal(""); journal != "" || err != nil {
		return journal, err
	}
	lost, err := p.Lost(movedTo)
	if err == nil && lost != "" {
		err = journal.NoteLoss(ctx, own, lost)
	}
	if err != nil {
		return "", err
	}
	// The journal exists before the pointer does, or the next run would take
	// it for lost.
	if err := disk.MkdirAll(filepath.Dir(own)); err != nil {
		return "", err
	}
	f, err := os.OpenFile(own, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return "", err
	}
	f.Close()
	if err := disk.SyncDir(filepath.Dir(own)); err != nil {
		return "", err
	}
	return own, disk.Point(string(p), own)
}

// Resolve is Claim if the caller is about to write, and otherwise Journal.
func (p Pointer) Resolve(ctx context.Context, own string, writing bool) (string, error) {
	if writing {
		return p.Claim(ctx, own)
	}
	return p.Journal(own)
}

// SameJournal reports whether two paths lead to one file.
func SameJournal(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return a == b || os.SameFile(first, second)
}
