// Package stores opens the books that the money commands share: the ledger,
// the kill switch and the spend journal.
package stores

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// The settings that say where the books are.
var (
	LedgerPath = app.Setting{Key: "ledger.path", Env: "EARN_LEDGER", Kind: app.Path,
		Doc: "The earn ledger; by default earn-ledger.jsonl in the state folder."}
	stateRoot = app.Setting{Env: "EARN_STATE_ROOT", Kind: app.Path,
		Doc: "Folder of earn-ledger.jsonl, if the ledger's path is not set."}
	KillSwitch = app.Setting{Key: "guard.kill_switch", Env: "PM_KILL_SWITCH",
		Doc: "Absolute path of the kill switch, by default " + killswitch.DefaultPath + "; when set, one source's HALT turns it on too."}
	secondSwitch = app.Setting{Env: "LIFE_MANAGER_EARN_KILL_PATH",
		Doc: "Another path for the kill switch; with both set, both are read and written."}
	repo = app.Setting{Key: "guard.repository", Env: "LIFE_MANAGER_REPO", Kind: app.Path,
		Doc: "The agent's repository, in which the kill switch must not be."}

	Settings = []app.Setting{LedgerPath, stateRoot, KillSwitch, secondSwitch, repo}
)

// Set is the books. Opening it creates no file.
type Set struct {
	Ledger ledger.Store
	Switch guard.Switch
	// LedgerName and SwitchNames say where they are, for messages.
	LedgerName  string
	SwitchNames []string

	a *app.App
}

// Open finds the books. ledgerPath, unless empty, beats the setting.
func Open(_ context.Context, a *app.App, ledgerPath string) (*Set, error) {
	s := &Set{a: a}
	var switches killswitch.All
	for _, path := range switchPaths(a) {
		switches, s.SwitchNames = append(switches, killswitch.File{Path: path, Repo: a.Get(repo)}), append(s.SwitchNames, path)
	}
	s.Switch = switches
	if a.InSandbox {
		s.Switch, s.SwitchNames = sandbox.NewBooks(a.Now).Switch, nil
	}
	s.LedgerName = cmp.Or(ledgerPath, a.Get(LedgerPath), filepath.Join(cmp.Or(a.Get(stateRoot), a.Dir), "earn-ledger.jsonl"))
	s.Ledger = jsonl.New(s.LedgerName)
	return s, nil
}

func switchPaths(a *app.App) (paths []string) {
	for _, setting := range []app.Setting{secondSwitch, KillSwitch} {
		if a.IsSet(setting) {
			paths = append(paths, a.Get(setting))
		}
	}
	if paths == nil {
		paths = []string{killswitch.DefaultPath}
	}
	return paths
}

// Close releases what Open holds.
func (s *Set) Close() {}

// Journal is the spend journal that goes with the ledger. If claim is set, the
// caller may write to it.
func (s *Set) Journal(ctx context.Context, claim bool) (spend.Store, error) {
	name := s.LedgerName
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	return s.journal(ctx, name+".journal-path", claim)
}

// WalletJournal is the spend journal of a wallet that has no ledger, such as a
// Solana one. It is the same for every state folder of this user, except in a
// sandbox.
func (s *Set) WalletJournal(ctx context.Context, wallet string, claim bool) (spend.Store, error) {
	home, err := app.DefaultDir()
	if err != nil || s.a.InSandbox {
		home = s.a.Dir
	}
	return s.journal(ctx, filepath.Join(home, "wallets", wallet+".journal-path"), claim)
}

func (s *Set) journal(ctx context.Context, pointer string, claim bool) (spend.Store, error) {
	path, err := follow(ctx, pointer, s.a.State("spend-journal.jsonl"), claim)
	if err != nil {
		return nil, err
	}
	return spendfile.New(path, s.Ledger, s.Switch, s.a.Now), nil
}

// Spender opens the engine of an account that has its own settings, so that the
// spend commands, the wake and the report cover it too. The engine is nil if
// the account is not configured. Opening it calls no chain and creates no file.
type Spender func(context.Context, *app.App, *Set) (*spend.Engine, error)

// UBILog is the UBI ledger, which with files is the one at path.
func (s *Set) UBILog(path string) payout.Log { return payout.File(path) }
