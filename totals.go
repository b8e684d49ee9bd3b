package wakepurse

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ledger"
)

const (
	// maxSources bounds the list. Sources past it are added up as one.
	maxSources   = 1000
	walletAlone  = "(wallet)"
	otherSources = "(others)"
)

// Totals is the ledger added up, in USDC.
type Totals struct {
	Total   Sum   `json:"total"`
	Sources []Sum `json:"sources"` // the largest net, gain or loss, first
	// Unreadable counts the lines that wait for a repair, and are in no sum.
	Unreadable int `json:"unreadable_lines"`
}

// Sum is some lines of the ledger added up.
type Sum struct {
	// Source is "(wallet)" for the lines that have none, and "(others)" for all
	// past the first thousand sources.
	Source  string          `json:"source,omitempty"`
	Lines   int             `json:"lines"`
	Earned  decimal.Decimal `json:"earn_usdc"`
	Cost    decimal.Decimal `json:"cost_usdc"`
	Capital decimal.Decimal `json:"capital_usdc"`
	Net     decimal.Decimal `json:"net_usdc"` // capital included, as the guard counts it
	// Net is exactly Profit, Capital and Own together. Own is the part of Earned that
	// is no profit, as in [Amounts].
	Profit decimal.Decimal `json:"profit_usdc"`
	Own    decimal.Decimal `json:"own_usdc"`
	// Daily is the net of each day, by its start in UTC. A line with no date goes
	// with the one before it, or under the zero Time.
	Daily map[time.Time]decimal.Decimal `json:"-"`
}

func (s *Sum) add(e ledger.Entry, day time.Time) {
	s.Lines++
	s.Earned = s.Earned.Add(e.Earn)
	s.Cost = s.Cost.Add(e.Cost)
	s.Net = s.Net.Add(e.Net)
	amounts := amountsOf(e)
	s.Capital = s.Capital.Add(amounts.Capital)
	s.Profit = s.Profit.Add(amounts.Profit())
	s.Own = s.Own.Add(amounts.Own)
	if s.Daily == nil {
		s.Daily = map[time.Time]decimal.Decimal{}
	}
	s.Daily[day] = s.Daily[day].Add(e.Net)
}

// bySource keeps a T for each source, up to maxSources.
type bySource[T Sum | Amounts] map[string]*T

func (sums bySource[T]) of(source string) *T {
	name := cmp.Or(ledger.SourceKey(source), walletAlone)
	if sums[name] == nil && len(sums) >= maxSources {
		name = otherSources
	}
	if sums[name] == nil {
		sums[name] = new(T)
	}
	return sums[name]
}

// Totals adds up the wallet's lines, or with no wallet, all of them. It reads the
// whole ledger.
func (p *Purse) Totals(ctx context.Context) (Totals, error) {
	var totals Totals
	var day time.Time
	sums := bySource[Sum]{}
	for line, err := range p.coveredLines(ctx) {
		if err != nil {
			return Totals{}, err
		}
		if line.Fault != nil {
			totals.Unreadable++
			continue
		}
		e := line.Entry
		if !e.Time.IsZero() {
			day = e.Time.UTC().Truncate(24 * time.Hour)
		}
		sums.of(e.Source).add(e, day)
		totals.Total.add(e, day)
	}
	for source, sum := range sums {
		sum.Source = source
		totals.Sources = append(totals.Sources, *sum)
	}
	slices.SortFunc(totals.Sources, func(a, b Sum) int { return cmp.Or(b.Net.Abs().Cmp(a.Net.Abs()), cmp.Compare(a.Source, b.Source)) })
	return totals, nil
}

// coveredLines is the Lines that are the wallet's or may be, or with no wallet, all.
func (p *Purse) coveredLines(ctx context.Context) iter.Seq2[ledger.Line, error] {
	return func(yield func(ledger.Line, error) bool) {
		for line, err := range p.Lines(ctx) {
			if (err != nil || p.covers(line)) && !yield(line, err) {
				return
			}
		}
	}
}

func (p *Purse) covers(line ledger.Line) bool {
	switch {
	case p.Wallet() == "":
		return true
	case line.Fault != nil:
		return line.Fault.Wallet == "" || ledger.WalletKey(line.Fault.Wallet) == p.Wallet()
	}
	return ledger.WalletKey(line.Entry.Wallet) == p.Wallet()
}

// Lines yields every wallet's lines as they count. One that was repaired is left
// out, since its repair stands in for it. One that waits for a repair has its Fault.
func (p *Purse) Lines(ctx context.Context) iter.Seq2[ledger.Line, error] {
	return func(yield func(ledger.Line, error) bool) {
		faults, err := p.Faults(ctx)
		if err != nil {
			yield(ledger.Line{}, err)
			return
		}
		for line, err := range p.parts.Ledger.Lines(ctx) {
			if len(faults) > 0 && faults[0].Line == line.Number {
				line.Fault = &faults[0]
				faults = faults[1:]
			} else if line.Fault != nil {
				continue
			}
			if !yield(line, err) {
				return
			}
		}
	}
}
