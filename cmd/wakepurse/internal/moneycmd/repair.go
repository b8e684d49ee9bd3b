package moneycmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

func repairCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair [LEDGER]",
		Short: "Give the real amounts of an unreadable line; with no amounts, list such lines",
		Long: `Give the real amounts of an unreadable line. The line stays as it is, and a new
one that names it by hash counts in its place. With no amounts, list such lines.

A repair is refused where money could count twice, and the refusal says what to do. If
the line was cut off, the safe way is to repair it with amounts of 0, and then to present
the income, record the capital or settle the call again.`,
		Example: "  wakepurse ledger repair\n  wakepurse ledger repair --line 41 --earn 0 --cost 0.05 --source x402",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	line := flags.Int64("line", 0, "the line's number (needed if several are unreadable)")
	hash := flags.String("hash", "", "the line's hash, instead of its number")
	var c wakepurse.Correction
	earned := flags.String("earn", "", "what the line earned, in USDC")
	cost := flags.String("cost", "", "what it cost, in USDC")
	source := flags.String("source", "", "its source (needed for a loss if it shows none, and then '' is the wallet alone)")
	flags.StringVar(&c.Wallet, "wallet", "", "whose line it is (needed if it does not show that)")
	flags.StringVar(&c.Tx, "tx", "", "its transaction, if it shows none, so that the income cannot be booked again (a torn line needs --unproven too)")
	flags.BoolVar(&c.Unproven, "unproven", false, "count income or a cost although the line shows no whole proof; no other line may have it, now or later")
	flags.BoolVar(&c.DropSwallowed, "drop-swallowed", false, "let the whole lines that ran into this one count for nothing")
	cmd.MarkFlagsRequiredTogether("earn", "cost")

	repair := func(ctx context.Context, p *money.Purse) error {
		faults, err := p.Faults(ctx)
		if err != nil {
			return err
		}
		if !flags.Changed("earn") {
			if flags.Changed("line") || *hash != "" {
				return app.Usagef("a repair needs --earn and --cost, even if they are 0")
			}
			return listFaults(a, p, faults)
		}
		faults = slices.DeleteFunc(faults, func(f ledger.Fault) bool {
			return flags.Changed("line") && f.Line != *line || *hash != "" && strings.TrimPrefix(f.Hash, "sha256:") != strings.TrimPrefix(*hash, "sha256:")
		})
		if len(faults) == 0 {
			return fmt.Errorf("%s has no such unreadable line; `wakepurse ledger repair` lists them", ledgerName(p))
		}
		if len(faults) > 1 && *hash == "" {
			return app.Usagef("%d lines are unreadable: choose one with --line", len(faults))
		}
		c.Earn, err = ledger.ParseAmount(*earned)
		if err != nil {
			return fmt.Errorf("--earn is %w", err)
		}
		c.Cost, err = money.ParseAmount("--cost", *cost)
		if err != nil {
			return err
		}
		if flags.Changed("source") {
			c.Source = source
		}
		r, err := p.Repair(ctx, faults[0], c)
		return printRecorded(ctx, a, p, r, err, fmt.Sprintf("Line %d now counts as a net of %s USDC.", faults[0].Line, r.Line.Net))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return WithPurse(cmd.Context(), onLedger(a, args), func(p *money.Purse) error { return repair(cmd.Context(), p) })
	}
	return cmd
}

func ledgerName(p *money.Purse) string {
	if p.Books.DB != nil {
		return "the database's ledger"
	}
	return p.Books.LedgerFile
}

func listFaults(a *app.App, p *money.Purse, faults []ledger.Fault) error {
	for _, f := range faults {
		a.Printf("%s (%s)\n", safetext.Line(f.String()), f.Hash)
	}
	if len(faults) == 0 {
		a.Printf("Every line of %s can be read.\n", ledgerName(p))
	} else {
		command := describe.OnBooks(fmt.Sprintf("`wakepurse ledger repair --line %d --earn 0 --cost 0`", faults[0].Line), "", namedLedger(p))
		a.Printf("Nothing is spent until each is repaired. If line %d moved no money, run %s. Otherwise put its real amounts in place of the zeros.\n", faults[0].Line, command)
	}
	return app.Emit(a, struct {
		Faults []ledger.Fault `json:"faults"`
	}{faults})
}
