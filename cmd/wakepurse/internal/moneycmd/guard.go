package moneycmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger"
)

func guardCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "guard", Short: "May I spend? The cumulative guard and the kill switch"}
	cmd.AddCommand(checkCommand(a), stopCommand(a),
		switchCommand(a, &cobra.Command{Use: "status", Short: "Show the kill switch", Args: cobra.NoArgs}, nil),
		switchCommand(a, &cobra.Command{Use: "resume", Short: "Turn the kill switch off", Args: cobra.NoArgs},
			func(ctx context.Context, p *purse) error { return p.Switch.Resume(ctx) }),
	)
	return cmd
}

func checkCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check WALLET SOURCE LEDGER [RESERVE]",
		Short: "Exit 0 if the books are solvent, and 1 to HALT",
		Long: `Exit 0 if the books are solvent, and 1 to HALT. An empty SOURCE checks the wallet alone.
With a database set, its ledger is checked and LEDGER is not read.

With --spend it asks whether that much may be spent now, so payouts, open holds,
the spending limits and the kill switch count too. It reserves nothing.`,
		Annotations: map[string]string{app.LoadsConfig: "yes"},
		Args: func(cmd *cobra.Command, args []string) error {
			if err := cobra.RangeArgs(3, 4)(cmd, args); err != nil || args[2] != "" {
				return err
			}
			return errors.New("the LEDGER argument is empty")
		},
	}
	planned := cmd.Flags().String("spend", "", "a planned spend, in USDC")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("spend") {
			planned = nil
		}
		var v guard.Verdict
		var note string
		err := a.Load()
		if err == nil {
			err = withPurse(cmd.Context(), a, args[2], func(p *purse) (err error) {
				v, note, err = check(cmd.Context(), p, args[0], args[1], strings.Join(args[3:], ""), planned)
				return err
			})
		}
		if err != nil {
			v = failed(err)
		}
		return printCheck(a, v, note)
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		// A negative reserve looks like a flag, and must halt like any other bad one.
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && strings.ContainsAny(unknown.GetSpecifiedName()[:1], ".0123456789I") {
			return printCheck(a, guard.Failed(fmt.Errorf("the reserve is negative (got -%s)", unknown.GetSpecifiedShortnames())), "")
		}
		return err
	})
	return cmd
}

func check(ctx context.Context, p *purse, wallet, source, reserveText string, planned *string) (v guard.Verdict, note string, err error) {
	q := guard.Question{Wallet: wallet, Source: source}
	if v := guard.Check(q, ledger.Summary{}); !v.Allowed {
		return v, "", nil
	}
	if q.Reserve, err = parseAmount("the reserve", cmp.Or(strings.TrimSpace(reserveText), p.Get(settings.Reserve))); err != nil {
		return v, "", err
	}
	if planned != nil {
		if q.Spend, err = parseAmount("--spend", *planned); err != nil {
			return v, "", err
		}
		return checkSpend(ctx, p, q)
	}
	summary, err := p.Ledger.Summary(ctx, wallet, source)
	if err != nil {
		return v, "", err
	}
	if v = guard.Check(q, summary); !v.Allowed {
		return v, "", nil
	}
	// A switch that the books turned on may be another source's, or from a
	// loss since made good, and the books were just judged afresh. A person's
	// stop is something that they cannot know.
	state, err := p.Switch.Read(ctx)
	if state.Automatic() {
		return v, "note: the kill switch is still on after an earlier HALT, so wakes and payments wait for `wakepurse guard resume`", nil
	}
	stop := state.Verdict()
	stop.Wallet, stop.Source = v.Wallet, v.Source
	return stop, "", err
}

func checkSpend(ctx context.Context, p *purse, q guard.Question) (v guard.Verdict, note string, err error) {
	e, err := p.engine(ctx, q.Wallet, false)
	if err == nil {
		err = p.payerOn(e).Adopt(ctx)
	}
	if err != nil {
		return v, "", err
	}
	standing, err := e.Standing(ctx, q.Source)
	e.Policy.Reserve, e.Policy.Payees = q.Reserve, nil
	return e.Policy.Allow(guard.Payment{Source: q.Source, Amount: q.Spend}, standing), "", err
}

// failed is the verdict in err, or else that of being unable to decide.
func failed(err error) guard.Verdict {
	if refusal, ok := errors.AsType[*spend.RefusedError](err); ok {
		return refusal.Verdict
	}
	return guard.Failed(err)
}

// printCheck keeps the first line as the Node guard prints it.
func printCheck(a *app.App, v guard.Verdict, note string) error {
	scopes := fmt.Sprintf("bySkill=%s byAgent=%s", scopeText(v.Source), scopeText(v.Wallet))
	switch {
	case v.Allowed:
		a.Warnf("OK: %s\n", scopes)
	case v.Reason == guard.Undecided:
		a.Warnf("HALT: %s: %s\n", v.Reason, safetext.Line(v.Detail))
	default:
		a.Warnf("HALT: %s %s\n%s\n", v.Reason, scopes, safetext.Line(v.Detail))
		note = "hint: " + v.Remedy
	}
	if note != "" {
		a.Warnf("%s\n", note)
	}
	err := app.Emit(a, struct {
		Halt bool `json:"halt"`
		guard.Verdict
	}{!v.Allowed, v})
	if err == nil && !v.Allowed {
		return app.ErrReported
	}
	return err
}

func scopeText(s *guard.Scope) string {
	if s == nil {
		return "null"
	}
	reason, net := "null", "null"
	if s.Reason != "" {
		reason = `"` + string(s.Reason) + `"`
	}
	if s.Net.Valid {
		net = s.Net.Decimal.String()
	}
	return fmt.Sprintf(`{"halt":%t,"reason":%s,"cumulativeNet":%s}`, s.Reason != "", reason, net)
}
