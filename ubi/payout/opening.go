package payout

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
)

// past is the ledger as it is when a mark is made. Its amounts are not negative.
type past struct {
	end    ledgerline.Place
	digest uint32 // as in a tally
	block  uint64 // the highest of any verified income
	costs  decimal.Decimal
	// old is the income that a release which wrote no moved_usdc booked. It is not for
	// profit to share.
	old      decimal.Decimal
	verified decimal.Decimal // all other income
	// corrections is the costs that were taken back on someone's word.
	corrections decimal.Decimal
}

// opening is the first mark. Old income makes up for old costs, and the rest of it is
// below the mark. The costs and the verified income are left for the first count.
func (h past) opening(wallet string) mark {
	covered := decimal.Min(h.old, h.costs)
	start := tally{Books: debt.BooksID(wallet), Profit: ubi.Profit{Total: h.old, Mark: h.old.Sub(covered)}, OldCosts: h.costs.Sub(covered)}
	return mark{HistoryEnd: h.end.Line, Shared: start, Ahead: start}
}

// readLedger reads the whole ledger. With no Reader, old income that only the chain
// could vouch for is left out.
func (p *Payer) readLedger(ctx context.Context) (h past, err error) {
	counted := map[string]bool{} // since another tool may book one income twice
	h.end, err = p.eachLineAfter(ctx, ledgerline.Place{}, isEarning, func(line ledger.Line, shared pastSharing) error {
		e := line.Entry
		profit := profitOf(e)
		h.digest += digestOf(e)
		gain := decimal.Max(profit, decimal.Zero)
		h.costs = h.costs.Add(gain.Sub(profit))
		h.corrections = h.corrections.Add(decimal.Max(e.Cost.Neg(), decimal.Zero))
		switch {
		case isVerified(e):
			h.verified = h.verified.Add(gain)
			h.block = max(h.block, e.Block)
		case isEarning(e) && !counted[e.ID()]:
			counted[e.ID()] = true
			earned, err := p.oldEarning(ctx, e, shared)
			h.old = h.old.Add(earned)
			return err
		}
		return nil
	})
	return h, err
}

// oldEarning is what a line with no moved_usdc earned. Such a line looks the same
// whether it was verified or only recorded, so the other books or the chain must vouch for it.
func (p *Payer) oldEarning(ctx context.Context, e ledger.Entry, shared pastSharing) (decimal.Decimal, error) {
	tx, hasTx := ledger.TxHash(e.Tx)
	switch {
	case !hasTx:
		return decimal.Zero, nil
	case shared.seen:
		return e.Earn, nil
	case p.Reader == nil || e.Status != ledger.StatusSuccess || !inflow.OnBase(e):
		return decimal.Zero, nil
	}
	receipt, err := p.Reader.Receipt(ctx, tx)
	if err != nil && !errors.Is(err, chain.ErrPending) {
		return decimal.Zero, fmt.Errorf("the earlier income %s is not verified: %w", tx, err)
	}
	return decimal.Min(e.Earn, inflow.Brought(receipt, p.wallet(), e)), nil
}

// checkWhole fails while one of the books is behind the others. A mark that was made
// then would keep the gap for good.
func (p *Payer) checkWhole(ctx context.Context) error {
	v, err := p.Engine.Store.Read(ctx, spend.Query{Account: p.Engine.Account, Standing: true})
	return cmp.Or(err, v.StandingErr)
}
