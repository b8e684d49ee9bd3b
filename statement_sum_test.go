package wakepurse

import (
	"fmt"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/ledger"
)

func TestOnlyOtherPeoplesMoneyIsProfit(t *testing.T) {
	n := decimal.NewFromInt
	for name, c := range map[string]struct {
		line                 ledger.Entry
		profit, capital, own string
	}{
		"a sale with a cost":          {ledger.Entry{Earn: n(5), Cost: n(1), Net: n(4)}, "4", "0", "0"},
		"a net below earn less cost":  {ledger.Entry{Earn: n(5), Cost: n(1), Net: n(2)}, "2", "0", "0"},
		"income that is taken back":   {ledger.Entry{Earn: n(-5), Net: n(-5)}, "-5", "0", "0"},
		"a deposit":                   {ledger.Entry{Capital: true, Net: n(9)}, "0", "9", "0"},
		"a withdrawal":                {ledger.Entry{Capital: true, Net: n(-9)}, "0", "-9", "0"},
		"a swap with a fee":           {ledger.Entry{Source: "Swap-ETH", Earn: n(8), Cost: n(1), Net: n(7)}, "-1", "0", "8"},
		"money that is not external":  {ledger.Entry{Origin: ledger.Internal, Earn: n(8), Net: n(8)}, "0", "0", "8"},
		"a cost that is not external": {ledger.Entry{Origin: ledger.Internal, Cost: n(2), Net: n(-2)}, "-2", "0", "0"},
	} {
		t.Run(name, func(t *testing.T) {
			a := amountsOf(c.line)
			require.Equal(t, c.profit, a.Profit().String())
			require.Equal(t, c.capital, a.Capital.String())
			require.Equal(t, c.own, a.Own.String())
			require.Equal(t, c.line.Net.String(), a.Change().String())
		})
	}
}

func TestAStatementKeepsABoundedListOfSourcesAndLosesNoMoney(t *testing.T) {
	history := func(yield func(Movement, error) bool) {
		for i := range maxSources + 50 {
			if !yield(Movement{Source: fmt.Sprint(i), Amounts: Amounts{Earned: decimal.NewFromInt(1)}}, nil) {
				return
			}
		}
	}
	s, err := addUp(history, Period{}, reconcile.Report{})
	require.NoError(t, err)
	require.Len(t, s.Sources, maxSources+1)
	require.Equal(t, otherSources, s.Sources[0].Source)
	require.Equal(t, "50", s.Sources[0].Profit.String())
	require.Equal(t, "1050", s.Closing.String())
}
