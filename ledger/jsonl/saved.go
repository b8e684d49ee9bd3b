package jsonl

import (
	"context"
	"errors"
	"strconv"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
)

// restore starts the cache from the ledger's checkpoint. That has the tally as
// its state, and a row with the offset of the first line of each ID.
func (s *Store) restore(v view, afresh bool) {
	saved, tally := checkpoint.Open[ledgerline.Saved](s.path, v.f, afresh)
	if saved.Size() > v.whole { // another process saved it after v was taken
		saved, tally = checkpoint.Open[ledgerline.Saved](s.path, v.f, true)
	}
	s.cache = cache{mark: s.mark, saved: saved, savedTally: tally, indexed: saved.Size(), ids: map[string]int64{}}
}

// offsetOf is where the first line with an ID starts, among those indexed.
func (s *Store) offsetOf(id string) (offset int64, known bool, err error) {
	key := checkpoint.Key(id)
	value, known, err := s.saved.Get(key)
	if known {
		offset, err = strconv.ParseInt(value, 36, 64)
		return offset, true, err
	}
	offset, known = s.ids[key]
	return offset, known, err
}

// saveIfDue leaves a checkpoint once enough lines are beyond the last one. One
// that cannot be made only costs time. The caller holds the lock.
func (s *Store) saveIfDue(ctx context.Context, v view) {
	due := s.saved.Due(v.whole)
	if s.considered > 0 {
		due = checkpoint.Outgrown(s.considered, v.whole)
	}
	if s.considered == 0 || due {
		s.considered = v.whole
	}
	if !due {
		return
	}
	err := checkpoint.Retry(func(afresh bool) error {
		// What this process read earlier may have been edited since.
		s.restore(v, afresh)
		t, err := s.totals(ctx, view{v.f, v.whole, v.whole})
		if err == nil && !t.Whole() {
			err = ledgerline.ErrTooManyScopes
		}
		if err := errors.Join(err, s.indexUpTo(ctx, v)); err != nil {
			return err
		}
		rows := make([]checkpoint.Row, 0, len(s.ids))
		for key, offset := range s.ids {
			if _, earlier, err := s.saved.Get(key); err != nil {
				return err
			} else if !earlier {
				rows = append(rows, checkpoint.Row{Key: key, Value: strconv.FormatInt(offset, 36)})
			}
		}
		return checkpoint.Save(&s.saved, v.f, v.whole, t.Save(), rows)
	})
	if err == nil {
		s.restore(v, false)
	}
}
