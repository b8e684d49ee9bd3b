package moneycmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

func ledgerCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "ledger", Short: "Append to, recheck and correct the earn ledger"}
	cmd.AddCommand(recordCommand(a), capitalCommand(a), coverCommand(a), verifyCommand(a), repairCommand(a), rebuildCommand(a), importCommand(a), exportCommand(a))
	return cmd
}

// printRecorded prints said, and what the guard made of a new line. A HALT is no
// failure: the line is in.
func printRecorded(ctx context.Context, a *app.App, p *money.Purse, r earn.Result, err error, said string) error {
	if errors.Is(err, ledger.ErrMissingWallet) {
		return fmt.Errorf("HALT: %w; nothing was recorded", err)
	}
	if err != nil {
		return err
	}
	for _, note := range r.Notes {
		a.Warnf("note: %s\n", safetext.Line(note))
	}
	if r.Halt {
		v := r.Verdict
		if ledger.WalletKey(r.Line.Wallet) != p.Wallet() {
			v.Remedy = describe.OnBooks(v.Remedy, r.Line.Wallet, "")
		}
		v.Remedy = describe.OnBooks(v.Remedy, "", namedLedger(p))
		WarnOfHalt(ctx, a, p.Purse, v)
	}
	a.Printf("%s\n", safetext.Line(said))
	return app.Emit(a, r)
}

func recordCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "record JSON [LEDGER]", Short: "Append a line that needs no proof, such as a cost, and run the guard", Args: cobra.RangeArgs(1, 2),
		Long: `Append a line, run the guard, and print PROFITABLE or NARRATE, as the Node script does.
A line that names no "wallet" is the agent's. Without LEDGER it goes into the agent's ledger.`,
		Example: `  wakepurse ledger record '{"task":"model call","cost_usdc":0.02}'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if strings.TrimSpace(args[0]) == "" {
				return app.Usagef("the JSON argument is empty")
			}
			line, err := ledgerline.ParseInput([]byte(args[0]))
			if err != nil {
				return fmt.Errorf("nothing was recorded, because of the JSON argument: %w", err)
			}
			ctx := cmd.Context()
			return WithPurse(ctx, onLedger(a, args[1:]), func(p *money.Purse) error {
				r, err := p.Record(ctx, line)
				if errors.Is(err, ledger.ErrMissingWallet) && line.Wallet == "" && p.Broken.Wallet != nil {
					err = fmt.Errorf("%w (%w)", err, p.Broken.Wallet)
				}
				if r.Profitable {
					return printRecorded(ctx, a, p, r, err, "PROFITABLE")
				}
				return printRecorded(ctx, a, p, r, err, "NARRATE")
			})
		},
	}
}

func capitalCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "capital USDC [LEDGER]", Short: "Record money that the operator put in; it may be spent, and is never profit", Args: cobra.MaximumNArgs(2),
		Example: "  wakepurse ledger capital 100\n  wakepurse ledger capital --tx \"$TX\"",
	}
	tx := cmd.Flags().String("tx", "", "the deposit's transaction, which is verified and booked once; USDC may then be left out")
	wallet := cmd.Flags().String("wallet", "", "the wallet (default: the agent's)")
	source := cmd.Flags().String("source", "", "the source that may spend it (default: the wallet alone)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		verifies := cmd.Flags().Changed("tx")
		if len(args) == 0 && !verifies {
			return app.Usagef("give the amount in USDC, or the deposit's transaction with --tx")
		}
		var amount decimal.NullDecimal
		if len(args) > 0 {
			given, err := money.ParseAmount("the capital", args[0])
			if err != nil {
				return err
			}
			amount = decimal.NewNullDecimal(given)
			args = args[1:]
		}
		add := func(p *money.Purse) (err error) {
			var r earn.Result
			if verifies {
				r, err = p.AddDeposit(cmd.Context(), *tx, amount, *source)
			} else {
				r, err = p.AddCapital(cmd.Context(), amount.Decimal, *source)
			}
			if r.Duplicate {
				return printRecorded(cmd.Context(), a, p, r, err, "Nothing was recorded.")
			}
			whose := r.Line.Wallet
			if r.Line.Source != "" {
				whose = fmt.Sprintf("source %q of %s", r.Line.Source, whose)
			}
			return printRecorded(cmd.Context(), a, p, r, err, fmt.Sprintf("Recorded %s USDC of capital for %s.", r.Line.Net, whose))
		}
		if *wallet != "" {
			return withPurseOf(cmd.Context(), onLedger(a, args), *wallet, add)
		}
		return WithPurse(cmd.Context(), onLedger(a, args), add)
	}
	return cmd
}

func verifyCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "verify [LEDGER]", Short: "Recheck booked transactions on chain; exit 1 if any is reorged, reverted, overstated or repeated", Args: cobra.MaximumNArgs(1),
		Example: "  wakepurse ledger verify",
		RunE: func(cmd *cobra.Command, args []string) error {
			return withPurseOf(cmd.Context(), onLedger(a, args), "", func(p *money.Purse) error {
				audit, err := p.Recheck(cmd.Context())
				return printAudit(a, audit, err)
			})
		},
	}
}

func printAudit(a *app.App, audit earn.Audit, err error) error {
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
}
