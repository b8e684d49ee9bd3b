package wakepurse

import (
	"context"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// adopt makes the payouts that other tools logged count in e's store. Every
// question of what may be spent needs this first.
func (p *Purse) adopt(ctx context.Context, e *spend.Engine) error {
	if isNil(p.parts.UBILog) {
		return nil
	}
	payer := payout.Payer{Engine: e, Log: p.parts.UBILog}
	return payer.Adopt(ctx)
}

// prepareToReserve brings up to date what a reservation relies on.
func (p *Purse) prepareToReserve(ctx context.Context, e *spend.Engine) error {
	_ = p.checker.CheckAndSave(ctx) // if this fails, the journal refuses
	return p.adopt(ctx, e)
}

// askingEngine is engine for questions. It counts other tools' payouts, and
// stores nothing.
func (p *Purse) askingEngine(ctx context.Context) (*spend.Engine, error) {
	e, err := p.engine()
	if err != nil {
		return nil, err
	}
	e.Store = &preview{Store: p.guardedJournal(p.checker.Check)}
	return e, p.adopt(ctx, e)
}

// preview is a journal that stores no payout, and answers as if it had. If
// another process stores one meanwhile it counts twice, which errs on the safe side.
//
// The payouts are other tools' UBI, which counts against no payee, source or loss.
type preview struct {
	spend.Store
	payouts []spend.Hold
}

func (s *preview) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	v, err := s.Store.Read(ctx, q)
	if err != nil {
		return err
	}
	change, err := decide(v)
	s.payouts = append(s.payouts, change.Holds...)
	return err
}

func (s *preview) Read(ctx context.Context, q spend.Query) (spend.View, error) {
	v, err := s.Store.Read(ctx, q)
	for _, h := range s.payouts {
		usage := h.Usage()
		v.Standing.Paid = v.Standing.Paid.Add(usage.Paid)
		if !h.ClosedAt.Before(v.Now.Add(-q.Window)) {
			v.Standing.InWindow = v.Standing.InWindow.Add(usage.Spent)
		}
	}
	return v, err
}
