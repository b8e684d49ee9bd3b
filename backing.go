package wakepurse

import (
	"context"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
)

// Backing is a rough comparison of the books with the wallet, which needs no reconciling.
type Backing struct {
	Balance decimal.Decimal `json:"balance_usdc"`
	// Least is what the wallet must hold: its verified income, less all costs,
	// payouts, withdrawals and open holds. Capital is left out, since it may be the
	// owner's word alone.
	Least decimal.Decimal `json:"least_usdc"`
}

// Short is what the wallet lacks, or zero.
func (b Backing) Short() decimal.Decimal { return decimal.Max(b.Least.Sub(b.Balance), decimal.Zero) }

// Backing reads the whole ledger, and stores nothing.
func (p *Purse) Backing(ctx context.Context) (b Backing, _ error) {
	e, err := p.askingEngine(ctx)
	if err != nil {
		return b, err
	}
	reader, err := p.reader()
	if err != nil {
		return b, err
	}
	// Income is read before the balance, and all that leaves after it, so that
	// nothing which happens meanwhile passes for a shortfall.
	income, last, err := p.addLines(ctx, ledger.Line{}, true)
	if err != nil {
		return b, err
	}
	balance, err := reader.Balance(ctx, p.Wallet(), 0)
	if err != nil {
		return b, err
	}
	v, err := e.Store.Read(ctx, spend.Query{Account: p.account, Standing: true, Unbooked: true, Unfinished: true})
	if err != nil {
		return b, err
	}
	lateCosts, _, err := p.addLines(ctx, last, false)
	b = Backing{Balance: balance.USDC(), Least: income.Add(lateCosts).Sub(v.Standing.Paid)}
	for _, h := range v.Holds {
		if h.Kind != spend.Missing {
			b.Least = b.Least.Sub(h.Usage().Held)
		}
	}
	return b, err
}

// addLines is minus all that the wallet's lines after one took out, plus their
// verified income if that is asked for.
func (p *Purse) addLines(ctx context.Context, after ledger.Line, withIncome bool) (sum decimal.Decimal, last ledger.Line, _ error) {
	for line, err := range ledgerline.After(ctx, p.parts.Ledger, ledgerline.PlaceOf(after)) {
		if err != nil {
			return sum, last, err
		}
		last = line
		e := line.Entry
		if line.Fault != nil || ledger.WalletKey(e.Wallet) != p.Wallet() {
			continue
		}
		_, hasTx := ledger.TxHash(e.Tx)
		verified := hasTx && e.Status == ledger.StatusSuccess && inflow.OnBase(e) || e.Moved.IsPositive()
		switch {
		case e.Capital:
			sum = sum.Add(decimal.Min(e.Net, decimal.Zero))
		case verified && withIncome, e.Earn.IsNegative():
			sum = sum.Add(e.Net)
		default:
			sum = sum.Sub(decimal.Max(e.Cost, decimal.Zero))
		}
	}
	return sum, last, nil
}
