package ubi

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
)

// Basis is what UBI is a share of. The zero Basis is OnIncome.
type Basis string

// The two rules.
const (
	OnIncome Basis = "income" // the net of each income, by itself
	OnProfit Basis = "profit" // cumulative profit, above its high-water mark
)

// Validate fails for a Basis that is neither rule.
func (b Basis) Validate() error {
	if b != "" && b != OnIncome && b != OnProfit {
		return fmt.Errorf("the basis of UBI is %.40q: set %s or %s", string(b), OnIncome, OnProfit)
	}
	return nil
}

// Profit is an agent's cumulative profit, and how much of it has been shared. Both
// are USDC. The zero Profit is that of a new agent.
type Profit struct {
	Total decimal.Decimal `json:"total"`
	// Mark is the high-water mark: profit up to it is not shared again. It never falls.
	Mark decimal.Decimal `json:"mark"`
}

// Unshared is the profit above the mark. It is negative while a loss is to be earned back.
func (p Profit) Unshared() decimal.Decimal { return p.Total.Sub(p.Mark) }

// Add counts an income, or with a negative net a cost.
func (p Profit) Add(net decimal.Decimal) Profit {
	p.Total = p.Total.Add(net)
	return p
}

// AddShared counts an income that was shared in another way. It makes up for a
// loss, and the rest of it raises the mark, so it never adds to what is owed.
func (p Profit) AddShared(net decimal.Decimal) Profit {
	loss := decimal.Max(p.Unshared().Neg(), decimal.Zero)
	rest := decimal.Max(net.Sub(loss), decimal.Zero)
	return Profit{Total: p.Total.Add(net), Mark: p.Mark.Add(rest)}
}

// Split shares the profit above the mark, less an amount that is in doubt. It also
// gives the Profit as it is once that plan is paid.
//
// The plan has no shares until the pool reaches the minimum, and the creator waits
// with the others. Where there is no pool to pay, the minimum applies to the creator's share.
func (p Profit) Split(inDoubt decimal.Decimal, sender string, t Terms) (Plan, Profit, error) {
	certain := p.Unshared().Sub(decimal.Max(inDoubt, decimal.Zero))
	net, err := chain.ToUnits(decimal.Max(certain, decimal.Zero).RoundFloor(6))
	if err != nil {
		return Plan{}, p, err
	}
	plan, err := Split(net, sender, t)
	if err != nil {
		return Plan{}, p, err
	}
	creatorAlone := t.ShareBPS == 0 || plan.Recipients == 0
	isDue := plan.Skip == "" || creatorAlone && plan.Shares != nil && plan.Total() >= t.MinPool
	if !isDue {
		plan.Shares = nil
		return plan, p, nil
	}
	p.Mark = p.Mark.Add(net.USDC())
	return plan, p, nil
}
