package moneycmd

import (
	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/money"
)

func coverCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "cover", Short: "End one source's halt with money from the rest of the wallet", Args: cobra.NoArgs,
		Long: `End one source's halt with money from the rest of the wallet.

It gives the source exactly what it is short of. No money is added, and the loss still
counts against the profit. It is safe to repeat.`,
		Example: "  wakepurse ledger cover --source trading",
	}
	source := cmd.Flags().String("source", "", "the source that is short")
	_ = cmd.MarkFlagRequired("source") // the flag exists
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
			covered, err := p.Cover(cmd.Context(), *source)
			if err != nil {
				return err
			}
			if covered.IsZero() {
				a.Printf("Source %q is not short, so nothing was changed.\n", *source)
			} else {
				a.Printf("Source %q has %s USDC from the rest of the wallet.\n", *source, covered)
			}
			return app.Emit(a, struct {
				Covered decimal.Decimal `json:"covered_usdc"`
			}{covered})
		})
	}
	return cmd
}
