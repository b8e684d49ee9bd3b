package moneycmd

import (
	"cmp"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
)

func earnCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "earn",
		Short: "One earning wake: note it, or verify a payment on Base, book it and pay UBI",
		Example: `  EARN_SOURCE=x402 wakepurse earn
  EARN_MODE=execute EARN_TX=0x… EARN_SOURCE=x402 EARN_AMOUNT=0.5 EARN_COST=0.05 wakepurse earn`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
				if unbooked := p.UnbookedTx(); unbooked != "" {
					a.Printf("[earn] %s\n", unbooked)
				}
				earning, err := p.EarnAsSet(cmd.Context())
				return printEarning(a, earning, err)
			})
		},
	}
	for name, s := range map[string]settings.Setting{
		"mode": settings.EarnMode, "tx": settings.EarnTx, "source": settings.EarnSource, "amount": settings.EarnAmount, "cost": settings.EarnCost,
		"task": settings.EarnTask, "wake": settings.WakeID, "finality": settings.Finality, "env-file": settings.EnvFile,
	} {
		a.Flag(cmd, name, s)
	}
	return cmd
}

func printEarning(a *app.App, e wakepurse.Earning, failure error) error {
	for _, line := range e.Lines {
		a.Printf("[earn] %s\n", line)
	}
	for _, line := range describe.Payouts(e.UBI...) {
		a.Printf("[earn] ubi -> %s\n", line)
	}
	if e.Halt {
		WarnOfHalt(a, e.Verdict)
	}
	object, err := e.MarshalJSON()
	if err != nil {
		return errors.Join(failure, err)
	}
	err = app.Emit(a, struct {
		Earning jsontext.Value `json:",embed"` //nolint:staticcheck // it knows only the options of encoding/json
		Error   string         `json:"error,omitempty"`
	}{object, app.Explain(failure)})
	if failure != nil {
		a.Warnf("%s\n", app.Explain(failure))
		return cmp.Or(err, app.ErrReported)
	}
	return err
}

// WarnOfHalt prints the line by which the Node scripts' callers know of a HALT.
func WarnOfHalt(a *app.App, v guard.Verdict) { a.Warnf("P1-GUARD %s\n", safetext.Line(v.String())) }
