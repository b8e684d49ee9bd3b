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
	// Daily is the net of each day, by its start in UTC. A line with no date goes
	// with the one before it, or under the zero Time.
	Daily map[time.Time]decimal.Decimal `json:"-"`
}

func (s *Sum) add(e ledger.Entry, day time.Time) {
	s.Lines++
	s.Earned = s.Earned.Add(e.Earn)
	s.Cost = s.Cost.Add(e.Cost)
	s.Net = s.Net.Add(e.Net)
	if e.Capital {
		s.Capital = s.Capital.Add(e.Net)
	}
	if s.Daily == nil {
		s.Daily = map[time.Time]decimal.Decimal{}
	}
	s.Daily[day] = s.Daily[day].Add(e.Net)
}

// Totals adds up the wallet's lines, or with no wallet, all of them. It reads the
// whole ledger.
func (p *Purse) Totals(ctx context.Context) (Totals, error) {
	var totals Totals
	var day time.Time
	sums := map[string]*Sum{}
	covers := func(wallet string) bool { return p.Wallet() == "" || ledger.WalletKey(wallet) == p.Wallet() }
	for line, err := range p.Lines(ctx) {
		if err != nil {
			return Totals{}, err
		}
		if line.Fault != nil && (line.Fault.Wallet == "" || covers(line.Fault.Wallet)) {
			totals.Unreadable++
		}
		e := line.Entry
		if line.Fault != nil || !covers(e.Wallet) {
			continue
		}
		if !e.Time.IsZero() {
			day = e.Time.UTC().Truncate(24 * time.Hour)
		}
		source := cmp.Or(ledger.SourceKey(e.Source), walletAlone)
		if sums[source] == nil && len(sums) >= maxSources {
			source = otherSources
		}
		if sums[source] == nil {
			sums[source] = &Sum{Source: source}
		}
		sums[source].add(e, day)
		totals.Total.add(e, day)
	}
	for _, sum := range sums {
		totals.Sources = append(totals.Sources, *sum)
	}
	slices.SortFunc(totals.Sources, func(a, b Sum) int { return cmp.Or(b.Net.Abs().Cmp(a.Net.Abs()), cmp.Compare(a.Source, b.Source)) })
	return totals, nil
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
