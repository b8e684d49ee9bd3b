package reportcmd

import (
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
)

func requireAddsUp(t *testing.T, figures sum) {
	t.Helper()
	running := decimal.Zero
	for _, f := range figures {
		switch value := decimal.RequireFromString(f.Value); f.Sign {
		case equals:
			require.Equal(t, f.Value, amount(running), f.Name)
		case minus:
			running = running.Sub(value)
		default:
			running = running.Add(value)
		}
	}
	require.Equal(t, equals, figures[len(figures)-1].Sign)
}

func TestTheTilesAddUp(t *testing.T) {
	n := decimal.NewFromInt
	var r report
	r.Total = wakepurse.Sum{Earned: n(100), Cost: n(30), Profit: n(70), Capital: n(250), Net: n(320)}
	requireAddsUp(t, r.figures())
	require.Len(t, r.figures(), 5)

	// 20 of the earnings are a swap's, and one line lost 4 that it gave as no cost.
	r.Total.Own, r.Total.Profit, r.Total.Net = n(20), n(46), n(316)
	requireAddsUp(t, r.figures())

	var s statement
	s.Opening, s.Profit, s.Closing = n(1000), n(1), n(1000+1+2+4-8-16+32-64)
	s.Total = wakepurse.Amounts{Capital: n(2), Own: n(4), UBI: n(8), OtherPayouts: n(16), UnexplainedIn: n(32), UnexplainedOut: n(64)}
	requireAddsUp(t, s.figures())
}

func TestATableIsWideWhenItsCellsAre(t *testing.T) {
	sources := table{Head: []string{"Source", "Earned", "Spent", "Profit"}}
	sources.row("x402", "1117.10", "73.00", "1044.10")
	require.False(t, sources.IsWide())
	sources.row("a-source-with-a-rather-long-name", "1.00", "0.00", "1.00")
	require.True(t, sources.IsWide())
}
