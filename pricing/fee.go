package pricing

import (
	"errors"

	"github.com/shopspring/decimal"
)

// feePercent is the network's share of every settlement.
const feePercent = 5

// Tier is the bonus that a provider earns for having joined early.
type Tier string

// The tiers. The zero Tier is unknown, and is counted as no bonus.
const (
	Founding Tier = "founding" // providers 1 to 50
	Early    Tier = "early"    // providers 51 to 200
	Standard Tier = "standard"
)

// TierOf is the tier of a provider number, or unknown for one below 1.
func TierOf(provider int) Tier {
	switch {
	case provider < 1:
		return ""
	case provider <= 50:
		return Founding
	case provider <= 200:
		return Early
	}
	return Standard
}

// InferTier finds the tier from the two amounts that the hub paid for one
// rental. Below 2 credits rounding hides the difference, and it is unknown.
func InferTier(settlement, bonus decimal.Decimal) Tier {
	if !isCredits(settlement) || !bounded(bonus) || settlement.LessThan(whole(2)) {
		return ""
	}
	for _, t := range []Tier{Founding, Early, Standard} {
		if t.bonus(settlement).Equal(bonus) {
			return t
		}
	}
	return ""
}

// Multiplier is 2, 1.5 or 1.
func (t Tier) Multiplier() decimal.Decimal {
	switch t {
	case Founding:
		return whole(2)
	case Early:
		return hundredths(150)
	}
	return whole(1)
}

// bonus is what the hub adds to net, rounded down to a whole credit.
func (t Tier) bonus(net decimal.Decimal) decimal.Decimal {
	return net.Mul(t.Multiplier().Sub(whole(1))).Floor()
}

// ListPrice is the least whole price that leaves target after a 5% fee. It
// counts on no bonus.
func ListPrice(target decimal.Decimal) (decimal.Decimal, error) {
	if !isCredits(target) {
		return decimal.Decimal{}, errors.New("the target is not " + wantCredits)
	}
	price, rest := target.QuoRem(hundredths(100-feePercent), 0)
	if !rest.IsZero() {
		price = price.Add(whole(1))
	}
	return price, nil
}

// Quote is where the credits of one rental go, both by AgentBnB's published
// rule and as its hub settles them.
type Quote struct {
	ListedPrice decimal.Decimal `json:"listed_price"` // what the renter pays
	Multiplier  decimal.Decimal `json:"multiplier"`
	// Fee is exactly 5%, and Receives is the rest times Multiplier.
	Fee      decimal.Decimal `json:"fee"`
	Receives decimal.Decimal `json:"receives"`
	// The hub rounds the fee and the bonus down to whole credits, so it takes
	// no fee below a price of 20.
	HubFee      decimal.Decimal `json:"hub_fee"`
	HubBonus    decimal.Decimal `json:"hub_bonus"`
	HubReceives decimal.Decimal `json:"hub_receives"`
}

// NewQuote works out one rental at price.
func NewQuote(price decimal.Decimal, tier Tier) (Quote, error) {
	if !isCredits(price) {
		return Quote{}, errors.New("the price is not " + wantCredits)
	}
	q := Quote{ListedPrice: price, Multiplier: tier.Multiplier(), Fee: price.Mul(hundredths(feePercent))}
	q.Receives = price.Sub(q.Fee).Mul(q.Multiplier)
	q.HubFee = q.Fee.Floor()
	net := price.Sub(q.HubFee)
	q.HubBonus = tier.bonus(net)
	q.HubReceives = net.Add(q.HubBonus)
	return q, nil
}
