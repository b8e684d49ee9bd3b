package journal

import (
	"context"
	"errors"
	"maps"

	"github.com/wakepurse/wakepurse/chain/spend"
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
