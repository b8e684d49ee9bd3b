package wakepurse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/ledger"
)

// stillUnexplained is what a comparison listed, less what lines have booked since.
// Without it, income that was claimed after the comparison would count twice.
type stillUnexplained struct{ report reconcile.Report }

func newUnexplained(compared reconcile.Report) *stillUnexplained {
	compared.Unexplained = slices.Clone(compared.Unexplained)
	return &stillUnexplained{compared}
}

func (s *stillUnexplained) reduceBy(e ledger.Entry) {
	if len(s.report.Unexplained) == 0 {
		return
	}
	tx, isTx := ledger.TxHash(e.Tx)
	if !isTx || e.Status == ledger.StatusReverted {
		return
	}
	// A transfer that is listed by itself is no part of the rest.
	isListed := slices.ContainsFunc(s.report.Unexplained, func(u reconcile.Unexplained) bool { return u.Tx == tx })
	for i, u := range s.report.Unexplained {
		switch {
		case u.Kind == reconcile.Transfer && u.Tx == tx:
			s.report.Unexplained[i].Amount = u.Amount.Sub(s.bookedOfTransfer(u, e))
		case u.Kind == reconcile.Rest && u.Direction == chain.In && !isListed:
			s.report.Unexplained[i].Amount = u.Amount.Sub(s.bookedOfRest(e))
		}
	}
}

// bookedOfTransfer is how much of u is booked by e, a line with the same transaction.
func (s *stillUnexplained) bookedOfTransfer(u reconcile.Unexplained, e ledger.Entry) decimal.Decimal {
	bringsMoney := e.Earn.IsPositive() || e.Net.IsPositive()
	sameTransfer := e.Transfer == 0 || strings.HasSuffix(u.ID, fmt.Sprint("-", e.Transfer))
	switch {
	case u.Direction == chain.In && bringsMoney && sameTransfer:
		return u.Amount
	case u.Direction == chain.Out && !bringsMoney && e.Time.After(s.report.Time): // an earlier cost is off it already
		return e.Cost
	}
	return decimal.Zero
}

// bookedOfRest is the money that was in the compared balance, and that e booked later.
func (s *stillUnexplained) bookedOfRest(e ledger.Entry) decimal.Decimal {
	wasInBalance := e.Block > s.report.Start.Number && e.Block <= s.report.Block
	if wasInBalance && e.Time.After(s.report.Time) && e.Moved.IsPositive() {
		return e.Moved
	}
	return decimal.Zero
}

func (s *stillUnexplained) left() []reconcile.Unexplained {
	isBooked := func(u reconcile.Unexplained) bool { return !u.Amount.IsPositive() }
	return slices.DeleteFunc(slices.Clone(s.report.Unexplained), isBooked)
}
