// Package billboardcmd is the `wakepurse billboard` commands.
package billboardcmd

import (
	"context"
	"fmt"

	sol "github.com/gagliardetto/solana-go"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/board"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// System is this package as the program sees it.
func System() app.System {
	return app.System{
		Commands: commands,
		Doctor:   doctor,
	}
}

func doctor(ctx context.Context, a *app.App) []app.Finding {
	use, err := board.Usage(a.Values)
	switch {
	case use == board.Unused && err == nil:
		return nil
	case use == board.Simulated:
		return []app.Finding{{Check: "billboard settings", Detail: "the sandbox is on, so no real bid is made"}}
	}
	findings := examine(ctx, a)
	if first := findings[0]; use == board.Guessed && first.Fix != "" {
		return []app.Finding{{Check: first.Check, Detail: board.NoBoardAt(first.Detail)}}
	}
	return findings
}

func examine(ctx context.Context, a *app.App) (findings []app.Finding) {
	report := func(check, detail string, err error, fix string) bool {
		finding := app.Finding{Check: "billboard " + check, Detail: detail}
		if err != nil {
			finding.Detail, finding.Fix = err.Error(), fix
		}
		findings = append(findings, finding)
		return err == nil
	}
	s, err := board.Configure(ctx, a.Values)
	if err != nil {
		report("settings", "", err, "correct that setting; docs/billboard.md lists them")
		return findings
	}
	state, _, err := s.Board.Read(ctx, 0)
	reachable := report("board", fmt.Sprintf("held by %s at %s SOL", state.Poster, state.Amount), err, "set "+settings.BoardRPCURL.String()+" to a Solana mainnet address that answers")
	if s.Wallet == "" {
		return findings
	}
	report("files", "the intent file and the activity log can be read", s.CheckFiles(ctx), "correct the file named, or the setting that points to it")
	if reachable {
		balance, err := s.Client.Balance(ctx, sol.MustPublicKeyFromBase58(s.Wallet))
		if err == nil && balance == 0 {
			err = fmt.Errorf("%s has no SOL", s.Wallet)
		}
		report("wallet", fmt.Sprintf("%s has %s SOL, and may bid %s SOL at once and %s SOL a day", s.Wallet, balance, s.MaxBid, s.DailyCap), err, "fund the wallet")
	}
	return findings
}
