package moneycmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/stores"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

func spendCommand(a *app.App, others []stores.Spender) *cobra.Command {
	cmd := &cobra.Command{Use: "spend", Short: "Holds: money that is set aside, on its way or gone"}
	list := &cobra.Command{Use: "list", Short: "List holds and their states", Args: cobra.NoArgs}
	onlyOpen := list.Flags().Bool("open", false, "only those whose money may yet leave")
	reserveCmd := &cobra.Command{Use: "reserve KEY USDC", Args: cobra.ExactArgs(2),
		Short: "Set money aside for a paid call of your own; make the call only on exit 0"}
	var request spend.Request
	reserveCmd.Flags().StringVar(&request.Source, "source", "", "the source that the call serves (default: the wallet alone)")
	reserveCmd.Flags().StringVar(&request.Payee, "payee", "", "who is paid")
	reserveCmd.Flags().StringVar(&request.Task, "task", "", "free text for the ledger line")

	cmd.AddCommand(
		holdsCommand(a, list, func(ctx context.Context, p *purse, _ []string) ([]spend.Hold, error) {
			return p.holds(ctx, others, !*onlyOpen)
		}),
		holdsCommand(a, &cobra.Command{Use: "resume", Short: "Settle open transfers on chain evidence, and send what is unsent", Args: cobra.NoArgs},
			func(ctx context.Context, p *purse, _ []string) ([]spend.Hold, error) { return p.resume(ctx, others) }),
		holdsCommand(a, reserveCmd, func(ctx context.Context, p *purse, args []string) (_ []spend.Hold, err error) {
			if request.Amount, err = parseAmount("the amount", args[1]); err != nil {
				return nil, err
			}
			request.Key = args[0]
			return p.reserve(ctx, request)
		}),
		holdsCommand(a, &cobra.Command{Use: "settle KEY USDC", Short: "Close a call's hold, and book its real cost", Args: cobra.ExactArgs(2)},
			func(ctx context.Context, p *purse, args []string) ([]spend.Hold, error) {
				cost, err := parseAmount("the cost", args[1])
				if err != nil {
					return nil, err
				}
				return p.closeHold(ctx, nil, args[0], func(e *spend.Engine) (spend.Hold, error) { return e.Settle(ctx, args[0], cost) })
			}),
		holdsCommand(a, &cobra.Command{Use: "release KEY", Short: "Give up a hold that has no live transaction", Args: cobra.ExactArgs(1)},
			func(ctx context.Context, p *purse, args []string) ([]spend.Hold, error) {
				return p.closeHold(ctx, others, args[0], func(e *spend.Engine) (spend.Hold, error) { return e.Release(ctx, args[0]) })
			}),
	)
	return cmd
}

type holdsResult struct {
	Holds []spend.Hold `json:"holds"`
	Error string       `json:"error,omitempty"`
}

// shown leaves out the signed bytes, which let anyone send the transaction.
func shown(holds []spend.Hold, err error) holdsResult {
	result := holdsResult{Holds: slices.Clone(holds)}
	for i := range result.Holds {
		h := &result.Holds[i]
		h.Data, h.Attempts = nil, slices.Clone(h.Attempts)
		for j := range h.Attempts {
			h.Attempts[j].Raw = nil
		}
	}
	if err != nil {
		result.Error = err.Error()
	}
	return result
}

