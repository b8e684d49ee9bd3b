package journal

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/wakepurse/wakepurse/chain/spend"
)

// listBatch is how many records are read each time that a listing takes the lock.
const listBatch = 1024

func (s *Store) Holds(ctx context.Context, all bool) iter.Seq2[spend.Hold, error] {
	return func(yield func(spend.Hold, error) bool) {
		for r, err := range s.Records(ctx, all) {
			if err != nil {
				yield(spend.Hold{}, err)
				return
			}
			if r.Hold != nil && !yield(*r.Hold, nil) {
				return
			}
		}
	}
}

// Records yields the last record of each key, oldest key first: all of them,
// or only the unfinished. It holds no lock while it yields.
func (s *Store) Records(ctx context.Context, all bool) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		spans, err := s.listSpans(ctx, all)
		if err != nil {
			yield(Record{}, err)
			return
		}
		for batch := range slices.Chunk(spans, listBatch) {
			records, err := s.loadSpans(ctx, batch)
			if err != nil {
				yield(Record{}, err)
				return
			}
			for _, r := range records {
				if !yield(r, nil) {
					return
				}
			}
		}
	}
}

// listSpans finds the records that Records yields, in order.
func (s *Store) listSpans(ctx context.Context, all bool) (spans []span, err error) {
	err = s.locked(ctx, false, func(f File) error {
		x := &s.index
		if all && x.saved.Size() > 0 { // do without the checkpoint, so that every line is checked
			x = &index{}
			if err := x.catchUp(f); err != nil {
				return s.wrap(err)
			}
		}
		for _, a := range x.accounts {
			if all {
				spans = slices.AppendSeq(spans, maps.Values(a.spans))
			} else {
				spans = append(spans, a.unfinished()...)
			}
		}
		return nil
	})
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.First, b.First) })
	return spans, err
}

func (s *Store) loadSpans(ctx context.Context, spans []span) ([]Record, error) {
	records := make([]Record, len(spans))
	err := s.locked(ctx, false, func(f File) (err error) {
		if f == nil {
			return s.wrap(errors.New("it was removed while in use"))
		}
		for i, at := range spans {
			records[i], err = load(f, at)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return records, err
}
