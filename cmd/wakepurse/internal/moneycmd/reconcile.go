package moneycmd

import (
	"cmp"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/ledger"
)

type reconciled struct {
	reconcile.Report
	Line  *ledger.Entry `json:"line,omitzero"` // that an explanation booked
	Error string        `json:"error,omitempty"`
}

func reconcileCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "reconcile", Short: "Compare the books with the chain, and book the sales and deposits that it finds", Args: cobra.NoArgs,
		Long: "Compare the books with the chain, and book the sales and deposits that it finds.\n\n" +
			"The first run notes the block and the balance. From then on each wake continues it.\n" +
			"The exit status is 1 while anything is unexplained.",
		Example: "  wakepurse reconcile",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
				report, err := p.Reconcile(cmd.Context())
				err = printReconciled(a, reconciled{Report: report}, err)
				if err == nil && len(report.Unexplained) > 0 {
					return app.ErrReported
				}
				return err
			})
		},
	}
	cmd.AddCommand(explainCommand(a))
	return cmd
}

func explainCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "explain ID|TX --as MEANING", Short: "Say what unexplained money was", Args: cobra.ExactArgs(1),
		Long: `Say what unexplained money was. ID is as "wakepurse reconcile" lists it. MEANING is one of:

  income      it came in, and was earned
  capital     it came in, and is the owner's
  cost        it left, and was spent
  withdrawal  it left, and the owner took it
  recorded    a line counts it already, and names no transaction
  taken-back  a reorg removed it for good`,
		Example: "  wakepurse reconcile explain opening --as capital\n  wakepurse reconcile explain out-5c9e41d07a33 --as withdrawal",
	}
	var e reconcile.Explanation
	flags := cmd.Flags()
	meaning := flags.String("as", "", "what it was")
	amount := flags.String("amount", "", "refuse unless it is this much, in `USDC`; a sum can change after it was shown")
	flags.StringVar(&e.Source, "source", "", "the source that it counts for (default: the wallet alone)")
	flags.StringVar(&e.Task, "task", "", "free text for the ledger line")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e.Of = args[0]
		e.As = reconcile.Meaning(strings.ToLower(*meaning))
		if e.As == "" {
			return app.Usagef("say what it was with --as")
		}
		if flags.Changed("amount") {
			expected, err := money.ParseAmount("--amount", *amount)
			if err != nil {
				return app.Usagef("%w", err)
			}
			e.Amount = decimal.NewNullDecimal(expected)
		}
		return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
			line, report, err := p.Explain(cmd.Context(), e)
			result := reconciled{Report: report}
			if line.Wallet != "" {
				result.Line = &line
				a.Printf("Explained as %s: the books' net changes by %s USDC.\n", e.As, line.Net)
			}
			return printReconciled(a, result, err)
		})
	}
	return cmd
}

func printReconciled(a *app.App, r reconciled, err error) error {
	if r.Time.IsZero() { // it did not come as far as a comparison
		return err
	}
	for _, line := range describe.Reconciled(r.Report) {
		a.Printf("%s\n", line)
	}
	for _, u := range r.Unexplained {
		a.Printf("  %s\n", describe.Unexplained(u))
	}
	if missing := r.Missing(); missing.IsPositive() {
		a.Printf("%s USDC is off what may be spent until it is explained. If it was not the owner who moved it, the key may be stolen.\n", missing)
	}
	if len(r.Unexplained) > 0 {
		first := r.Unexplained[0]
		when, command := describe.HowToExplain(first)
		a.Printf("Say what each was, starting with %s. %s\n  %s\n", first.ID, when, command)
	}
	if !r.Started && r.OpeningUnbooked.IsPositive() {
		a.Printf("%s\n", describe.OpeningOffer(r.Report))
	}
	r.Error = app.Explain(err)
	return cmp.Or(app.Emit(a, r), err)
}
