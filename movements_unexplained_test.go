package wakepurse

import (
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/ledger"
)

func TestWhatALineHasBookedSinceIsNoLongerUnexplained(t *testing.T) {
	tx := "0x" + strings.Repeat("a", 64)
	two, five := decimal.NewFromInt(2), decimal.NewFromInt(5)
	compared := time.Unix(1_800_000_000, 0)
	later := compared.Add(time.Second)
	in := reconcile.Unexplained{ID: "in-aaaaaaaaaaaa-2", Kind: reconcile.Transfer, Direction: chain.In, Amount: five, Tx: tx}
	out := reconcile.Unexplained{ID: "out-aaaaaaaaaaaa", Kind: reconcile.Transfer, Direction: chain.Out, Amount: five, Tx: tx}
	rest := reconcile.Unexplained{ID: "rest", Kind: reconcile.Rest, Direction: chain.In, Amount: five}
	for name, c := range map[string]struct {
		listed reconcile.Unexplained
		line   ledger.Entry
		left   string
	}{
		"that transfer":                    {in, ledger.Entry{Earn: five, Transfer: 2}, "0"},
		"another transfer":                 {in, ledger.Entry{Earn: five, Transfer: 1}, "5"},
		"a later cost":                     {out, ledger.Entry{Cost: two, Time: later}, "3"},
		"a cost that was compared":         {out, ledger.Entry{Cost: two, Time: compared}, "5"},
		"a later claim of the rest":        {rest, ledger.Entry{Earn: two, Moved: two, Block: 9, Time: later}, "3"},
		"a claim that was compared":        {rest, ledger.Entry{Earn: two, Moved: two, Block: 9, Time: compared}, "5"},
		"a claim of money that came later": {rest, ledger.Entry{Earn: two, Moved: two, Block: 10, Time: later}, "5"},
	} {
		t.Run(name, func(t *testing.T) {
			unexplained := newUnexplained(reconcile.Report{Time: compared, Block: 9, Unexplained: []reconcile.Unexplained{c.listed}})
			c.line.Tx = tx
			unexplained.reduceBy(c.line)
			var left decimal.Decimal
			for _, u := range unexplained.left() {
				left = left.Add(u.Amount)
			}
			require.Equal(t, c.left, left.String())
		})
	}
}
