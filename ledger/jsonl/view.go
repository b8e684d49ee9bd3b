package jsonl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/running"
	"github.com/wakepurse/wakepurse/ledger"
)

// view is the file at one moment. An absent file is an empty view.
type view struct {
	f     *os.File
	whole int64 // the end of the last line that has its newline
	size  int64
}

func (v view) close() {
	if v.f != nil {
		v.f.Close()
	}
}

// cache is what earlier calls learned of whole lines. A last line with no
// newline may yet grow, so it is read afresh each time.
type cache struct {
	mark disk.Mark

	saved      checkpoint.Checkpoint
	savedTally ledgerline.Saved

	tally   *ledgerline.Tally
	tallied int64

	// ids holds the offset of the first line of each ID beyond the checkpoint,
	// under its checkpoint.Key. It is filled only when something looks an ID up.
	ids     map[string]int64
	indexed int64

	// losses has the lines from the checkpoint up to lossesCounted. It is filled only
	// when something asks for a loss, or saves a checkpoint.
	losses        running.Totals
	lossesCounted int64
}

// open looks at the file, and forgets the cache unless the file only grew.
// The caller holds s.mu.
func (s *Store) open() (view, error) {
	f, info, err := disk.OpenRegular(s.path)
	if f == nil {
		s.cache = cache{}
		return view{}, err
	}
	continues, err := s.mark.Move(f, info)
	v := view{f: f, whole: info.Size(), size: info.Size()}
	if err == nil && !s.mark.EndsInNewline() {
		v.whole, err = lineStart(f, 0, v.size)
	}
	if err != nil {
		s.cache = cache{}
		v.close()
		return view{}, fmt.Errorf("read %s: %w", s.path, err)
	}
	if !continues {
		s.restore(v, false)
	}
	return v, nil
}

// totals is the tally of every line in v.
func (s *Store) totals(ctx context.Context, v view) (*ledgerline.Tally, error) {
	if s.tally == nil {
		s.tally, s.tallied = ledgerline.Restore(s.savedTally, s.pinned), s.saved.Size()
	}
	t := s.tally
	err := tallyRange(ctx, t, v.f, s.tallied, v.whole)
	if s.tallied = v.whole; err == nil && v.whole < v.size {
		t = t.Clone()
		err = tallyRange(ctx, t, v.f, v.whole, v.size)
	}
	if err != nil {
		s.tally = nil
		return nil, fmt.Errorf("read %s: %w", s.path, err)
	}
	return t, nil
}

func (s *Store) indexUpTo(ctx context.Context, v view) error {
	err := scan(ctx, v.f, s.indexed, v.whole, func(line rawLine) error {
		if id := s.reader.ID(line.bytes); id != "" {
			key := checkpoint.Key(id)
			if _, seen := s.ids[key]; !seen {
				s.ids[key] = line.offset
			}
		}
		return nil
	})
	if err == nil {
		s.indexed = v.whole
	}
	return err
}

// find is the first entry in v with the given ID.
func (s *Store) find(ctx context.Context, v view, id string) (e ledger.Entry, found bool, err error) {
	if id == "" {
		return e, false, nil
	}
	var offset int64
	var indexed bool
	err = s.withCheckpoint(v, func() error {
		if err = s.indexUpTo(ctx, v); err == nil {
			offset, indexed, err = s.offsetOf(id)
		}
		return err
	})
	if err != nil {
		return e, false, fmt.Errorf("read %s: %w", s.path, err)
	}
	if !indexed {
		offset = v.whole
	}
	err = scan(ctx, v.f, offset, v.size, func(raw rawLine) error {
		line, _ := s.reader.Parse(0, raw.bytes)
		e = line.Entry
		return io.EOF
	})
	if err != nil && !errors.Is(err, io.EOF) {
		return e, false, fmt.Errorf("read %s: %w", s.path, err)
	}
	if e.ID() == id {
		return e, true, v.f.Sync() // its writer may have died before syncing it
	}
	if indexed {
		s.cache = cache{}
		return ledger.Entry{}, false, fmt.Errorf("%s was edited while in use; try again", s.path)
	}
	return ledger.Entry{}, false, nil
}

// findIncome is the first entry in v with the given ID that earns something.
func (s *Store) findIncome(ctx context.Context, v view, id string) (e ledger.Entry, found bool, err error) {
	err = scan(ctx, v.f, 0, v.size, func(raw rawLine) error {
		if s.reader.ID(raw.bytes) != id {
			return nil
		}
		if line, _ := s.reader.Parse(0, raw.bytes); line.Entry.Earn.IsPositive() {
			e, found = line.Entry, true
			return io.EOF
		}
		return nil
	})
	if err != nil && !errors.Is(err, io.EOF) {
		return e, false, fmt.Errorf("read %s: %w", s.path, err)
	}
	return e, found, nil
}
