package books

import (
	"context"
	"errors"
	"iter"
	"path/filepath"
	"slices"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/pairing"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Journal is the spend journal of a wallet in the ledger. With files, that is
// the one that the ledger points to, whichever state folder it is in.
func (s *Set) Journal(wallet string) spend.Store {
	if s.DB != nil {
		return s.DB.Journal(s.Switch)
	}
	return ledgersJournal{s, wallet}
}

// ledgersJournal follows the pointer at each call, since another process may
// write the first hold, and so the pointer, while this one runs.
type ledgersJournal struct {
	set    *Set
	wallet string
}

func (j ledgersJournal) open(ctx context.Context, writing bool) (spend.Store, error) {
	pointer := pairing.OfLedger(j.set.LedgerFile)
	path, err := pointer.Except(j.wallet).Journal("")
	if path == "" && err == nil {
		path, err = pointer.Resolve(ctx, j.set.ownJournal(), writing)
	}
	if err != nil {
		return nil, err
	}
	return j.set.journalAt(path), nil
}

func (j ledgersJournal) Read(ctx context.Context, q spend.Query) (spend.View, error) {
	store, err := j.open(ctx, false)
	if err != nil {
		return spend.View{}, err
	}
	return store.Read(ctx, q)
}

func (j ledgersJournal) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	store, err := j.open(ctx, true)
	if err != nil {
		return err
	}
	return store.Update(ctx, q, decide)
}

func (j ledgersJournal) Holds(ctx context.Context, all bool) iter.Seq2[spend.Hold, error] {
	store, err := j.open(ctx, false)
	if err != nil {
		return func(yield func(spend.Hold, error) bool) { yield(spend.Hold{}, err) }
	}
	return store.Holds(ctx, all)
}

// WalletJournal is the spend journal of a wallet that has no ledger, such as a
// Solana one. It is the same for every state folder of this user.
func (s *Set) WalletJournal(ctx context.Context, wallet string, writing bool) (spend.Store, error) {
	if s.DB != nil {
		return s.DB.Journal(s.Switch), nil
	}
	path, err := WalletPointer(s.values, wallet).Resolve(ctx, s.ownJournal(), writing)
	if err != nil {
		return nil, err
	}
	return s.journalAt(path), nil
}

// WalletsDir has what all of a user's state folders share about their wallets.
func WalletsDir(v *settings.Values) string {
	home, err := settings.DefaultDir()
	if err != nil || v.InSandbox {
		home = v.Dir
	}
	return filepath.Join(home, "wallets")
}

// WalletPointer names the journal of a wallet that has no ledger.
func WalletPointer(v *settings.Values, wallet string) pairing.Pointer {
	return pairing.Pointer(filepath.Join(WalletsDir(v), wallet+pairing.Suffix))
}

func (s *Set) ownJournal() string { return s.values.State(JournalName) }

func (s *Set) journalAt(path string) spend.Store {
	store, _ := s.journals.LoadOrStore(path, spendfile.New(path, s.Ledger, s.Switch, s.values.Now))
	return store.(spend.Store)
}

// journalFiles lists the files of the ledger's journals and of every wallet's.
func (s *Set) journalFiles() (paths []string, err error) {
	ledgers := pairing.OfLedger(s.LedgerFile)
	exceptions, exceptionsErr := ledgers.Exceptions()
	wallets, walletsErr := pairing.In(WalletsDir(s.values), "")
	if err := errors.Join(exceptionsErr, walletsErr); err != nil {
		return nil, err
	}
	for _, pointer := range slices.Concat([]pairing.Pointer{ledgers}, exceptions, wallets) {
		path, err := pointer.Journal(s.ownJournal())
		if err != nil {
			return nil, err
		}
		if resolved, err := disk.RealPath(path); err == nil {
			path = resolved
		}
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}
