package wakepurse

import (
	"context"
	"sort"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
)

// waitFor is the shortest wait after which the guard may allow pay, or zero if none
// will do. It errs early, since it takes every open hold to end unpaid.
func (p *Purse) waitFor(ctx context.Context, pay guard.Payment) time.Duration {
	e, err := p.engine()
	if err != nil {
		return 0
	}
	v, err := e.Store.Read(ctx, spend.Query{Account: p.account, Unfinished: true})
	if err != nil {
		return soon
	}
	future := &later{Store: e.Store, unfinished: v.Holds}
	e.Store = future
	passesAfter := func(seconds int) bool {
		future.by = time.Duration(seconds) * time.Second
		verdict, err := e.Ask(ctx, pay)
		return err == nil && verdict.Allowed
	}
	// By then all has left the window, and every authorization has expired.
	longest := int((max(e.Policy.Window, time.Hour) + soon) / time.Second)
	if !passesAfter(longest) {
		return 0
	}
	return max(soon, time.Duration(sort.Search(longest, passesAfter))*time.Second)
}

// later is a journal as it will be after some time in which nothing is spent.
type later struct {
	spend.Store
	by         time.Duration
	unfinished map[string]spend.Hold
}

func (s *later) Read(ctx context.Context, q spend.Query) (spend.View, error) {
	q.Window -= s.by
	v, err := s.Store.Read(ctx, q)
	if err != nil {
		return v, err
	}
	for _, h := range s.unfinished {
		leftTheWindow := h.State == spend.Settled && h.ClosedAt.Before(v.Now.Add(-q.Window))
		mayHaveEnded := h.Open() && h.Kind != spend.Missing && h.LiveUntil().Before(v.Now.Add(s.by))
		if leftTheWindow || mayHaveEnded {
			discount(&v, h.Usage(), ledger.SourceKey(q.Source))
		}
	}
	return v, nil
}

// discount takes an unfinished hold out of a view of that source.
func discount(v *spend.View, u spend.Usage, source string) {
	less := func(sum decimal.Decimal, part decimal.Decimal) decimal.Decimal { // the hold may have closed since it was read
		return decimal.Max(sum.Sub(part), decimal.Zero)
	}
	s := &v.Standing
	s.Held = less(s.Held, u.Held)
	s.InWindow = less(s.InWindow, u.Floating)
	if u.Source == source {
		s.SourceHeld = less(s.SourceHeld, u.Held)
		s.SourceInWindow.Decimal = less(s.SourceInWindow.Decimal, u.Floating)
	}
	if u.IsLoss {
		s.Loss.Decimal = s.Loss.Decimal.Sub(u.Floating)
	}
	if sum, asked := v.Payees[u.Payee]; asked {
		v.Payees[u.Payee] = less(sum, u.Floating)
	}
}
