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
	pay := &cobra.Command{Use: "pay --wake ID", Short: "Pay a wake that was dry, skipped or booked by another tool"}
	wake := pay.Flags().String("wake", "", "the wake, as the ledger names it")
	_ = pay.MarkFlagRequired("wake") // the flag exists
	pay.Flags().Bool("dry-run", false, settings.UBIDryRun.Doc)
	a.Bind(pay.Flags().Lookup("dry-run"), settings.UBIDryRun)
	cmd.AddCommand(
		payoutCommand(a, pay, func(ctx context.Context, p *money.Purse) ([]payout.Report, error) { return p.PayUBI(ctx, *wake) }),
		payoutCommand(a, &cobra.Command{Use: "resume", Short: "Finish interrupted payouts"},
			func(ctx context.Context, p *money.Purse) ([]payout.Report, error) { return p.FinishPayouts(ctx) }),
		payoutCommand(a, &cobra.Command{Use: "status", Short: "List payouts"},
			func(ctx context.Context, p *money.Purse) ([]payout.Report, error) { return p.Payouts(ctx) }),
	)
	return cmd
}

func payoutCommand(a *app.App, cmd *cobra.Command, do func(context.Context, *money.Purse) ([]payout.Report, error)) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
			reports, err := do(cmd.Context(), p)
			if reports == nil && err != nil {
				return err
			}
			for _, line := range describe.Payouts(reports...) {
				a.Printf("%s\n", line)
			}
			if reports == nil {
				a.Printf("No payouts to show.\n")
			}
			return cmp.Or(app.Emit(a, struct {
				Payouts []payout.Report `json:"payouts"`
				Error   string          `json:"error,omitempty"`
			}{reports, app.Explain(err)}), err)
		})
	}
	return cmd
}
