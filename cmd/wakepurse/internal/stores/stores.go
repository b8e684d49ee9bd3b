// Package stores opens the books that the money commands share: the ledger,
// the kill switch and the spend journal.
package stores

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
	"github.com/wakepurse/wakepurse/ledger/postgres"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// Set is the books. Opening it creates no file.
type Set struct {
	Ledger ledger.Store
	Switch guard.Switch
	// LedgerName and SwitchNames say where they are, for messages.
	LedgerName  string
	SwitchNames []string
	// DB is nil unless the books are in a database.
	DB *postgres.DB
	// LocalSwitch is this machine's kill switch, and LedgerFile its ledger,
	// even if the books are in a database.
	LocalSwitch guard.Switch
	LedgerFile  string

	a        *app.App
	journals sync.Map // of spend.Store by path, so that each is read once
}

// Open finds the books. ledgerPath, unless empty, beats the setting of the same
// meaning. A database beats both, and if it cannot be reached there are no books.
func Open(ctx context.Context, a *app.App, ledgerPath string) (*Set, error) {
	s := &Set{a: a, LedgerFile: cmp.Or(ledgerPath, a.Get(settings.LedgerPath), filepath.Join(cmp.Or(a.Get(settings.StateRoot), a.Dir), LedgerName))}
	s.LocalSwitch, s.SwitchNames = MachineSwitch(a)
	if a.InSandbox {
		s.LocalSwitch, s.SwitchNames = sandbox.NewBooks(a.Now).Switch, nil
	}
	if !a.IsSet(settings.Database) || a.InSandbox {
		s.Ledger, s.Switch, s.LedgerName = jsonl.New(s.LedgerFile), s.LocalSwitch, s.LedgerFile
		return s, nil
	}
	var err error
	if s.DB, err = postgres.Open(ctx, a.Get(settings.Database)); err != nil {
		return nil, &spend.RefusedError{Verdict: guard.Failed(err)}
	}
	local := s.LocalSwitch
	if !a.IsSet(settings.KillSwitch) && !a.IsSet(settings.SecondSwitch) {
		local = obeyed{local}
	}
	s.Ledger, s.Switch = s.DB.Ledger(), killswitch.All{s.DB.Switch(), local}
	s.LedgerName, s.SwitchNames = "the database's ledger", append([]string{"the database"}, s.SwitchNames...)
	return s, nil
}

// obeyed is a switch that is read and cleared, and never turned on. A stop of
// the whole fleet must not leave a file that a resume elsewhere cannot clear.
type obeyed struct{ guard.Switch }

func (obeyed) Stop(context.Context, string) error { return nil }

// Close releases what Open holds.
func (s *Set) Close() {
	if s.DB != nil {
		s.DB.Close()
	}
}

// The names of the ledger and the spend journal in a state folder.
const (
	LedgerName  = "earn-ledger.jsonl"
	JournalName = "spend-journal.jsonl"
)

const pointerSuffix = ".journal-path"

func (s *Set) ledgerPointer() string {
	name := s.LedgerFile
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	return name + pointerSuffix
}

func (s *Set) walletPointers() string {
	home, err := settings.DefaultDir()
	if err != nil || s.a.InSandbox {
		home = s.a.Dir
	}
	return filepath.Join(home, "wallets")
}

// Journal is the spend journal that goes with the ledger. If claim is set, the
// caller may write to it.
func (s *Set) Journal(ctx context.Context, claim bool) (spend.Store, error) {
	return s.journal(ctx, s.ledgerPointer(), claim)
}

// WalletJournal is the spend journal of a wallet that has no ledger, such as a
// Solana one. It is the same for every state folder of this user, except in a
// sandbox.
func (s *Set) WalletJournal(ctx context.Context, wallet string, claim bool) (spend.Store, error) {
	return s.journal(ctx, filepath.Join(s.walletPointers(), wallet+pointerSuffix), claim)
}

func (s *Set) journal(ctx context.Context, pointer string, claim bool) (spend.Store, error) {
	if s.DB != nil {
		return s.DB.Journal(s.LocalSwitch), nil
	}
	path, err := follow(ctx, pointer, s.a.State(JournalName), claim)
	if err != nil {
		return nil, err
	}
	store, _ := s.journals.LoadOrStore(path, spendfile.New(path, s.Ledger, s.Switch, s.a.Now))
	return store.(spend.Store), nil
}

// JournalFiles lists the files of the ledger's journal and of every wallet's.
func (s *Set) JournalFiles(ctx context.Context) (paths []string, err error) {
	pointers := []string{s.ledgerPointer()}
	entries, err := os.ReadDir(s.walletPointers())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), pointerSuffix) {
			pointers = append(pointers, filepath.Join(s.walletPointers(), e.Name()))
		}
	}
	for _, pointer := range pointers {
		path, err := follow(ctx, pointer, s.a.State(JournalName), false)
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

// Spender opens the engine of an account that has its own settings, so that the
// spend commands, the wake and the report cover it too. The engine is nil if
// the account is not configured. Opening it calls no chain and creates no file.
type Spender func(context.Context, *app.App, *Set) (*spend.Engine, error)

// UBILog is the UBI ledger, which with files is the one at path.
func (s *Set) UBILog(path string) payout.Log {
	if s.DB != nil {
		return s.DB.UBILog()
	}
	return payout.File(path)
}
