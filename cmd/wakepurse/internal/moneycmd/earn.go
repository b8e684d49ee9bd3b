package moneycmd

import (
	"cmp"
	"context"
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
		Long: `One earning wake. With --tx it verifies that transaction on Base, books what arrived and
pays its UBI. The source is then x402 unless one is set. Without it, it only notes the wake.`,
		Example: `  wakepurse earn --tx "$TX"
  wakepurse earn --tx "$TX" --source gigs --cost 0.05
  EARN_MODE=execute EARN_TX="$TX" EARN_SOURCE=x402 EARN_AMOUNT=0.5 wakepurse earn`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
				if unbooked := p.UnbookedTx(); unbooked != "" {
					a.Printf("[earn] %s\n", unbooked)
				}
				earning, err := p.EarnAsSet(cmd.Context())
				return printEarning(cmd.Context(), a, p, earning, err)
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

func printEarning(ctx context.Context, a *app.App, p *money.Purse, e wakepurse.Earning, failure error) error {
	for _, line := range e.Lines {
		a.Printf("[earn] %s\n", line)
	}
	for _, line := range describe.PayoutsForScripts(e.UBI...) {
		a.Printf("[earn] ubi -> %s\n", line)
	}
	if e.Halt {
		WarnOfHalt(ctx, a, p.Purse, e.Verdict)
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

// WarnOfHalt prints the line by which the Node scripts' callers know of a HALT, and
// then whether the agent still runs.
func WarnOfHalt(ctx context.Context, a *app.App, p *wakepurse.Purse, v guard.Verdict) {
	killSwitch, _ := p.KillSwitch(ctx) // if it cannot be read, the verdict says so
	a.Warnf("P1-GUARD %s\n%s\n", safetext.Line(v.String()), describe.AfterHalt(v, killSwitch))
}
