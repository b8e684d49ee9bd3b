package jsonl

import (
	"context"
	"errors"
	"strconv"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
)

// restore starts the cache from the ledger's checkpoint. That has the tally as
// its state. Its rows are the offset of the first line of each ID, and the running
// totals of each wallet's losses and gains.
func (s *Store) restore(v view, afresh bool) {
	saved, tally := checkpoint.Open[ledgerline.Saved](s.path, v.f, afresh)
	if saved.Size() > v.whole { // another process saved it after v was taken
		saved, tally = checkpoint.Open[ledgerline.Saved](s.path, v.f, true)
	}
	s.cache = cache{mark: s.mark, saved: saved, savedTally: tally, indexed: saved.Size(), ids: map[string]int64{}}
	s.lossesCounted = saved.Size()
}

// withCheckpoint runs read, and again from a restored cache if the checkpoint has changed.
func (s *Store) withCheckpoint(v view, read func() error) error {
	again := false
	return checkpoint.Retry(func(afresh bool) error {
		if again {
			s.restore(v, afresh)
		}
		again = true
		return read()
	})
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
		return s.saveInStretches(ctx, v)
	})
	if err == nil {
		s.restore(v, false)
	}
}

// stretchBytes is how much of a ledger is read into memory before it is saved.
const stretchBytes = 32 << 20

func (s *Store) saveInStretches(ctx context.Context, v view) error {
	for v.whole-s.saved.Size() > stretchBytes {
		end, err := lineStart(v.f, s.saved.Size(), s.saved.Size()+stretchBytes)
		if err != nil {
			return err
		}
		if end == s.saved.Size() { // one line fills the stretch
			break
		}
		if err := s.save(ctx, view{v.f, end, end}); err != nil {
			return err
		}
		s.restore(v, false)
		if s.saved.Size() < end { // what was saved cannot be opened
			break
		}
	}
	return s.save(ctx, view{v.f, v.whole, v.whole})
}

// save leaves a checkpoint of the lines in v, which ends in a newline.
func (s *Store) save(ctx context.Context, v view) error {
	t, err := s.totals(ctx, v)
	if err != nil {
		return err
	}
	if !t.Whole() {
		return ledgerline.ErrTooManyScopes
	}
	if err := errors.Join(s.indexUpTo(ctx, v), s.countLossesUpTo(ctx, v)); err != nil {
		return err
	}
	rows := make([]checkpoint.Row, 0, len(s.ids))
	for key, offset := range s.ids {
		_, earlier, err := s.saved.Get(key)
		if err != nil {
			return err
		}
		if !earlier {
			rows = append(rows, checkpoint.Row{Key: key, Value: strconv.FormatInt(offset, 36)})
		}
	}
	rows, err = s.losses.AppendRows(rows, &s.saved)
	if err != nil {
		return err
	}
	return checkpoint.Save(&s.saved, v.f, v.whole, t.Save(), rows)
}