func holdsCommand(a *app.App, cmd *cobra.Command, do func(context.Context, *purse, []string) ([]spend.Hold, error)) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withPurse(cmd.Context(), a, "", func(p *purse) error {
			holds, err := do(cmd.Context(), p, args)
			for _, h := range holds {
				a.Printf("%s\n", describeHold(h))
			}
			if len(holds) == 0 && err == nil {
				a.Printf("No holds to show.\n")
			}
			return cmp.Or(app.Emit(a, shown(holds, err)), err)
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
	if h.Tx != "" {
		parts = append(parts, "tx="+h.Tx, "fee="+h.Fee.String())
	} else if h.State == spend.Signed {
		parts = append(parts, "tx="+h.Attempts[len(h.Attempts)-1].ID)
	}
	if h.Note != "" {
		parts = append(parts, "("+h.Note+")")
	}
	return safetext.Line(strings.Join(parts, "  "))
}

// engines opens every configured account, the agent's USDC first. One that
// cannot be opened is in the error, and does not keep the others out.
func (p *purse) engines(ctx context.Context, others []stores.Spender) (engines []*spend.Engine, failures error) {
	add := func(e *spend.Engine, err error) {
		if failures = errors.Join(failures, err); e != nil && err == nil {
			engines = append(engines, e)
		}
	}
	if p.configured() {
		add(p.sender(ctx, false))
	}
	for _, open := range others {
		add(open(ctx, p.App, p.Set))
	}
	return engines, failures
}

// holds lists those of the ledger's journal, and of any account that has
// another: all of them, or only the open ones.
func (p *purse) holds(ctx context.Context, others []stores.Spender, all bool) (holds []spend.Hold, err error) {
	journal, err := p.Journal(ctx, false)
	if err != nil {
		return nil, err
	}
	listed := map[chain.Account]bool{}
	collect := func(store spend.Store, only *chain.Account) error {
		for h, err := range store.Holds(ctx, all) {
			if err != nil {
				return err
			}
			if (all || h.Open()) && (only == nil && !listed[h.Account] || only != nil && h.Account == *only) {
				holds = append(holds, h)
			}
		}
		return nil
	}
	for _, open := range others {
		e, openErr := open(ctx, p.App, p.Set)
		if err = errors.Join(err, openErr); e != nil && openErr == nil {
			listed[e.Account], err = true, errors.Join(err, collect(e.Store, &e.Account))
		}
	}
	err = errors.Join(err, collect(journal, nil))
	slices.SortStableFunc(holds, func(a, b spend.Hold) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return holds, err
}

// resume resolves the open transfers of every account that has any.
func (p *purse) resume(ctx context.Context, others []stores.Spender) (holds []spend.Hold, failures error) {
	engines, failures := p.engines(ctx, others)
	resumed := map[chain.Account]bool{}
	for _, e := range engines {
		resumed[e.Account] = true
		v, err := e.Store.Read(ctx, spend.Query{Account: e.Account, Unfinished: true})
		var moved []spend.Hold
		if err == nil && len(v.Holds) > 0 {
			moved, err = e.Resume(ctx)
		}
		holds, failures = append(holds, moved...), errors.Join(failures, err)
	}
	if failures != nil {
		return holds, failures
	}
	open, err := p.holds(ctx, nil, false)
	for _, h := range open {
		if !resumed[h.Account] && h.Kind == spend.Transfer {
			holds, err = append(holds, h), fmt.Errorf("wallet %s on %s has open transfers, and is not the one that is configured", h.Wallet, h.Chain)
		}
	}
	return holds, err
}

func (p *purse) reserve(ctx context.Context, request spend.Request) ([]spend.Hold, error) {
	wallet, err := p.wallet()
	if err != nil {
		return nil, err
	}
	e, err := p.engine(ctx, wallet, true)
	if err == nil {
		err = p.payerOn(e).Adopt(ctx)
	}
	if err != nil {
		return nil, err
	}
	hold, fresh, err := e.Reserve(ctx, request)
	if err != nil {
		return nil, err
	}
	if !fresh {
		err = fmt.Errorf("%s was reserved before and is %s: do not make the call again", request.Key, hold.State)
	}
	return []spend.Hold{hold}, err
}

// closeHold runs end on the engine that has the key.
func (p *purse) closeHold(ctx context.Context, others []stores.Spender, key string, end func(*spend.Engine) (spend.Hold, error)) ([]spend.Hold, error) {
	engines, failures := p.engines(ctx, others)
	for _, e := range engines {
		if found, err := e.Holds(ctx, key); err != nil {
			return nil, err
		} else if len(found) == 0 {
			continue
		}
		hold, err := end(e)
		if err != nil {
			return nil, err
		}
		return []spend.Hold{hold}, nil
	}
	if _, noWallet := p.wallet(); engines == nil {
		failures = cmp.Or(failures, noWallet)
	}
	return nil, cmp.Or(failures, fmt.Errorf("%s: %w", key, spend.ErrNoHold))
}
