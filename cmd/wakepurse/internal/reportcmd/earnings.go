package reportcmd

import (
	"cmp"
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/moneycmd"
	"github.com/wakepurse/wakepurse/ledger"
)

const (
	secondsPerDay = 24 * 60 * 60
	// maxSources bounds the table. Sources past it are added up as one.
	maxSources  = 1000
	walletAlone = "(wallet)"
	otherSource = "(others)"
)

// earnings is the ledger added up.
type earnings struct {
	Total   source   `json:"total"`
	Sources []source `json:"sources"` // the largest net, gain or loss, first
	// Unreadable counts the lines that wait for a repair, and are in no sum.
	Unreadable int `json:"unreadable_lines"`
}

type source struct {
	Name    string          `json:"source,omitempty"`
	Lines   int             `json:"lines"`
	Earned  decimal.Decimal `json:"earn_usdc"`
	Cost    decimal.Decimal `json:"cost_usdc"`
	Capital decimal.Decimal `json:"capital_usdc"`
	Net     decimal.Decimal `json:"net_usdc"` // capital included, as the guard counts it

	daily map[int64]decimal.Decimal // the net of each day since 1970
}

func (s *source) add(e ledger.Entry, day int64) {
	s.Lines, s.Earned, s.Cost, s.Net = s.Lines+1, s.Earned.Add(e.Earn), s.Cost.Add(e.Cost), s.Net.Add(e.Net)
	if e.Capital {
		s.Capital = s.Capital.Add(e.Net)
	}
	if s.daily == nil {
		s.daily = map[int64]decimal.Decimal{}
	}
	s.daily[day] = s.daily[day].Add(e.Net)
}

// addUp reads the lines of wallet, or with none given, all of them.
func addUp(lines moneycmd.Lines, wallet string) (all earnings, _ error) {
	sources := map[string]*source{}
	var day int64 // a line with no date goes with the one before it
	for line, err := range lines {
		if err != nil {
			return earnings{}, err
		}
		e, owner := line.Entry, ledger.WalletKey(line.Entry.Wallet)
		if line.Fault != nil && (wallet == "" || line.Fault.Wallet == "" || line.Fault.Wallet == wallet) {
			all.Unreadable++
		}
		if line.Fault != nil || wallet != "" && owner != wallet {
			continue
		}
		if !e.Time.IsZero() {
			day = e.Time.Unix() / secondsPerDay
		}
		name := cmp.Or(ledger.SourceKey(e.Source), walletAlone)
		if sources[name] == nil && len(sources) >= maxSources {
			name = otherSource
		}
		if sources[name] == nil {
			sources[name] = &source{Name: name}
		}
		sources[name].add(e, day)
		all.Total.add(e, day)
	}
	for s := range maps.Values(sources) {
		all.Sources = append(all.Sources, *s)
	}
	slices.SortFunc(all.Sources, func(a, b source) int { return cmp.Or(b.Net.Abs().Cmp(a.Net.Abs()), cmp.Compare(a.Name, b.Name)) })
	return all, nil
}
