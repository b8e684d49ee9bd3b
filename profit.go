package wakepurse

import (
	"context"
	"errors"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/ctxlock"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
)

// runningProfit is the wallet's profit up to a line of the ledger.
type runningProfit struct {
	mu   ctxlock.Mutex
	last ledger.Line
	sum  decimal.Decimal
}

// profitSoFar is the profit of Totals. It reads only the lines that are new since the last call.
func (p *Purse) profitSoFar(ctx context.Context) (decimal.Decimal, error) {
	r := &p.profit
	if err := r.mu.Lock(ctx); err != nil {
		return decimal.Zero, err
	}
	defer r.mu.Unlock()
	err := p.addNewProfit(ctx, r)
	if errors.Is(err, ledgerline.ErrRewritten) {
		r.last = ledger.Line{}
		r.sum = decimal.Zero
		err = p.addNewProfit(ctx, r)
	}
	return r.sum, err
}

func (p *Purse) addNewProfit(ctx context.Context, r *runningProfit) error {
	for line, err := range ledgerline.After(ctx, p.parts.Ledger, ledgerline.PlaceOf(r.last)) {
		if err != nil {
			return err
		}
		r.last = line
		if line.Fault == nil && p.covers(line) {
			r.sum = r.sum.Add(amountsOf(line.Entry).Profit())
		}
	}
	return nil
}
