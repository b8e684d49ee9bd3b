package moneycmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger"
)

func guardCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "guard", Short: "May I spend? The cumulative guard and the kill switch"}
	cmd.AddCommand(checkCommand(a), stopCommand(a), switchStatusCommand(a), resumeCommand(a))
	return cmd
}

func checkCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [WALLET SOURCE LEDGER [RESERVE]]",
		Short: "Exit 0 if the books are solvent, and 1 to HALT",
		Long: `Exit 0 if the books are solvent, and 1 to HALT. With no arguments it checks the agent's
own wallet and ledger. An empty SOURCE checks the wallet alone. With a database set, its
ledger is checked and LEDGER is not read.

With --spend it asks whether that much may be spent now, so payouts, open holds,
the spending limits and the kill switch count too. It reserves nothing.`,
		Example: `  wakepurse guard check
  wakepurse guard check --spend 0.05 --source x402
  wakepurse guard check "$WALLET" "$SOURCE" "$LEDGER"`,
		Annotations: map[string]string{app.LoadsConfig: "yes"},
		Args: func(cmd *cobra.Command, args []string) error {
			// One or two are refused, since a shell may have dropped an empty one from the middle.
			if len(args) == 0 {
				return nil
			}
			if cmd.Flags().Changed("source") {
				return errors.New("--source is for a check with no arguments")
			}
			if err := cobra.RangeArgs(3, 4)(cmd, args); err != nil || args[2] != "" {
				return err
			}
			return errors.New("the LEDGER argument is empty")
		},
	}
	planned := cmd.Flags().String("spend", "", "a planned spend, in USDC")
	source := cmd.Flags().String("source", "", "a source to check as well as the wallet")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("spend") {
			planned = nil
		}
		releaseNotes := a.HoldNotes()
		defer releaseNotes()
		if err := a.Load(); err != nil {
			return printCheck(a, guard.Failed(err), false)
		}
		if len(args) > 0 {
			v, stillStopped := checkNamed(cmd.Context(), a, args, planned)
			v.Remedy = describe.OnBooks(v.Remedy, args[0], args[2])
			return printCheck(a, v, stillStopped)
		}
		p, err := money.Open(cmd.Context(), a.Values)
		if err != nil {
			return printCheck(a, failed(err), false)
		}
		defer p.Close()
		if errors.Is(p.Broken.Wallet, wakepurse.ErrNoWallet) {
			return app.Usagef("there is nothing to check: %w", p.Broken.Wallet)
		}
		v, stillStopped := check(cmd.Context(), p, *source, planned)
		if stillStopped { // only the Node scripts' form forgives a switch that a halt turned on
			v = p.Check(cmd.Context(), guard.Payment{Source: *source})
		}
		return printCheck(a, v, false)
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		// A negative reserve looks like a flag, and must halt like any other bad one.
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && strings.ContainsAny(unknown.GetSpecifiedName()[:1], ".0123456789I") {
			return printCheck(a, guard.Failed(fmt.Errorf("the reserve is negative (got -%s)", unknown.GetSpecifiedShortnames())), false)
		}
		return cmd.Root().FlagErrorFunc()(cmd, err)
	})
	return cmd
}

// checkNamed is the check of the books that the arguments name.
func checkNamed(ctx context.Context, a *app.App, args []string, planned *string) (v guard.Verdict, stillStopped bool) {
	wallet, source := args[0], args[1]
	values := onLedger(a, args[2:3])
	if reserve := strings.TrimSpace(strings.Join(args[3:], "")); reserve != "" && ledger.WalletKey(wallet) != "" {
		if _, err := money.ParseAmount("the reserve", reserve); err != nil {
			return guard.Failed(err), false
		}
		values = values.With(settings.Reserve, reserve)
	}
	p, err := money.OpenFor(ctx, values, wallet)
	if err != nil {
		return failed(err), false
	}
	defer p.Close()
	return check(ctx, p, source, planned)
}

// check halts, and never fails, on arguments or settings that cannot be read.
func check(ctx context.Context, p *money.Purse, source string, planned *string) (v guard.Verdict, stillStopped bool) {
	if planned == nil {
		return p.Solvent(ctx, source)
	}
	amount, err := money.ParseAmount("--spend", *planned)
	if err != nil {
		return guard.Failed(err), false
	}
	return p.Check(ctx, guard.Payment{Source: source, Amount: amount}), false
}

// failed is the verdict in err, or else that of being unable to decide.
func failed(err error) guard.Verdict {
	if refusal, ok := errors.AsType[*spend.RefusedError](err); ok {
		return refusal.Verdict
	}
	return guard.Failed(err)
}

// printCheck keeps the first line as the Node guard prints it.
func printCheck(a *app.App, v guard.Verdict, stillStopped bool) error {
	scopes := fmt.Sprintf("bySkill=%s byAgent=%s", scopeText(v.Source), scopeText(v.Wallet))
	switch {
	case v.Allowed:
		a.Warnf("OK: %s\n", scopes)
	case v.Reason == guard.Undecided:
		a.Warnf("HALT: %s: %s\n", v.Reason, safetext.Line(v.Detail))
	default:
		a.Warnf("HALT: %s %s\n%s\nhint: %s\n", v.Reason, scopes, safetext.Line(v.Detail), safetext.Line(cmp.Or(v.Remedy, "`wakepurse doctor` checks the set-up")))
	}
	if stillStopped {
		a.Warnf("note: the kill switch is still on after an earlier HALT, so wakes and payments wait for `wakepurse guard resume`\n")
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
