package ledgertest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ledger"
)

// The window of these tests is the hour up to noon.
var (
	noon        = time.Date(2027, 1, 15, 12, 0, 0, 0, time.UTC)
	windowStart = noon.Add(-time.Hour)
)

func lossCounter(t *testing.T, s Subject) ledger.LossCounter {
	counter, counts := s.Open().(ledger.LossCounter)
	if !counts {
		t.Skip("this store is no ledger.LossCounter, so a policy with a loss limit refuses")
	}
	return counter
}

func loss(t *testing.T, counter ledger.LossCounter, wallet string, start time.Time) string {
	got, err := counter.Loss(t.Context(), wallet, start, noon)
	require.NoError(t, err)
	return got.String()
}

func countsLoss(t *testing.T, s Subject) {
	counter, store := lossCounter(t, s), s.Open()
	ten := decimal.NewFromInt(10)
	for i, c := range []struct {
		name string
		line ledger.Entry
		want string
	}{
		{"a cost at the start", ledger.Entry{Time: windowStart, Cost: ten}, "10"},
		{"a cost before it", ledger.Entry{Time: windowStart.Add(-time.Second), Cost: ten}, "0"},
		{"a cost in the future", ledger.Entry{Time: noon.AddDate(500, 0, 0), Cost: ten}, "10"},
		{"a cost with no date", ledger.Entry{Cost: ten}, "10"},
		{"a cost given back", ledger.Entry{Time: noon, Cost: ten.Neg()}, "-10"},
		{"income at the start", ledger.Entry{Time: windowStart, Earn: ten}, "-10"},
		{"income before it", ledger.Entry{Time: windowStart.Add(-time.Second), Earn: ten}, "0"},
		{"income now", ledger.Entry{Time: noon, Earn: ten, Cost: decimal.NewFromInt(1)}, "-9"},
		{"income in the future", ledger.Entry{Time: noon.Add(time.Second), Earn: ten}, "0"},
		{"income with no date", ledger.Entry{Earn: ten}, "0"},
		{"income taken back", ledger.Entry{Time: noon, Earn: ten.Neg()}, "10"},
		{"the agent's own money", ledger.Entry{Time: noon, Earn: ten, Origin: ledger.Internal}, "0"},
		{"a swap", ledger.Entry{Time: noon, Earn: ten, Source: "swap-eth"}, "0"},
		{"a swap's cost", ledger.Entry{Time: noon, Cost: ten, Source: "swap-eth"}, "10"},
		{"capital", ledger.Entry{Time: noon, Net: ten, Capital: true}, "0"},
		{"capital taken out", ledger.Entry{Time: noon, Net: ten.Neg(), Capital: true}, "0"},
	} {
		c.line.Wallet = fmt.Sprint("wallet-", i)
		if !c.line.Capital {
			c.line.Net = c.line.Earn.Sub(c.line.Cost)
		}
		require.NoError(t, store.Append(t.Context(), c.line))
		require.Equal(t, c.want, loss(t, counter, strings.ToUpper(c.line.Wallet), windowStart), c.name)
	}
	require.Equal(t, "10", loss(t, counter, "wallet-0", windowStart.Add(time.Second/2)), "the cost may have come later in its second")
}

func countsForeignLoss(t *testing.T, s Subject) {
	counter := lossCounter(t, s)
	if s.AppendRaw == nil {
		t.Skip("this store holds no foreign lines")
	}
	for i, c := range []struct{ keys, want string }{
		{`"ts":"2027-01-15T13:30:00.5+02:00","earn_usdc":0,"cost_usdc":1,"net_usdc":-1`, "1"},
		{`"ts":"2027-01-15T12:30:00+02:00","earn_usdc":0,"cost_usdc":1,"net_usdc":-1`, "0"},
		{fmt.Sprintf(`"ts":%d,"earn_usdc":1e-7,"cost_usdc":0,"net_usdc":1e-7`, noon.UnixMilli()), "-0.0000001"},
		{`"ts":"yesterday","earn_usdc":0,"cost_usdc":1,"net_usdc":-1`, "1"},
		{`"earn_usdc":0,"cost_usdc":2,"net_usdc":0`, "2"},
		{`"earn_usdc":0,"cost_usdc":0,"net_usdc":-3`, "3"},
		{`"earn_usdc":null,"cost_usdc":4,"net_usdc":-4`, "0"},
	} {
		owner := fmt.Sprint("wallet-", i)
		s.AppendRaw(fmt.Sprintf(`{"wallet":%q,%s}`, owner, c.keys))
		require.Equal(t, c.want, loss(t, counter, owner, windowStart), c.keys)
	}

	store := s.Open()
	for _, net := range []string{"-2", "5"} {
		s.AppendRaw(`{"ts":`)
		faults, err := store.Faults(t.Context())
		require.NoError(t, err)
		repair := entry(wallet, "", net)
		repair.Time = noon
		repair.Repairs = faults[len(faults)-1].Hash
		require.NoError(t, store.Append(t.Context(), repair))
	}
	require.Equal(t, "2", loss(t, counter, wallet, windowStart), "a repair's cost counts, and its income does not")
}

func countsLossInAnyOrder(t *testing.T, s Subject) {
	counter, store := lossCounter(t, s), s.Open()
	rng := rand.New(rand.NewPCG(1, 14))
	anyMinute := func() time.Time { return noon.Add(time.Duration(10-rng.IntN(60)) * time.Minute) }
	var all []ledger.Entry
	for range 100 {
		e := entry(wallet, "", decimal.New(rng.Int64N(200)-100, -2).String())
		e.Time = anyMinute()
		require.NoError(t, store.Append(t.Context(), e))
		all = append(all, e)

		start, want := anyMinute().Add(-10*time.Minute), decimal.Zero
		for _, e := range all {
			if !e.Time.Before(start) && (e.Net.IsNegative() || !e.Time.After(noon)) {
				want = want.Sub(e.Net)
			}
		}
		require.Equal(t, want.String(), loss(t, counter, wallet, start))
	}
}
