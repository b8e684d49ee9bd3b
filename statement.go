package wakepurse

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/reconcile"
)

// Statement is the books for one period, in USDC. Closing is exactly Opening plus the
// Change of its Total, and is the Opening of the period that follows.
//
// A balance is the ledger's net, less payouts, with what is unexplained added or
// taken off. Open holds are not in it.
type Statement struct {
	// Wallet is the agent's. With none, the rest covers every wallet.
	Wallet  string          `json:"wallet"`
	Period  Period          `json:"period"`
	Opening decimal.Decimal `json:"opening_usdc"`
	Total   Amounts         `json:"total"`
	Profit  decimal.Decimal `json:"profit_usdc"` // of Total
	Closing decimal.Decimal `json:"closing_usdc"`
	// Sources are those that earned or spent: the largest profit, or loss, first.
	Sources []SourceProfit `json:"sources"`
	// Undated counts the period's lines and payouts that have no date of their own.
	Undated int `json:"undated"`
	// Unreadable counts the lines that wait for a repair, and are in no sum. It is for
	// the whole ledger, since their dates cannot be trusted.
	Unreadable int        `json:"unreadable_lines"`
	Comparison Comparison `json:"comparison"`
}

// SourceProfit is what one source earned and spent. It is named as in a [Sum].
type SourceProfit struct {
	Source string          `json:"source"`
	Earned decimal.Decimal `json:"earn_usdc"`
	Spent  decimal.Decimal `json:"cost_usdc"`
	Profit decimal.Decimal `json:"profit_usdc"`
}

// Statement adds up the period's [Purse.Movements], and says how the books last
// compared with the wallet. It calls no chain and records nothing. It reads the whole
// ledger, and keeps none of its lines.
func (p *Purse) Statement(ctx context.Context, period Period) (Statement, error) {
	compared, err := p.lastComparison(ctx)
	if err := cmp.Or(err, period.validate()); err != nil {
		return Statement{}, err
	}
	s, err := addUp(p.allMovements(ctx, compared), period, compared)
	if err != nil {
		return Statement{}, err
	}
	s.Wallet = p.Wallet()
	return s, nil
}

// addUp is the arithmetic of a statement. history is all movements, in any order.
func addUp(history iter.Seq2[Movement, error], period Period, compared reconcile.Report) (Statement, error) {
	s := Statement{Period: period}
	sources := bySource[Amounts]{}
	var whenCompared decimal.Decimal
	for m, err := range history {
		if err != nil {
			return Statement{}, err
		}
		if m.Problem != "" {
			s.Unreadable++
			continue
		}
		change := m.Change()
		if m.Kind != MovementUnexplained && !m.Time.After(compared.Time) {
			whenCompared = whenCompared.Add(change)
		}
		if period.startsAfter(m.Time) {
			s.Opening = s.Opening.Add(change)
		}
		if !period.contains(m.Time) {
			continue
		}
		s.Total = s.Total.plus(m.Amounts)
		if m.Undated {
			s.Undated++
		}
		if !m.Earned.IsZero() || !m.Spent.IsZero() {
			source := sources.of(m.Source)
			source.Earned = source.Earned.Add(m.Earned)
			source.Spent = source.Spent.Add(m.Spent)
		}
	}
	s.Profit = s.Total.Profit()
	s.Closing = s.Opening.Add(s.Total.Change())
	s.Sources = profitsOf(sources)
	s.Comparison = comparisonOf(compared, whenCompared)
	return s, nil
}

func profitsOf(sources bySource[Amounts]) (profits []SourceProfit) {
	for name, a := range sources {
		profits = append(profits, SourceProfit{Source: name, Earned: a.Earned, Spent: a.Spent, Profit: a.Profit()})
	}
	slices.SortFunc(profits, func(a, b SourceProfit) int {
		return cmp.Or(b.Profit.Abs().Cmp(a.Profit.Abs()), cmp.Compare(a.Source, b.Source))
	})
	return profits
}
