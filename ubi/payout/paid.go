package payout

import (
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/spend"
)

// Paid is the USDC that has reached the recipients.
func (r Report) Paid() decimal.Decimal {
	paid := decimal.Zero
	for _, t := range r.Transfers {
		if t.State == spend.Settled {
			paid = paid.Add(t.Amount)
		}
	}
	return paid
}
