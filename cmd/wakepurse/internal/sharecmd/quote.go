package sharecmd

import (
	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/share"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/pricing"
)

type quoteResult struct {
	Target decimal.Decimal `json:"target,omitzero"`
	pricing.Quote
	Provider int `json:"provider_number,omitzero"`
}

func quoteCommand(a *app.App) *cobra.Command {
	var target, price string
	cmd := &cobra.Command{
		Use:   "quote (--target N | --price N) [--provider N]",
		Short: "Work out the price for an earning, or the earning of a price",
		Long: `Work out the price for an earning, or the earning of a price.

--target gives the least whole price that leaves that much after the 5% fee,
before any bonus. Providers 1 to 50 earn 2x, 51 to 200 earn 1.5x, and later ones
1x. AgentBnB shows your number nowhere; a cycle infers your tier from the hub's
ledger once a rental has paid 2 credits or more.

"Receives" follows AgentBnB's published rule. "Hub settles" is what the hub
really pays: it rounds the fee and the bonus down to whole credits, so there is
no fee below 20.`,
		Example: "  wakepurse share quote --target 10\n  wakepurse share quote --price 10 --provider 51",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var r quoteResult
			r.Provider, err = share.Provider(a.Values)
			if err != nil && cmd.Flags().Changed("provider") {
				return app.Usagef("--provider is %q: give a whole number from 1", a.Get(settings.ShareProvider))
			} else if err != nil {
				return err
			}
			var listed decimal.Decimal
			if cmd.Flags().Changed("price") {
				listed, err = pricing.ParseCredits(price)
				if err != nil {
					return app.Usagef("--price: %w", err)
				}
			} else {
				r.Target, err = pricing.ParseCredits(target)
				if err == nil {
					listed, err = pricing.ListPrice(r.Target)
				}
				if err != nil {
					return app.Usagef("--target: %w", err)
				}
			}
			r.Quote, err = pricing.NewQuote(listed, pricing.TierOf(r.Provider))
			if err != nil {
				return app.Usagef("listing at %s: %w", listed, err)
			}
			printQuote(a, r)
			return app.Emit(a, r)
		},
	}
	cmd.Flags().StringVar(&target, "target", "", "credits to keep from each call, after the fee and before any bonus")
	cmd.Flags().StringVar(&price, "price", "", "credits that the renter pays")
	a.Flag(cmd, "provider", settings.ShareProvider)
	cmd.SetGlobalNormalizationFunc(spellings)
	cmd.MarkFlagsOneRequired("target", "price")
	cmd.MarkFlagsMutuallyExclusive("target", "price")
	return cmd
}

func printQuote(a *app.App, r quoteResult) {
	a.Printf("Listed price  %s", r.ListedPrice)
	if !r.Target.IsZero() {
		a.Printf(" (the least whole price that keeps %s after a 5%% fee)", r.Target)
	}
	a.Printf("\nFee           %s\n", r.Fee)
	if r.Provider > 0 {
		a.Printf("Bonus         %sx (provider #%d)\n", r.Multiplier, r.Provider)
	} else {
		a.Printf("Bonus         none counted (give --provider for yours)\n")
	}
	a.Printf("Receives      %s\n", r.Receives)
	a.Printf("Hub settles   %s (it rounds down, to a fee of %s and a bonus of %s)\n", r.HubReceives, r.HubFee, r.HubBonus)
}
