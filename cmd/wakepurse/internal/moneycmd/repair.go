package moneycmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

func repairCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair [LEDGER]",
		Short: "Give the real amounts of an unreadable line; with no amounts, list such lines",
		Long: `Give the real amounts of an unreadable line. The line stays as it is, and a new
one that names it by hash counts in its place. With no amounts, list such lines.`,
		Example: "  wakepurse ledger repair --line 41 --earn 0 --cost 0.05 --source x402",
	}
	flags := cmd.Flags()
	line := flags.Int64("line", 0, "the line's number (needed if several are unreadable)")
	hash := flags.String("hash", "", "the line's hash, instead of its number")
	var given correction
	flags.StringVar(&given.earn, "earn", "", "what the line earned, in USDC")
	flags.StringVar(&given.cost, "cost", "", "what it cost, in USDC")
	flags.StringVar(&given.wallet, "wallet", "", "whose line it is (needed if it does not show that)")
	flags.StringVar(&given.source, "source", "", "its source (needed for a loss if it shows none, and then '' is the wallet alone)")
	flags.StringVar(&given.tx, "tx", "", "its transaction, if it shows none, so that the income cannot be booked again (a torn line needs --unproven too)")
	flags.BoolVar(&given.unproven, "unproven", false, "count income although the line shows no whole proof; no other line may have it, now or later")
	cmd.MarkFlagsRequiredTogether("earn", "cost")
	return onLedger(a, cmd, 0, func(ctx context.Context, p *purse, _ []string) error {
		faults, err := p.Ledger.Faults(ctx)
		if err != nil {
			return err
		}
		if !flags.Changed("earn") {
			if *line != 0 || *hash != "" {
				return app.Usagef("a repair needs --earn and --cost, even if they are 0")
			}
			return listFaults(p, faults)
		}
		faults = slices.DeleteFunc(faults, func(f ledger.Fault) bool {
			return flags.Changed("line") && f.Line != *line || *hash != "" && strings.TrimPrefix(f.Hash, "sha256:") != strings.TrimPrefix(*hash, "sha256:")
		})
		if len(faults) == 0 {
			return fmt.Errorf("%s has no such unreadable line; `wakepurse ledger repair` lists them", p.LedgerName)
		}
		if len(faults) > 1 && *hash == "" {
			return app.Usagef("%d lines are unreadable: choose one with --line", len(faults))
		}
		given.sourceSet = flags.Changed("source")
		return p.repair(ctx, faults[0], given)
	})
}

// correction is what the operator says of an unreadable line.
type correction struct {
	earn, cost, wallet, source, tx string
	sourceSet                      bool // even to nothing, which means the wallet alone
	unproven                       bool
}

func (p *purse) repair(ctx context.Context, f ledger.Fault, given correction) error {
	shown, err := shownOn(ctx, p.Ledger, f.Line)
	if err != nil {
		return err
	}
	e := ledger.Entry{Source: cmp.Or(given.source, f.Source, shown.Source), Task: fmt.Sprintf("repair of line %d", f.Line), Tx: given.tx, Repairs: f.Hash}
	if e.Earn, err = ledger.ParseAmount(given.earn); err != nil {
		return fmt.Errorf("--earn is %w", err)
	}
	if e.Cost, err = parseAmount("--cost", given.cost); err != nil {
		return err
	}
	e.Wallet = cmp.Or(given.wallet, f.Wallet, shown.Wallet)
	if e.Earn.IsZero() && e.Cost.IsZero() {
		e.Tx = "" // so that its income can be presented again
		if ledger.WalletKey(e.Wallet) == "" {
			e.Wallet, _ = p.wallet() // nobody's net changes
		}
	}
	var missing []string
	if ledger.WalletKey(e.Wallet) == "" {
		missing = append(missing, "whose it is: pass --wallet ADDRESS")
	}
	if f.Wallet == "" && e.Source == "" && !given.sourceSet && e.Cost.GreaterThan(e.Earn) {
		missing = append(missing, "which source made this loss: pass --source NAME, or --source '' for the wallet alone")
	}
	if missing != nil {
		return fmt.Errorf("line %d does not say %s", f.Line, strings.Join(missing, "; nor "))
	}
	books, err := p.books()
	if err != nil {
		return err
	}
	books.UnprovenRepairs = given.unproven
	r, err := p.recordIn(ctx, books, e)
	if err == nil {
		p.Printf("Line %d now counts as a net of %s USDC.\n", f.Line, r.Line.Net)
	}
	return err
}

// shownOn is what can still be read on an unreadable line.
func shownOn(ctx context.Context, books ledger.Store, number int64) (ledger.Entry, error) {
	for line, err := range books.Lines(ctx) {
		if err != nil || line.Number == number {
			return line.Shown, err
		}
	}
	return ledger.Entry{}, nil
}

func listFaults(p *purse, faults []ledger.Fault) error {
	for _, f := range faults {
		p.Printf("%s (%s)\n", safetext.Line(f.String()), f.Hash)
	}
	if len(faults) == 0 {
		p.Printf("Every line of %s can be read.\n", p.LedgerName)
	} else {
		p.Printf("Give each one's real amounts with --line N --earn USDC --cost USDC.\n")
	}
	return app.Emit(p.App, struct {
		Faults []ledger.Fault `json:"faults"`
	}{faults})
}
