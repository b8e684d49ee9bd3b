package match

import "github.com/shopspring/decimal"

// Doubt is by how much the balance may differ from the books with nothing amiss,
// because of payments that are on their way.
type Doubt struct{ Lower, Higher decimal.Decimal }

// Add is both doubts together.
func (d Doubt) Add(o Doubt) Doubt { return Doubt{d.Lower.Add(o.Lower), d.Higher.Add(o.Higher)} }

// Sides is all that is compared at one block.
type Sides struct {
	Block            uint64
	Opening, Balance decimal.Decimal
	Tally            Tally
	// Besides is the change that the Tally leaves out, such as payouts.
	Besides decimal.Decimal
	Doubt   Doubt
}

// Gap is what the books do not account for.
type Gap struct {
	Items []Item
	Dust  decimal.Decimal
	// Rest is what is in neither of those, beyond doubt. An outflow is negative.
	Rest decimal.Decimal
	// Exact means that there is no rest, and that neither doubt nor dust hides one.
	Exact bool
}

// Compare solves the equation for the rest.
func (s Sides) Compare() (g Gap) {
	rest := s.Balance.Sub(s.Opening).Sub(s.Tally.Moved).Sub(s.Besides)
	for _, item := range s.Tally.Items {
		if item.Block <= s.Block {
			g.Items = append(g.Items, item)
			rest = rest.Sub(item.Change())
		}
	}
	// Dust is only a sum, so it can be off. It must never pass for an outflow.
	g.Dust = decimal.Max(decimal.Zero, decimal.Min(s.Tally.Dust, rest.Add(s.Doubt.Lower)))
	rest = rest.Sub(g.Dust)
	dustIsShort := g.Dust.LessThan(s.Tally.Dust)
	g.Exact = rest.IsZero() && !dustIsShort
	if rest.IsNegative() {
		g.Rest = decimal.Min(decimal.Zero, rest.Add(s.Doubt.Lower))
	} else {
		g.Rest = decimal.Max(decimal.Zero, rest.Sub(s.Doubt.Higher))
	}
	return g
}

// Unbooked is the part of an opening surplus that the books still lack.
func (t Tally) Unbooked(surplus decimal.Decimal) decimal.Decimal {
	if t.OpeningBooked {
		return decimal.Zero
	}
	surplus = surplus.Sub(t.Early)
	for _, byHand := range t.ByHand {
		if !byHand.Arrived {
			surplus = surplus.Sub(byHand.Amount)
		}
	}
	return decimal.Max(decimal.Zero, surplus)
}
