package wakepurse

import (
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ledger"
)

// Amounts is USDC that came or went, sorted by what it was. What went is positive
// too, except for a withdrawal, which is negative Capital.
type Amounts struct {
	Earned decimal.Decimal `json:"earn_usdc"`
	Spent  decimal.Decimal `json:"cost_usdc"`
	UBI    decimal.Decimal `json:"ubi_usdc"`
	// OtherPayouts is the transfers that are neither UBI nor in the ledger.
	OtherPayouts decimal.Decimal `json:"other_payouts_usdc"`
	Capital      decimal.Decimal `json:"capital_usdc"`
	// Own is what swaps and [ledger.Internal] lines brought. The agent had it before,
	// so it is not Earned. What those lines cost is Spent.
	Own            decimal.Decimal `json:"own_usdc"`
	UnexplainedIn  decimal.Decimal `json:"unexplained_in_usdc"`
	UnexplainedOut decimal.Decimal `json:"unexplained_out_usdc"`
}

// Profit is earnings less costs, before any payout.
func (a Amounts) Profit() decimal.Decimal { return a.Earned.Sub(a.Spent) }

// Change is what the amounts do to the balance.
func (a Amounts) Change() decimal.Decimal {
	came := decimal.Sum(a.Earned, a.Capital, a.Own, a.UnexplainedIn)
	went := decimal.Sum(a.Spent, a.UBI, a.OtherPayouts, a.UnexplainedOut)
	return came.Sub(went)
}

func (a Amounts) plus(b Amounts) Amounts {
	return Amounts{
		Earned:         a.Earned.Add(b.Earned),
		Spent:          a.Spent.Add(b.Spent),
		UBI:            a.UBI.Add(b.UBI),
		OtherPayouts:   a.OtherPayouts.Add(b.OtherPayouts),
		Capital:        a.Capital.Add(b.Capital),
		Own:            a.Own.Add(b.Own),
		UnexplainedIn:  a.UnexplainedIn.Add(b.UnexplainedIn),
		UnexplainedOut: a.UnexplainedOut.Add(b.UnexplainedOut),
	}
}

// amountsOf sorts a line's money so that its Change is exactly the line's Net, which
// is what the guard counts. A Net below earning less cost has a cost that is not stated.
func amountsOf(e ledger.Entry) Amounts {
	if e.Capital {
		return Amounts{Capital: e.Net}
	}
	spent := decimal.Max(e.Cost, e.Earn.Sub(e.Net))
	brought := e.Net.Add(spent)
	if e.Origin == ledger.Internal || ledger.IsSwap(e.Source) {
		return Amounts{Own: brought, Spent: spent}
	}
	return Amounts{Earned: brought, Spent: spent}
}
