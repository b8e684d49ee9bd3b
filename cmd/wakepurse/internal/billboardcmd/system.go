// Package billboardcmd is the `wakepurse billboard` commands.
package billboardcmd

import (
	"context"
	"fmt"

	sol "github.com/gagliardetto/solana-go"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain"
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
	if use == board.Simulated {
		return []app.Finding{{Check: "billboard settings", Detail: "the sandbox is on, so no real bid is made"}}
	}
	var findings []app.Finding
	if use != board.Unused || err != nil {
		findings = examine(ctx, a)
	}
	if use == board.Guessed && findings[0].Fix != "" {
		findings = []app.Finding{{Check: findings[0].Check, Detail: board.NoBoardAt(findings[0].Detail)}}
	}
	if use != board.Bidding && err == nil && board.HasFoundKey(a.Values) {
		findings = append(findings, app.Finding{
			Check: "billboard caps", Detail: "the wallet has a key, but no largest bid is set, so the agent runs and cannot bid", Fix: board.SetMaxBid(a.Values),
		})
	}
	return findings
}

func examine(ctx context.Context, a *app.App) []app.Finding {
	s, err := board.Configure(ctx, a.Values)
	if err != nil {
		return []app.Finding{app.Found("billboard settings", "", err, "correct that setting; until then the billboard is not used")}
	}
	state, _, readErr := s.Board.Read(ctx, 0)
	findings := []app.Finding{app.Found("billboard board", fmt.Sprintf("held by %s at %s SOL", state.Poster, state.Amount), readErr,
		"set "+settings.BoardRPCURL.String()+" to a Solana mainnet address that answers")}
	if s.Wallet == "" {
		return findings
	}
	findings = append(findings, app.Found("billboard files", "the intent file and the activity log can be read", s.CheckFiles(ctx),
		"correct the file named, or the setting that points to it"))
	if readErr == nil {
		findings = append(findings, examineWallet(ctx, s, state))
	}
	return findings
}

// examineWallet finds fault with a wallet that is empty, or too poor for a bid that the caps allow.
func examineWallet(ctx context.Context, s *board.Setup, state billboard.State) app.Finding {
	const check = "billboard wallet"
	balance, err := s.Client.Balance(ctx, sol.MustPublicKeyFromBase58(s.Wallet))
	if err != nil {
		return app.Found(check, "", err, "try again, or set "+settings.BoardRPCURL.String()+" to another node")
	}
	finding := app.Finding{Check: check, Detail: fmt.Sprintf("%s has %s SOL, and may bid %s SOL at once and %s SOL a day", s.Wallet, balance, s.MaxBid, s.DailyCap)}
	minimum, _ := billboard.MinimumBid(state.Amount) // zero for a board that nobody can outbid
	wouldBid := state.Poster != s.Wallet && minimum <= min(s.MaxBid, s.DailyCap)
	switch {
	case wouldBid && balance <= minimum:
		finding.Detail = fmt.Sprintf("%s has %s SOL, and the minimum bid is %s SOL, so the agent runs and cannot bid", s.Wallet, balance, minimum)
		finding.Fix = fmt.Sprintf("send at least %s SOL to %s on Solana", minimum+feesAndRent-balance, s.Wallet)
	case balance == 0:
		finding.Detail = s.Wallet + " has no SOL, so the agent runs and cannot write to the board"
		finding.Fix = "send SOL to " + s.Wallet + " on Solana"
	case state.Poster != s.Wallet && !wouldBid:
		finding.Detail += fmt.Sprintf("; the minimum bid of %s SOL is over that, so the agent does not bid", minimum)
	}
	return finding
}

// feesAndRent is more than the fees of the longest message and the balance that a wallet must keep.
const feesAndRent chain.Lamports = 2_000_000
