package books

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"path/filepath"
	"slices"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/pairing"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Journal is the spend journal of a wallet in the ledger. With files, that is
// the one that the ledger points to, whichever state folder it is in.
func (s *Set) Journal(wallet string) spend.Store {
	if s.DB != nil {
		return s.DB.Journal(s.Switch)
	}
	return ledgersJournal{s, &pairing.Follower{LedgerPath: s.LedgerFile, Wallet: wallet, Fallback: s.ownJournal()}}
}

// ledgersJournal is the journal that the pointers name, or else this state
// folder's own, which takes the pointer with its first hold.
type ledgersJournal struct {
	set      *Set
	pointers *pairing.Follower
}

// follow runs use on the journal. If another state folder took the pointer
// meanwhile, this one's journal has refused and stored nothing, so it runs use again.
func (j ledgersJournal) follow(use func(spend.Store) (refused bool)) error {
	path, err := j.pointers.Journal()
	if err != nil || !use(j.set.journalAt(path)) {
		return err
	}
	now, err := j.pointers.Journal()
	if err == nil && !pairing.SameJournal(now, path) {
		use(j.set.journalAt(now))
	}
	return err
}

func (j ledgersJournal) Read(ctx context.Context, q spend.Query) (v spend.View, err error) {
	pointerErr := j.follow(func(store spend.Store) bool {
		v, err = store.Read(ctx, q)
		return v.StandingErr != nil
	})
	return v, cmp.Or(pointerErr, err)
}

func (j ledgersJournal) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) (err error) {
	pointerErr := j.follow(func(store spend.Store) bool {
		err = store.Update(ctx, q, decide)
		_, refused := errors.AsType[*spend.RefusedError](err)
		return refused
	})
	return cmp.Or(pointerErr, err)
}

func (j ledgersJournal) Holds(ctx context.Context, all bool) iter.Seq2[spend.Hold, error] {
	path, err := j.pointers.Journal()
	if err != nil {
		return func(yield func(spend.Hold, error) bool) { yield(spend.Hold{}, err) }
	}
	return j.set.journalAt(path).Holds(ctx, all)
}

func (j ledgersJournal) Backing(account chain.Account) (*journal.Store, string, error) {
	path, err := j.pointers.Journal()
	if err != nil {
		return nil, "", err
	}
	return j.set.journalAt(path).Backing(account)
}

func (j ledgersJournal) ReplaceLost(ctx context.Context, account chain.Account) error {
	path, err := j.pointers.Journal()
	if err != nil {
		return err
	}
	return j.set.journalAt(path).ReplaceLost(ctx, account)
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

func (s *Set) journalAt(path string) *pairing.Store {
	if store, known := s.journals.Load(path); known {
		return store.(*pairing.Store)
	}
	open := func(path string) *journal.Store {
		return &journal.Store{Log: &journal.DiskLog{Path: path}, Ledger: s.Ledger, Switch: s.Switch, Now: s.values.Now}
	}
	walletPointer := func(wallet string) pairing.Pointer { return WalletPointer(s.values, wallet) }
	store, _ := s.journals.LoadOrStore(path, &pairing.Store{Path: path, LedgerPath: s.LedgerFile, Open: open, WalletPointer: walletPointer})
	return store.(*pairing.Store)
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
