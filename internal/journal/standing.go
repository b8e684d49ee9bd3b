package journal

import (
	"context"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/running"
	"github.com/wakepurse/wakepurse/ledger"
)

// withStanding adds the account's totals, the kill switch and the ledger to v.
func (s *Store) withStanding(ctx context.Context, v spend.View, a *account, q spend.Query) (spend.View, error) {
	v.Standing = guard.Standing{
		Wallet:     q.Account.Wallet,
		Held:       a.Held,
		SourceHeld: a.HeldBy[ledger.SourceKey(q.Source)],
		Paid:       a.Paid,
	}
	if err := s.sumCaps(&v, a, q); err != nil {
		return v, s.wrap(err)
	}
	if s.Switch == nil || s.Ledger == nil && !q.Unbooked {
		v.StandingErr = s.wrap(errIncomplete)
		return v, nil
	}
	if lost := s.openLoss(); lost != "" {
		v.StandingErr = Lost(lost)
		return v, nil
	}
	v.Standing.Switch, v.StandingErr = s.Switch.Read(ctx)
	if v.StandingErr == nil && !q.Unbooked {
		v.Standing.Books, v.StandingErr = s.Ledger.Summary(ctx, q.Account.Wallet, q.Source)
	}
	if v.StandingErr == nil && !q.Unbooked && q.Loss {
		return s.withNetLoss(ctx, v, a, q)
	}
	return v, nil
}

// sumCaps fills in what counts against the window cap, and the other caps that q asks about.
func (x *index) sumCaps(v *spend.View, a *account, q spend.Query) (err error) {
	inWindow := func(scope running.Scope) (decimal.Decimal, error) {
		return x.windows.Since(&x.saved, scope, v.Now.Add(-q.Window))
	}
	v.Standing.InWindow, err = inWindow(a.scopes.All())
	if err != nil {
		return err
	}
	if q.SourceInWindow {
		sum, err := inWindow(a.scopes.Source(ledger.SourceKey(q.Source)))
		if err != nil {
			return err
		}
		v.Standing.SourceInWindow = decimal.NewNullDecimal(sum)
	}
	if len(q.Payees) > 0 {
		v.Payees = map[string]decimal.Decimal{}
	}
	for _, payee := range q.Payees {
		v.Payees[payee], err = inWindow(a.scopes.Payee(payee))
		if err != nil {
			return err
		}
	}
	return nil
}

// withNetLoss adds Standing.Loss to v, unless the ledger cannot tell its part.
func (s *Store) withNetLoss(ctx context.Context, v spend.View, a *account, q spend.Query) (spend.View, error) {
	books, counts := s.Ledger.(ledger.LossCounter)
	if !counts {
		return v, nil
	}
	start := v.Now.Add(-q.Window)
	inHolds, err := s.windows.Since(&s.saved, a.scopes.Loss(), start)
	if err != nil {
		return v, s.wrap(err)
	}
	var inLedger decimal.Decimal
	inLedger, v.StandingErr = books.Loss(ctx, q.Account.Wallet, start, v.Now)
	if v.StandingErr == nil {
		v.Standing.Loss = decimal.NewNullDecimal(inLedger.Add(inHolds))
	}
	return v, nil
}
