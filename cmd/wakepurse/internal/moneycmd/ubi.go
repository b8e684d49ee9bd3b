package moneycmd

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

func ubiCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "ubi", Short: "Share profit with children and people"}
	pay := &cobra.Command{Use: "pay --wake ID", Short: "Pay a wake that was dry, skipped or booked by another tool",
		Example: "  wakepurse ubi pay --wake 1798266167 --dry-run"}
	wake := pay.Flags().String("wake", "", "the wake, as the ledger names it")
	_ = pay.MarkFlagRequired("wake") // the flag exists
	pay.Flags().Bool("dry-run", false, settings.UBIDryRun.Doc)
	a.Bind(pay.Flags().Lookup("dry-run"), settings.UBIDryRun)
	cmd.AddCommand(
		payoutCommand(a, pay, func(ctx context.Context, p *money.Purse) ([]payout.Report, error) { return p.PayUBI(ctx, *wake) }),
		payoutCommand(a, &cobra.Command{Use: "resume", Short: "Pay what is due, and finish interrupted payouts", Example: "  wakepurse ubi resume"},
			func(ctx context.Context, p *money.Purse) ([]payout.Report, error) { return p.FinishPayouts(ctx) }),
		ubiStatusCommand(a),
		ubiRestartCommand(a),
	)
	return cmd
}

func payoutCommand(a *app.App, cmd *cobra.Command, do func(context.Context, *money.Purse) ([]payout.Report, error)) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
			reports, err := do(cmd.Context(), p)
			return showUBI(a, describe.PayoutsForScripts, reports, nil, err)
		})
	}
	return cmd
}

func ubiStatusCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "List payouts, and show what has accrued on profit", Args: cobra.NoArgs, Example: "  wakepurse ubi status"}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
			reports, err := p.Payouts(cmd.Context())
			accrual, accrualErr := p.AccruedUBI(cmd.Context())
			return showUBI(a, describe.Payouts, reports, accrual, cmp.Or(err, accrualErr))
		})
	}
	return cmd
}

func ubiRestartCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "restart", Short: "Go on after the high-water mark was lost, sharing only new profit", Args: cobra.NoArgs,
		Example: "  wakepurse ubi restart"}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
			if err := p.RestartUBI(cmd.Context()); err != nil {
				return err
			}
			a.Printf("UBI on profit is restarted. No income up to now will be shared.\n")
			accrual, err := p.AccruedUBI(cmd.Context())
			return showUBI(a, describe.Payouts, nil, accrual, err)
		})
	}
	return cmd
}

func showUBI(a *app.App, wording func(...payout.Report) []string, reports []payout.Report, accrual *payout.Accrual, err error) error {
	lines := wording(reports...)
	if accrual != nil {
		lines = append(lines, describe.Accrual(*accrual)...)
	}
	if lines == nil && err != nil {
		return err
	}
	if lines == nil {
		lines = []string{"No payouts to show."}
	}
	for _, line := range lines {
		a.Printf("%s\n", line)
	}
	return cmp.Or(app.Emit(a, struct {
		Payouts []payout.Report `json:"payouts"`
		Accrued *payout.Accrual `json:"accrued,omitzero"`
		Error   string          `json:"error,omitempty"`
	}{reports, accrual, app.Explain(err)}), err)
}
