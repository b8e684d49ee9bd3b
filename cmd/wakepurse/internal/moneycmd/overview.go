package moneycmd

import (
	"context"
	"errors"
	"iter"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/stores"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// Overview is the state of the money, for the report.
type Overview struct {
	// Wallet is the agent's. With none set, the report covers every wallet.
	Wallet    string          `json:"wallet"`
	Guard     guard.Verdict   `json:"guard"`
	Budgets   []Budget        `json:"budgets"`
	OpenHolds []spend.Hold    `json:"open_holds"`
	Payouts   []payout.Report `json:"payouts"`
}

// Budget is one account against its limits.
type Budget struct {
	chain.Account
	Window    string              `json:"window"`
	InWindow  decimal.Decimal     `json:"in_window"`
	Cap       decimal.NullDecimal `json:"cap"`
	Held      decimal.Decimal     `json:"held"`
	Paid      decimal.Decimal     `json:"paid"`
	Spendable decimal.NullDecimal `json:"spendable"` // null for an asset that the ledger does not count
}

// Lines is the ledger, with each open fault on its line and no other.
type Lines = iter.Seq2[ledger.Line, error]

// Survey shows the books to use. It calls no chain. Whatever could be read is
// in the Overview, and trouble says what could not.
func Survey(ctx context.Context, a *app.App, others []stores.Spender, use func(o Overview, lines Lines, trouble error) error) error {
	return withPurse(ctx, a, "", func(p *purse) error {
		var o Overview
		var errs [3]error
		o.Wallet, o.Guard = p.verdict(ctx)
		o.Budgets, errs[0] = p.budgets(ctx, others)
		o.OpenHolds, errs[1] = p.holds(ctx, others, false)
		o.OpenHolds = shown(o.OpenHolds, nil).Holds
		o.Payouts, errs[2] = p.payouts(ctx)
		return use(o, p.lines(ctx), errors.Join(errs[:]...))
	})
}

func (p *purse) budgets(ctx context.Context, others []stores.Spender) (budgets []Budget, failures error) {
	engines, failures := p.engines(ctx, others)
	for _, e := range engines {
		s, err := e.Standing(ctx, "")
		if failures = errors.Join(failures, err); err != nil {
			continue
		}
		b := Budget{Account: e.Account, Window: e.Policy.Window.String(), InWindow: s.InWindow, Cap: e.Policy.WindowCap, Held: s.Held, Paid: s.Paid}
		if !e.Policy.Unbooked && s.Books.Unparseable == nil && s.Books.Wallet.Fault == nil {
			b.Spendable = decimal.NewNullDecimal(e.Policy.Spendable(s))
		}
		budgets = append(budgets, b)
	}
	return budgets, failures
}

func (p *purse) lines(ctx context.Context) Lines {
	return func(yield func(ledger.Line, error) bool) {
		faults, err := p.Ledger.Faults(ctx)
		if err != nil {
			yield(ledger.Line{}, err)
			return
		}
		for line, err := range p.Ledger.Lines(ctx) {
			if len(faults) > 0 && faults[0].Line == line.Number {
				line.Fault, faults = &faults[0], faults[1:]
			} else if line.Fault != nil {
				continue // a later line stands in for it
			}
			if !yield(line, err) {
				return
			}
		}
	}
}
