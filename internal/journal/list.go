package journal

import (
	"cmp"
	"context"
	"errors"
	"iter"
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
		batches, err := s.listSpans(ctx, all)
		if err != nil {
			yield(Record{}, err)
			return
		}
		for _, batch := range batches {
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

// listSpans finds the records that Records yields, in order and in batches.
func (s *Store) listSpans(ctx context.Context, all bool) (batches [][]latestRecord, err error) {
	err = s.locked(ctx, false, func(f File) error {
		if f == nil || !all {
			batches = s.unfinishedBatches()
			return nil
		}
		batches, err = readLatest(f)
		if err != nil {
			return s.wrap(err)
		}
		return nil
	})
	return batches, err
}

func (x *index) unfinishedBatches() [][]latestRecord {
	var spans []span
	for _, a := range x.accounts {
		spans = append(spans, a.unfinished()...)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.First, b.First) })
	var records []latestRecord
	for _, at := range spans {
		records = append(records, latestRecord{offset: at.Offset, length: int32(at.Length)})
	}
	return slices.Collect(slices.Chunk(records, listBatch))
}

func (s *Store) loadSpans(ctx context.Context, spans []latestRecord) ([]Record, error) {
	records := make([]Record, len(spans))
	err := s.locked(ctx, false, func(f File) (err error) {
		if f == nil {
			return s.wrap(errors.New("it was removed while in use"))
		}
		for i, at := range spans {
			records[i], err = load(f, span{Offset: at.offset, Length: int64(at.length)})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return records, err
}
