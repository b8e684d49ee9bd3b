package journal

import (
	"context"
	"errors"
	"maps"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
)

var errIncomplete = errors.New("it was opened without its ledger or its kill switch")

// view answers q. The index is up to date with f.
func (s *Store) view(ctx context.Context, f File, q spend.Query) (spend.View, error) {
	a := s.account(q.Account)
	v := spend.View{Now: s.Now().UTC(), Holds: map[string]spend.Hold{}, Memos: map[string]spend.Memo{}}
	for _, key := range q.Keys {
		h, found, err := s.hold(ctx, f, a, key)
		if err != nil {
			return v, err
		}
		if found {
			v.Holds[key] = h
		}
	}
	for _, key := range q.Memos {
		r, err := s.lastRecord(f, a, name{memoKind, key})
		if err != nil {
			return v, err
		}
		if r.Memo != nil {
			v.Memos[key] = r.Memo.Memo
		}
	}
	if q.Unfinished {
		maps.Copy(v.Holds, a.holds)
		maps.Copy(v.Memos, a.memos)
	}
	v.NextNonce = a.NextNonce
	v.Attempts = a.Attempts
	if !q.Standing {
		return v, nil
	}
	return s.withStanding(ctx, v, a, q)
}

// withStanding adds the account's totals, the kill switch and the ledger to v.
func (s *Store) withStanding(ctx context.Context, v spend.View, a *account, q spend.Query) (spend.View, error) {
	spent, err := s.spentSince(a, v.Now.Add(-q.Window))
	if err != nil {
		return v, s.wrap(err)
	}
	v.Standing = guard.Standing{
		Wallet:     q.Account.Wallet,
		Held:       a.Held,
		SourceHeld: a.HeldBy[ledger.SourceKey(q.Source)],
		Paid:       a.Paid,
		InWindow:   a.Floating.Add(spent),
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
	return v, nil
}

// hold is the hold of a key: from memory if it is unfinished, and else from the log.
func (s *Store) hold(ctx context.Context, f File, a *account, key string) (_ spend.Hold, found bool, _ error) {
	if h, unfinished := a.holds[key]; unfinished && h.Open() && h.Kind.InLedger() {
		if err := s.settleIfBooked(ctx, f, h); err != nil {
			return spend.Hold{}, false, err
		}
	}
	if h, unfinished := a.holds[key]; unfinished {
		return h, true, nil
	}
	r, err := s.lastRecord(f, a, name{holdKind, key})
	if err != nil || r.Hold == nil {
		return spend.Hold{}, false, err
	}
	return *r.Hold, true, nil
}

// lastRecord is the last record of a key, or the zero Record.
func (s *Store) lastRecord(f File, a *account, n name) (Record, error) {
	at, known, err := s.find(a, n)
	if err != nil {
		return Record{}, s.wrap(err)
	}
	if !known {
		return Record{}, nil
	}
	r, err := load(f, at)
	if err != nil {
		return Record{}, s.wrap(err)
	}
	if id, found := r.name(); id != a.id || found != n {
		return Record{}, s.wrap(errEdited)
	}
	return r, nil
}
