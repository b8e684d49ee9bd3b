package pricing

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
)

var dec = decimal.RequireFromString

func TestQuoteGivesThePublishedAndTheSettledFigures(t *testing.T) {
	for _, c := range []struct {
		price              string
		provider           int
		fee, receives, hub string
	}{
		{"10", 1, "0.5", "19", "20"}, {"10", 50, "0.5", "19", "20"},
		{"10", 51, "0.5", "14.25", "15"}, {"10", 200, "0.5", "14.25", "15"},
		{"10", 201, "0.5", "9.5", "10"}, {"10", 0, "0.5", "9.5", "10"},
		{"11", 51, "0.55", "15.675", "16"}, {"2.2", 1, "0.11", "4.18", "4.2"}, {"0.5", 1, "0.025", "0.95", "0.5"},
		{"19.99", 201, "0.9995", "18.9905", "19.99"}, {"20", 1, "1", "38", "38"},
	} {
		q, err := NewQuote(dec(c.price), TierOf(c.provider))
		require.NoError(t, err)
		require.Equal(t, []string{c.fee, c.receives, c.hub}, []string{q.Fee.String(), q.Receives.String(), q.HubReceives.String()}, c)
		if net := q.HubReceives.Sub(q.HubBonus); c.provider > 0 && net.GreaterThanOrEqual(whole(2)) {
			require.Equal(t, TierOf(c.provider), InferTier(net, q.HubBonus), c)
		}
	}
	require.Empty(t, InferTier(dec("1.5"), decimal.Zero), "1.5x and 1x both pay no bonus on this")
}

func TestListPriceIsTheLeastWholeOneThatMeetsTheTarget(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 1))
	keeps := func(price decimal.Decimal) decimal.Decimal { return price.Mul(dec("0.95")) }
	targets := []decimal.Decimal{dec("10"), dec("2.85"), dec("0.000001")}
	for range 5000 {
		exact, hair := keeps(whole(1+r.Int64N(1e6))), decimal.New(1, -25)
		targets = append(targets, decimal.New(1+r.Int64N(1e8), -r.Int32N(7)), exact, exact.Add(hair), exact.Sub(hair))
	}
	for _, target := range targets {
		price, err := ListPrice(target)
		require.NoError(t, err)
		if !price.IsInteger() || keeps(price).LessThan(target) || !keeps(price.Sub(whole(1))).LessThan(target) {
			t.Fatalf("target %s is listed at %s", target, price)
		}
	}
}

func TestAmountsAreBounded(t *testing.T) {
	for _, text := range []string{"", "0", "-1", "ten", "NaN", "1,5", "1000000001", "1e999999999", "1e-999999999", strings.Repeat("9", 1e5)} {
		_, err := ParseCredits(text)
		require.ErrorContains(t, err, "is not a number of credits")
	}
	_, err := ListPrice(decimal.New(1, 2e9))
	require.Error(t, err)
	_, err = NewQuote(decimal.New(1, -2e9), Founding)
	require.Error(t, err)
}

func TestReview(t *testing.T) {
	for _, c := range []struct {
		name, price, original, max string
		usage                      Usage
		ratings                    []int
		want                       string
	}{
		{"in demand and liked", "50", "50", "0", Usage{Rentals: 16}, []int{4, 5}, "55"},
		{"15 is not high", "10", "10", "0", Usage{Rentals: 15}, []int{5}, ""},
		{"4 is not good", "10", "10", "0", Usage{Rentals: 16}, []int{3, 5}, ""},
		{"bad ratings cut nothing", "10", "10", "0", Usage{Rentals: 16}, []int{1}, ""},
		{"unrated", "10", "10", "0", Usage{Rentals: 16}, nil, ""},
		{"rises round down", "2.42", "2", "0", Usage{Rentals: 16}, []int{5}, "2.66"},
		{"three times", "29", "10", "0", Usage{Rentals: 16}, []int{5}, "30"},
		{"max_credits", "10", "10", "10.5", Usage{Rentals: 16}, []int{5}, "10.5"},
		{"at the ceiling", "30", "10", "0", Usage{Rentals: 16}, []int{5}, ""},
		{"3 is not low", "10", "10", "0", Usage{Rentals: 3}, nil, ""},
		{"cuts round up", "1.62", "2", "0", Usage{Rentals: 2}, nil, "1.46"},
		{"half", "5.2", "10", "0", Usage{}, nil, "5"},
		{"the card's least price", "0.52", "0.6", "0", Usage{}, nil, "0.5"},
		{"missed events may hide demand", "10", "10", "0", Usage{Partial: true}, nil, ""},
	} {
		step, why := Review(Skill{Price: dec(c.price), Original: dec(c.original), MaxPrice: dec(c.max), Usage: c.usage, Ratings: c.ratings})
		got := ""
		if step != nil {
			got = step.To.String()
		}
		require.Equal(t, c.want, got, "%s: %s", c.name, why)
	}
}

func TestNoSequenceOfReviewsLeavesTheBoundsOrStepsOverATenth(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 2))
	floors, ceilings := 0, 0
	for range 1000 {
		original := MinPrice().Add(decimal.New(r.Int64N(5000), -r.Int32N(5)))
		s := Skill{Price: original, Original: original}
		low, high := decimal.Max(original.Mul(dec("0.5")), MinPrice()), original.Mul(whole(3))
		if r.IntN(2) == 0 {
			s.MaxPrice = original.Mul(decimal.New(100+r.Int64N(300), -2))
			high = decimal.Min(high, s.MaxPrice)
		}
		demand := r.Float64()
		for range 60 {
			s.Usage.Rentals, s.Ratings = r.IntN(4), []int{5, 3 + r.IntN(3)}
			if r.Float64() < demand {
				s.Usage.Rentals += 15
			}
			step, why := Review(s)
			if step == nil {
				floors += strings.Count(why, "floor")
				ceilings += strings.Count(why, "ceiling")
				continue
			}
			move := step.To.Sub(s.Price)
			if step.To.LessThan(low) || step.To.GreaterThan(high) || move.Abs().Mul(whole(10)).GreaterThan(s.Price) ||
				move.IsZero() || move.IsPositive() != (step.Reason == HighDemand) {
				t.Fatalf("%+v stepped to %s", s, step.To)
			}
			s.Price = step.To
		}
	}
	require.Greater(t, min(floors, ceilings), 1000, "the walks must press on both bounds")
}
