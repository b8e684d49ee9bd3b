package moneycmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger"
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
		payoutCommand(a, pay, func(ctx context.Context, p *purse) ([]payout.Report, error) {
			payer, err := p.payer(ctx, true)
			if err != nil {
				return nil, err
			}
			reports, err := payer.Pay(ctx, *wake)
			p.notifyStuck(ctx, reports)
			for _, r := range reports {
				if err == nil && r.Outcome == payout.Skipped && r.Detail != "" {
					err = fmt.Errorf("wake %s is not paid: %s", r.Wake, r.Detail)
				}
			}
			return reports, err
		}),
		payoutCommand(a, &cobra.Command{Use: "resume", Short: "Finish interrupted payouts"},
			func(ctx context.Context, p *purse) ([]payout.Report, error) { return p.share(ctx, ledger.Entry{}) }),
		payoutCommand(a, &cobra.Command{Use: "status", Short: "List payouts"},
			func(ctx context.Context, p *purse) ([]payout.Report, error) { return p.payouts(ctx) }),
	)
	return cmd
}

func payoutCommand(a *app.App, cmd *cobra.Command, do func(context.Context, *purse) ([]payout.Report, error)) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withPurse(cmd.Context(), a, "", func(p *purse) error {
			reports, err := do(cmd.Context(), p)
			if reports == nil && err != nil {
				return err
			}
			for _, line := range describePayouts(reports) {
				a.Printf("%s\n", line)
			}
			if reports == nil {
				a.Printf("No payouts to show.\n")
			}
			result := struct {
				Payouts []payout.Report `json:"payouts"`
				Error   string          `json:"error,omitempty"`
			}{Payouts: reports}
			if err != nil {
				result.Error = err.Error()
			}
			return cmp.Or(app.Emit(a, result), err)
		})
	}
	return cmd
}

// payouts is the status of the agent's payouts, or with no wallet set, of all
// in the UBI ledger.
func (p *purse) payouts(ctx context.Context) ([]payout.Report, error) {
	wallet, err := p.wallet()
	if err != nil && p.configured() {
		return nil, err
	}
	e, err := p.engine(ctx, wallet, false)
	if err != nil {
		return nil, err
	}
	return p.payerOn(e).Status(ctx)
}

// share pays all UBI that is owed. booked is what this wake earned, if anything.
func (p *purse) share(ctx context.Context, booked ledger.Entry) ([]payout.Report, error) {
	payer, err := p.payer(ctx, false) // whatever is owed has claimed the journal
	if err != nil {
		return nil, err
	}
	reports, err := payer.Share(ctx, booked)
	p.notifyStuck(ctx, reports)
	return reports, err
}

// describePayouts starts each payout with the word that the existing script prints.
func describePayouts(reports []payout.Report) (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, safetext.Line(fmt.Sprintf(format, args...))) }
	for _, r := range reports {
		paid, total, count := decimal.Zero, decimal.Zero, 0
		for _, t := range r.Transfers {
			if total = total.Add(t.Amount); t.State == spend.Settled {
				paid, count = paid.Add(t.Amount), count+1
			}
		}
		switch r.Outcome {
		case payout.Done:
			say("UBI_SENT wake=%s done: %s USDC to %d wallets", r.Wake, paid, count)
		case payout.Dry:
			say("UBI_NOOP wake=%s dry: a pool of %s USDC for %d wallets; nothing was sent", r.Wake, r.Pool, r.Recipients)
		case payout.Skipped:
			say("UBI_NOOP wake=%s skipped: %s", r.Wake, r.Reason)
		default:
			say("UBI_NOOP wake=%s unfinished: %s of %s USDC paid; `wakepurse ubi resume` goes on", r.Wake, paid, total)
			for _, t := range r.Transfers {
				if t.State != spend.Settled {
					say("  %s USDC to %s is %s %s", t.Amount, t.To, cmp.Or(t.State, "not reserved"), t.Note)
				}
			}
		}
		for _, note := range append(r.Notes, r.Detail) {
			if note != "" {
				say("  %s", note)
			}
		}
	}
	return lines
}
