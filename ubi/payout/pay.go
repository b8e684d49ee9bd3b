package payout

import (
	"context"
	"errors"
	"fmt"

	"github.com/wakepurse/wakepurse/ledger"
)

// Pay shares the income of a wake because someone asks, whoever booked it, and
// even if it was dry or skipped before. What was paid is not paid again.
func (p *Payer) Pay(ctx context.Context, wake string) (reports []Report, failures error) {
	incomes, err := p.incomesOf(ctx, wake)
	if err != nil {
		return nil, err
	}
	if incomes == nil {
		return []Report{{Wake: wake, Outcome: Skipped, Reason: "funding_not_profitable"}}, nil
	}
	wakes, err := p.wakesOf(ctx, incomes...)
	if err != nil {
		return nil, err
	}
	for _, e := range incomes {
		tx, _ := p.funding(e)
		r, err := p.load(ctx, tx)
		if err != nil {
			return reports, errors.Join(failures, err)
		}
		r.Terms = nil // a payout that is asked for is made on today's terms
		report, err := p.start(ctx, r, e, wakes[tx], true)
		reports = append(reports, report)
		failures = errors.Join(failures, err)
	}
	return reports, failures
}

// incomesOf lists the lines of a wake that may be shared, one for each transaction.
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

// wakesOf lists, by transaction, the wakes under which each income is booked,
// its own first. Another tool may have booked and shared it under any of them.
func (p *Payer) wakesOf(ctx context.Context, incomes ...ledger.Entry) (map[string][]string, error) {
	wakes := map[string][]string{}
	for _, e := range incomes {
		tx, _ := p.funding(e)
		wakes[tx] = []string{e.Wake}
	}
	for line, err := range p.Ledger.Lines(ctx) {
		if err != nil {
			return nil, err
		}
		tx, _ := ledger.TxHash(line.Entry.Tx)
		if known := wakes[tx]; known != nil && line.Entry.Wake != known[0] {
			wakes[tx] = append(known, line.Entry.Wake)
		}
	}
	return wakes, nil
}
