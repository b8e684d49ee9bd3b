package ubi_test

import (
	"fmt"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/ubi"
)

func ExampleProfit() {
	terms := ubi.Terms{ShareBPS: 1000, MinPool: 100_000, Recipients: []string{address(1)}}
	profit := ubi.Profit{}.Add(decimal.NewFromInt(-10))
	for _, income := range []int64{6, 9} {
		var plan ubi.Plan
		plan, profit, _ = profit.Add(decimal.NewFromInt(income)).Split(decimal.Zero, address(9), terms)
		fmt.Println("profit", profit.Total, "pays", plan.Total().USDC())
	}
	// Output:
	// profit -4 pays 0
	// profit 5 pays 0.5
}

func millionths(t *rapid.T, least, most int64, label string) decimal.Decimal {
	return decimal.New(rapid.Int64Range(least, most).Draw(t, label), -6)
}

func someTerms(t *rapid.T) ubi.Terms {
	terms := ubi.Terms{
		ShareBPS: rapid.IntRange(1, 5000).Draw(t, "share"), MinPool: chain.Units(rapid.Uint64Range(0, 500_000).Draw(t, "minimum")),
		Creator: address(50), CreatorBPS: rapid.IntRange(0, 5000).Draw(t, "creator"),
	}
	for n := range rapid.IntRange(1, 7).Draw(t, "recipients") {
		terms.Recipients = append(terms.Recipients, address(n+1))
	}
	return terms
}

func TestWhatIsPaidIsTheShareOfTheHighestProfitLessDust(t *testing.T) {
	testpeer.Property(t, func(t *rapid.T) {
		terms := someTerms(t)
		rate := decimal.New(int64(terms.ShareBPS+terms.CreatorBPS), -4)
		var profit ubi.Profit
		var highest, paid, dust decimal.Decimal
		for range rapid.IntRange(1, 60).Draw(t, "lines") {
			before := profit.Add(millionths(t, -20_000_000, 30_000_000, "net"))
			highest = decimal.Max(highest, before.Total)
			plan, after, err := before.Split(decimal.Zero, address(99), terms)
			require.NoError(t, err)
			require.True(t, after.Total.Equal(before.Total), "a payout is no cost")
			if plan.Shares == nil {
				require.Equal(t, before, after)
				require.Less(t, plan.Pool, max(terms.MinPool, chain.Units(plan.Recipients)), "what is enough is paid")
			} else {
				require.GreaterOrEqual(t, plan.Pool, terms.MinPool)
				require.True(t, after.Mark.Equal(highest), "only a new high is shared")
				dust = dust.Add(chain.Units(plan.Recipients + 1).USDC())
			}
			paid = paid.Add(plan.Total().USDC())
			profit = after
			owed := profit.Mark.Mul(rate)
			require.True(t, paid.LessThanOrEqual(owed) && paid.Add(dust).GreaterThanOrEqual(owed), "paid %s of %s", paid, owed)
		}
	})
}

func TestIncomeThatWasSharedOnlyMakesUpForALoss(t *testing.T) {
	testpeer.Property(t, func(t *rapid.T) {
		before := ubi.Profit{Total: millionths(t, -9_000_000, 9_000_000, "total"), Mark: millionths(t, 0, 9_000_000, "mark")}
		income := millionths(t, 0, 20_000_000, "income")
		after := before.AddShared(income)
		want := before.Unshared()
		if want.IsNegative() {
			want = decimal.Min(want.Add(income), decimal.Zero)
		}
		require.Equal(t, want.String(), after.Unshared().String())
		require.Equal(t, before.Total.Add(income).String(), after.Total.String())
		require.True(t, after.Mark.GreaterThanOrEqual(before.Mark))
	})
}

func TestWhatIsInDoubtIsSharedOnlyOnceTheDoubtEnds(t *testing.T) {
	testpeer.Property(t, func(t *rapid.T) {
		terms := ubi.Terms{ShareBPS: 10_000, Recipients: []string{address(1)}}
		total := millionths(t, 0, 9_000_000, "total")
		doubt := millionths(t, 0, 12_000_000, "doubt")
		first, profit, err := ubi.Profit{Total: total}.Split(doubt, address(99), terms)
		require.NoError(t, err)
		require.Equal(t, decimal.Max(total.Sub(doubt), decimal.Zero).String(), first.Total().USDC().String())
		second, _, err := profit.Split(decimal.Zero, address(99), terms)
		require.NoError(t, err)
		require.Equal(t, total.String(), (first.Total() + second.Total()).USDC().String())
	})
}

func TestTheCreatorWaitsForTheMinimum(t *testing.T) {
	for name, c := range map[string]struct {
		recipients []string
		profit     int64
		paid       chain.Units
	}{
		"pool too small":   {[]string{address(1)}, 9, 0},
		"pool reached":     {[]string{address(1)}, 10, 3_000_000},
		"alone, too small": {nil, 4, 0},
		"alone, reached":   {nil, 5, 1_000_000},
	} {
		terms := ubi.Terms{ShareBPS: 1000, MinPool: 1_000_000, Recipients: c.recipients, Creator: address(50), CreatorBPS: 2000}
		plan, _, err := ubi.Profit{Total: decimal.NewFromInt(c.profit)}.Split(decimal.Zero, address(99), terms)
		require.NoError(t, err, name)
		require.Equal(t, c.paid, plan.Total(), name)
	}
}
