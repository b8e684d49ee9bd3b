package wakepurse

import (
	"context"
	"errors"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// Status is the state of the money.
type Status struct {
	// Wallet is the agent's. With none, the rest covers every wallet.
	Wallet string `json:"wallet"`
	// Guard says whether the agent runs, and if not, why.
	Guard guard.Verdict `json:"guard"`
	// Budgets has the wallet's USDC first, and then any other account.
	Budgets   []Budget        `json:"budgets"`
	OpenHolds []spend.Hold    `json:"open_holds"`
	Payouts   []payout.Report `json:"payouts"`
}

// PaidUBI is all the UBI that has arrived, and the number of payouts that paid any.
func (s Status) PaidUBI() (total decimal.Decimal, payouts int) {
	for _, r := range s.Payouts {
		if paid := r.Paid(); paid.IsPositive() {
			total = total.Add(paid)
			payouts++
		}
	}
	return total, payouts
}

// Budget is one account against its limits, in whole units of its asset.
type Budget struct {
	chain.Account
	Window   string              `json:"window"`
	InWindow decimal.Decimal     `json:"in_window"` // what counts against Cap
	Cap      decimal.NullDecimal `json:"cap"`
	Held     decimal.Decimal     `json:"held"`
	Paid     decimal.Decimal     `json:"paid"`
	// Spendable is the net, less Paid, Held and the reserve. Cap may allow less.
	// It is not Valid for an asset that the ledger does not count, or while a
	// line waits for a repair.
	Spendable decimal.NullDecimal `json:"spendable"`
	// Loss is what counts against MaxLoss. Neither is Valid without that limit.
	Loss    decimal.NullDecimal `json:"loss,omitzero"`
	MaxLoss decimal.NullDecimal `json:"max_loss,omitzero"`
}

// Status calls no chain and spends nothing. Whatever could be read is in the result, and the error
// says what could not.
func (p *Purse) Status(ctx context.Context) (Status, error) {
	if err := p.needBooks(); err != nil {
		return Status{Guard: verdictOf(err)}, err
	}
	budgets, budgetsErr := p.budgets(ctx)
	holds, holdsErr := p.Holds(ctx, true)
	payouts, payoutsErr := p.Payouts(ctx)
	status := Status{Wallet: p.Wallet(), Guard: p.mayWake(ctx), Budgets: budgets, OpenHolds: holds, Payouts: payouts}
	return status, errors.Join(budgetsErr, holdsErr, payoutsErr)
}

func (p *Purse) budgets(ctx context.Context) (budgets []Budget, _ error) {
	engines, failures := p.allEngines(ctx, func() (*spend.Engine, error) { return p.askingEngine(ctx) })
	for _, e := range engines {
		s, err := e.Standing(ctx, "")
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		b := Budget{Account: e.Account, Window: e.Policy.Window.String(), InWindow: s.InWindow, Cap: e.Policy.WindowCap, Held: s.Held, Paid: s.Paid}
		b.Loss = s.Loss
		b.MaxLoss = e.Policy.MaxLoss
		if !e.Policy.Unbooked && s.Books.Unparseable == nil && s.Books.Wallet.Fault == nil {
			b.Spendable = decimal.NewNullDecimal(e.Policy.Spendable(s))
		}
		budgets = append(budgets, b)
	}
	return budgets, failures
}
