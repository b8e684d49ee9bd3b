package payout

import (
	"context"
	"fmt"

	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
)

// Pay shares the income of a wake because someone asks, whoever booked it, and
// even if it was dry or skipped before. What was paid is not paid again, and
// neither is income that UBI on profit has counted.
func (p *Payer) Pay(ctx context.Context, wake string) (reports []Report, failures error) {
	incomes, err := p.incomesOf(ctx, wake)
	if err != nil {
		return nil, err
	}
	if incomes == nil {
		return []Report{{Wake: wake, Outcome: Skipped, Reason: notProfitable}}, nil
	}
	bookings, err := p.bookingsOf(ctx, incomes...)
	if err != nil {
		return nil, err
	}
	w := p.begin()
	jobs := make([]job, len(incomes))
	for i, e := range incomes {
		tx, _ := p.funding(e)
		r, err := p.load(ctx, tx)
		if err != nil {
			jobs[i].err = err
			continue
		}
		r.Terms = nil // a payout that is asked for is made on today's terms
		jobs[i] = w.start(ctx, r, bookings[tx].sum, bookings[tx].wakes, true)
	}
	return w.carryOut(ctx, jobs...)
}

// isForProfit reports whether e is left to UBI on profit: that is the rule now, or a
// payout on profit came after e's block. What the income rule has begun, it finishes.
func (p *Payer) isForProfit(ctx context.Context, r record, e ledger.Entry) (onProfit bool, asOf mark, _ error) {
	s, err := p.readStanding(ctx)
	if err != nil || !isVerified(e) || r.takes(e) {
		return false, s.mark, err
	}
	logged, err := p.loggedOnProfit(ctx)
	if err != nil || p.Basis != ubi.OnProfit && e.Block > max(s.Shared.Block, logged.block) {
		return false, s.mark, err
	}
	pastOf, err := p.lookUpPast(ctx, []ledger.Entry{e})
	return err == nil && !pastOf[e.ID()].taken, s.mark, err
}

func sharedOnProfit(name, wake string) Report {
	r := record{Tx: name, Wake: wake}
	return r.skip(onProfitReason, "its income counts toward UBI on profit, so it is not shared by itself").report(Skipped)
}

// incomesOf lists the lines of a wake that may be shared, one for each income.
func (p *Payer) incomesOf(ctx context.Context, wake string) (incomes []ledger.Entry, _ error) {
	wakeFound := false
	listed := map[string]bool{}
	for line, err := range p.Ledger.Lines(ctx) {
		if err != nil {
			return nil, err
		}
		e := line.Entry
		if e.Wake != wake || ledger.WalletKey(e.Wallet) != p.wallet() {
			continue
		}
		wakeFound = true
		tx, shareable := p.funding(e)
		if !shareable && tx != "" && e.Repairs != "" {
			r, err := p.load(ctx, tx)
			if err != nil {
				return nil, err
			}
			shareable = r.repairedBy(e)
		}
		if shareable && line.Fault == nil && !listed[tx] {
			listed[tx] = true
			incomes = append(incomes, e)
		}
	}
	if !wakeFound {
		return nil, fmt.Errorf("the ledger has no wake %q for wallet %s", wake, p.wallet())
	}
	return incomes, nil
}

// booking is all that the ledger has of one income.
type booking struct {
	// wakes has the income's own first. Another tool may have booked and shared it
	// under any of them.
	wakes []string
	// sum is the income with the transaction's other fills added. They are
	// one debt, so it is shared once, for all of them.
	sum     ledger.Entry
	counted map[string]bool // by ID, since another tool may book one fill twice
}

func (p *Payer) bookingsOf(ctx context.Context, incomes ...ledger.Entry) (map[string]*booking, error) {
	bookings := map[string]*booking{}
	for _, e := range incomes {
		tx, _ := p.funding(e)
		bookings[tx] = &booking{wakes: []string{e.Wake}, sum: e, counted: map[string]bool{e.ID(): true}}
	}
	for line, err := range p.Ledger.Lines(ctx) {
		if err != nil {
			return nil, err
		}
		e := line.Entry
		tx, shareable := p.funding(e)
		b := bookings[tx]
		if b == nil {
			continue
		}
		if e.Wake != b.wakes[0] {
			b.wakes = append(b.wakes, e.Wake)
		}
		hasItsCost := b.sum.FillID == debt.SecondLook(tx) && e.ID() == ledger.Entry{Wallet: p.wallet(), Tx: tx}.ID()
		if (shareable || hasItsCost) && line.Fault == nil && !b.counted[e.ID()] {
			b.counted[e.ID()] = true
			b.sum.Cost = b.sum.Cost.Add(e.Cost)
			b.sum.Net = b.sum.Net.Add(e.Net)
		}
	}
	return bookings, nil
}
