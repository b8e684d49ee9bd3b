// Package billboardcmd is the `wakepurse billboard` commands.
package billboardcmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	sol "github.com/gagliardetto/solana-go"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/stores"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// System is this package as the program sees it.
func System() app.System {
	return app.System{
		Commands: commands,
		Steps: []app.Step{{Name: "billboard", Run: wake, Sandbox: func(ctx context.Context, a *app.App) (wakepurse.Outcome, error) {
			return wake(ctx, a.WithEnv(func(name string) string { return map[string]string{settings.BoardSandbox.Env: "true"}[name] }))
		}}},
		Doctor: doctor,
	}
}

// use is how far the billboard is configured.
type use int

const (
	unused use = iota
	simulated
	watched // the real board, with no keypair
	bidding
)

// usage is for the commands that are not the billboard's own. To them, an env
// file that is not ours to read, or that has only so common a name as RPC_URL,
// is some other program's.
func usage(a *app.App) (use, error) {
	filled, err := withEnvFile(a)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return unused, err
	}
	switch sandboxed, err := filled.Bool(settings.BoardSandbox); {
	case err != nil:
		return unused, err
	case sandboxed:
		return simulated, nil
	case filled.IsSet(settings.BoardKeypair):
		return bidding, nil
	case a.IsSet(settings.BoardRPCURL):
		return watched, nil
	}
	return unused, nil
}

// Engine is a stores.Spender for the bidding wallet. A sandbox has none: its
// money is made up, and stays out of the books.
func Engine(ctx context.Context, a *app.App, books *stores.Set) (*spend.Engine, error) {
	if use, err := usage(a); use != bidding {
		return nil, err
	}
	s, err := configure(ctx, a)
	if err != nil {
		return nil, err
	}
	store, err := s.walletJournal(ctx, books, false)
	if err != nil {
		return nil, err
	}
	return s.Engine(store), nil
}

func wake(ctx context.Context, a *app.App) (wakepurse.Outcome, error) {
	if use, err := usage(a); use == unused {
		return wakepurse.Outcome{}, err
	}
	s, err := configure(ctx, a)
	if err != nil {
		return wakepurse.Outcome{}, err
	}
	change, err := s.Watch(ctx, s.beside("last-wake.json"))
	if err != nil {
		return wakepurse.Outcome{}, err
	}
	if s.Sandbox && !a.InSandbox {
		change.Summary = "SANDBOX: " + change.Summary
	}
	return wakepurse.Done(change, change.Summary)
}

func doctor(ctx context.Context, a *app.App) (findings []app.Finding) {
	report := func(check, detail string, err error, fix string) bool {
		finding := app.Finding{Check: "billboard " + check, Detail: detail}
		if err != nil {
			finding.Detail, finding.Fix = err.Error(), fix
		}
		findings = append(findings, finding)
		return err == nil
	}
	if use, err := usage(a); use == unused && err == nil {
		return nil
	} else if use == simulated {
		report("settings", "the sandbox is on, so no real bid is made", nil, "")
		return findings
	}
	s, err := configure(ctx, a)
	if err != nil {
		report("settings", "", err, "correct that setting; docs/billboard.md lists them")
		return findings
	}
	board, _, err := s.Board.Read(ctx, 0)
	reachable := report("board", fmt.Sprintf("held by %s at %s SOL", board.Poster, board.Amount), err, "set "+settings.BoardRPCURL.String()+" to a Solana mainnet address that answers")
	if s.Wallet == "" {
		return findings
	}
	report("files", "the intent file and the activity log can be read", s.CheckFiles(ctx), "correct the file named, or the setting that points to it")
	if reachable {
		balance, err := s.client.Balance(ctx, sol.MustPublicKeyFromBase58(s.Wallet))
		if err == nil && balance == 0 {
			err = fmt.Errorf("%s has no SOL", s.Wallet)
		}
		report("wallet", fmt.Sprintf("%s has %s SOL, and may bid %s SOL at once and %s SOL a day", s.Wallet, balance, s.MaxBid, s.DailyCap), err, "fund the wallet")
	}
	return findings
}
