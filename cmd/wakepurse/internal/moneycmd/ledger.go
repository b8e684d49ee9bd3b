package moneycmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

func ledgerCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "ledger", Short: "Append to, recheck and correct the earn ledger"}
	cmd.AddCommand(recordCommand(a), capitalCommand(a), verifyCommand(a), repairCommand(a), importCommand(a), exportCommand(a))
	return cmd
}

// onLedger makes cmd run do on the ledger that its last argument names, if it
// has one more than the required number.
func onLedger(a *app.App, cmd *cobra.Command, required int, do func(context.Context, *purse, []string) error) *cobra.Command {
	cmd.Args = cobra.RangeArgs(required, required+1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withPurse(cmd.Context(), a, strings.Join(args[required:], ""), func(p *purse) error { return do(cmd.Context(), p, args) })
	}
	return cmd
}

func (p *purse) record(ctx context.Context, e ledger.Entry) (earn.Result, error) {
	books, err := p.books()
	if err != nil {
		return earn.Result{}, err
	}
	return p.recordIn(ctx, books, e)
}

// recordIn appends e and reports on it. A HALT is no failure: the line is in.
func (p *purse) recordIn(ctx context.Context, books earn.Books, e ledger.Entry) (earn.Result, error) {
	r, err := books.Record(ctx, e)
	if errors.Is(err, ledger.ErrMissingWallet) {
		err = fmt.Errorf("HALT: %w; nothing was recorded", err)
	}
	if err != nil {
		return r, err
	}
	if r.Duplicate {
		r.Notes = append(r.Notes, "that income is booked already; nothing was added")
	}
	for _, note := range r.Notes {
		p.Warnf("note: %s\n", safetext.Line(note))
	}
	if r.Halt {
		p.Warnf("P1-GUARD %s\n", safetext.Line(r.Verdict.String()))
		p.notifyHalt(ctx, r.Line.Wallet, r.Verdict)
	}
	return r, app.Emit(p.App, r)
}

func recordCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "record JSON [LEDGER]", Short: "Append a line, run the guard, and print PROFITABLE or NARRATE",
		Example: `  wakepurse ledger record '{"wallet":"0x…","source":"x402","task":"model call","cost_usdc":0.02}'`}
	return onLedger(a, cmd, 1, func(ctx context.Context, p *purse, args []string) error {
		if strings.TrimSpace(args[0]) == "" {
			return app.Usagef("the JSON argument is empty")
		}
		e, err := ledgerline.ParseInput([]byte(args[0]))
		if err != nil {
			return fmt.Errorf("nothing was recorded, because of the JSON argument: %w", err)
		}
		r, err := p.record(ctx, e)
		if err == nil && r.Profitable {
			a.Printf("PROFITABLE\n")
		} else if err == nil {
			a.Printf("NARRATE\n")
		}
		return err
	})
}

func capitalCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "capital USDC [LEDGER]", Short: "Record money that the operator put in; it may be spent, and is never profit"}
	wallet := cmd.Flags().String("wallet", "", "the wallet (default: the agent's)")
	source := cmd.Flags().String("source", "", "the source that may spend it (default: the wallet alone)")
	return onLedger(a, cmd, 1, func(ctx context.Context, p *purse, args []string) (err error) {
		e := ledger.Entry{Source: *source, Task: "capital", Capital: true}
		if e.Net, err = parseAmount("the capital", args[0]); err != nil {
			return err
		}
		if e.Wallet, err = p.walletOr(*wallet); err != nil {
			return err
		}
		r, err := p.record(ctx, e)
		if err == nil {
			a.Printf("Recorded %s USDC of capital for %s.\n", r.Line.Net, safetext.Line(strings.TrimSpace(r.Line.Wallet+" "+r.Line.Source)))
		}
		return err
	})
}

func verifyCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "verify [LEDGER]", Short: "Recheck booked transactions on chain; exit 1 if any is reorged, reverted, overstated or repeated"}
	return onLedger(a, cmd, 0, func(ctx context.Context, p *purse, _ []string) error {
		reader, err := p.clientAt(chain.Latest) // a block that is not final yet is not a reorg
		if err != nil {
			return err
		}
		audit, err := earn.Recheck(ctx, p.Ledger, reader)
		for _, f := range audit.Findings {
			a.Printf("line %d: %s: %s\n", f.Line, f.Flaw, safetext.Line(strings.TrimPrefix(f.Tx+": "+f.Detail, ": ")))
		}
		if err != nil {
			return err
		}
		a.Printf("%d checked on chain, %d on other chains not checked, %d flagged.\n", audit.Checked, audit.Elsewhere, len(audit.Findings))
		if err := app.Emit(a, audit); err != nil || len(audit.Findings) == 0 {
			return err
		}
		a.Warnf("hint: take income back with `wakepurse ledger record` and a negative earn_usdc; mend a line that cannot be read with `wakepurse ledger repair`\n")
		return app.ErrReported
	})
}
