package moneycmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

func spendCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "spend", Short: "Holds: money that is set aside, on its way or gone"}
	reserveCmd := &cobra.Command{Use: "reserve KEY USDC", Args: cobra.ExactArgs(2),
		Short:   "Set money aside for a paid call of your own; make the call only on exit 0",
		Example: "  wakepurse spend reserve summary/17 0.05"}
	var request spend.Request
	reserveCmd.Flags().StringVar(&request.Source, "source", "", "the source that the call serves (default: the wallet alone)")
	reserveCmd.Flags().StringVar(&request.Payee, "payee", "", "who is paid")
	reserveCmd.Flags().StringVar(&request.Task, "task", "", "free text for the ledger line")

	cmd.AddCommand(
		listCommand(a),
		holdsCommand(a, &cobra.Command{Use: "resume", Short: "Settle open transfers and purchases on chain evidence, and send what is unsent", Args: cobra.NoArgs,
			Example: "  wakepurse spend resume"},
			func(ctx context.Context, p *money.Purse, _ []string) ([]spend.Hold, error) {
				return p.FinishTransfers(ctx)
			}),
		holdsCommand(a, reserveCmd, func(ctx context.Context, p *money.Purse, args []string) ([]spend.Hold, error) {
			amount, err := money.ParseAmount("the amount", args[1])
			if err != nil {
				return nil, err
			}
			request.Key, request.Amount = args[0], amount
			return one(p.Reserve(ctx, request))
		}),
		holdsCommand(a, &cobra.Command{Use: "settle KEY USDC", Short: "Close a call's hold, and book its real cost", Args: cobra.ExactArgs(2),
			Example: "  wakepurse spend settle summary/17 0.031"},
			func(ctx context.Context, p *money.Purse, args []string) ([]spend.Hold, error) {
				cost, err := money.ParseAmount("the cost", args[1])
				if err != nil {
					return nil, err
				}
				return one(p.Settle(ctx, args[0], cost))
			}),
		holdsCommand(a, &cobra.Command{Use: "release KEY", Short: "Give up a hold that has no live transaction", Args: cobra.ExactArgs(1),
			Example: "  wakepurse spend release summary/17"},
			func(ctx context.Context, p *money.Purse, args []string) ([]spend.Hold, error) {
				return one(p.Release(ctx, args[0]))
			}),
	)
	return cmd
}

// listCommand prints each hold as it is read, since there may be millions.
func listCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List holds and their states", Args: cobra.NoArgs, Example: "  wakepurse spend list --open"}
	onlyOpen := cmd.Flags().Bool("open", false, "only those whose money may yet leave")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
			return app.PrintEach(a, "holds", p.EachHold(cmd.Context(), *onlyOpen), describeHold, "No holds to show.")
		})
	}
	return cmd
}

// one lists hold, unless the call that gave it found none.
func one(hold spend.Hold, err error) ([]spend.Hold, error) {
	if hold.Key == "" {
		return nil, err
	}
	return []spend.Hold{hold}, err
}

func holdsCommand(a *app.App, cmd *cobra.Command, do func(context.Context, *money.Purse, []string) ([]spend.Hold, error)) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
			holds, err := do(cmd.Context(), p, args)
			for _, h := range holds {
				a.Printf("%s\n", describeHold(h))
			}
			if len(holds) == 0 && err == nil {
				a.Printf("No holds to show.\n")
			}
			return cmp.Or(app.Emit(a, struct {
				Holds []spend.Hold `json:"holds"`
				Error string       `json:"error,omitempty"`
			}{holds, app.Explain(err)}), err)
		})
	}
	return cmd
}

func describeHold(h spend.Hold) string {
	amount := h.Amount
	if h.State == spend.Settled {
		amount = h.Cost
	}
	parts := []string{h.CreatedAt.Format(time.RFC3339), fmt.Sprintf("%-8s", h.State), amount.String() + " " + h.Asset, "key=" + h.Key}
	if h.Payee != "" {
		parts = append(parts, "to="+h.Payee)
	}
	switch {
	case h.AmountUnknown:
		parts = append(parts, "found on chain, amount unknown")
	case h.FoundOnChain:
		parts = append(parts, "tx="+h.Tx, "found on chain")
	case h.Kind == spend.Missing:
		parts = append(parts, "for "+h.Task)
	case h.Kind == spend.Purchase:
		parts = append(parts, purchaseParts(h)...)
	case h.Tx != "":
		parts = append(parts, "tx="+h.Tx, "fee="+h.Fee.String())
	case h.State == spend.Signed && h.Attempts[len(h.Attempts)-1].ID != "":
		parts = append(parts, "tx="+h.Attempts[len(h.Attempts)-1].ID)
	}
	if h.Note != "" {
		parts = append(parts, "("+h.Note+")")
	}
	return safetext.Line(strings.Join(parts, "  "))
}

func purchaseParts(h spend.Hold) []string {
	parts := []string{"for " + h.Task}
	switch {
	case h.Open():
		return append(parts, "until "+h.LiveUntil().UTC().Format(time.RFC3339))
	case h.Tx != "":
		return append(parts, "tx="+h.Tx)
	}
	return parts
}
