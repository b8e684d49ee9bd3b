package journal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/ctxlock"
	"github.com/wakepurse/wakepurse/ledger"
)

// Log is where the records are.
type Log interface {
	// Lock opens the log for the caller alone. Unless create is set, a log that
	// does not exist gives a nil File.
	Lock(ctx context.Context, create bool) (File, error)
	fmt.Stringer
}

// File is a locked Log.
type File interface {
	io.ReaderAt
	Size() int64
	// Continues reports whether the log only grew since it was last locked.
	Continues() bool
	// Append is durable when it returns nil. Otherwise any first part may be there.
	Append(data []byte) error
	Sync() error
	Unlock()
}

// Store implements spend.Store.
type Store struct {
	Log    Log
	Ledger ledger.Store
	Switch guard.Switch
	Now    func() time.Time

	mu ctxlock.Mutex // held while waiting for the Log, too
	index
	lastWritten atomic.Pointer[written]
}

// locked runs do on the whole log. The File is nil if there is no log yet.
func (s *Store) locked(ctx context.Context, create bool, do func(File) error) error {
	if err := s.mu.Lock(ctx); err != nil {
		return s.wrap(err)
	}
	defer s.mu.Unlock()
	f, err := s.Log.Lock(ctx, create)
	if err != nil {
		return fmt.Errorf("spend journal: %w", err)
	}
	if f == nil {
		s.forgetIndex()
		return do(nil)
	}
	defer f.Unlock()
	if !f.Continues() {
		s.forgetIndex()
	}
	// A checkpoint can fail only before anything is written, so do may run again.
	return checkpoint.Retry(func(afresh bool) error {
		if err := s.refreshIndex(f, afresh); err != nil {
			s.forgetIndex()
			return s.wrap(err)
		}
		err := do(f)
		if errors.Is(err, checkpoint.ErrStale) {
			s.forgetIndex()
		}
		return err
	})
}

// refreshIndex brings the index up to the end of f. Ordinarily that means reading
// the new records. On first use, and once a file has grown by much, it starts
// over from the file's checkpoint.
func (s *Store) refreshIndex(f File, afresh bool) error {
	onDisk, ok := f.(*diskFile)
	if ok && (s.size == 0 || checkpoint.Outgrown(s.sizeAtStart, f.Size())) {
		return s.start(onDisk, afresh)
	}
	return s.catchUp(f)
}

func (s *Store) forgetIndex() { s.index = index{} }

func (s *Store) wrap(err error) error { return fmt.Errorf("spend journal %s: %w", s.Log, err) }

func (s *Store) Read(ctx context.Context, q spend.Query) (v spend.View, err error) {
	err = s.locked(ctx, false, func(f File) error {
		v, err = s.view(ctx, f, q)
		return err
	})
	return v, err
}

func (s *Store) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	return s.locked(ctx, true, func(f File) error {
		v, err := s.view(ctx, f, q)
		if err != nil {
			return err
		}
		change, err := decide(v)
		if err != nil {
			return err
		}
		records, err := Records(q.Account, v, change)
		if err != nil {
			return err
		}
		for _, r := range records { // the checkpoint must fail now, if it is going to
			if err := s.admit(r); err != nil {
				return s.wrap(err)
			}
		}
		// The ledger goes first. If the journal then misses the news, the cost
		// counts twice until view finds the line, which errs on the safe side.
		if change.Cost != nil {
			if _, _, err := s.Ledger.AppendOnce(ctx, *change.Cost); err != nil {
				return err
			}
		}
		var stopErr error
		if change.Stop != "" {
			stopErr = s.Switch.Stop(ctx, change.Stop)
		}
		return errors.Join(s.write(f, records), stopErr)
	})
}

// write appends records and takes them into the index.
func (s *Store) write(f File, records []Record) (err error) {
	if len(records) == 0 {
		return nil
	}
	data := []byte(s.pendingSeal)
	lengths := make([]int64, len(records))
	for i, r := range records {
		start := len(data)
		data, err = Encode(data, r)
		if err != nil {
			return err
		}
		lengths[i] = int64(len(data) - start)
		if lengths[i] >= maxLineBytes {
			return s.wrap(errors.New("a record is over 16 MiB"))
		}
	}
	offset := f.Size() + int64(len(s.pendingSeal))
	if err := f.Append(data); err != nil {
		return s.wrap(err) // the next catchUp reads whatever part of it is there
	}

	if s.pendingSeal != "" {
		s.pendingSeal = ""
		s.lines++
	}
	for i, r := range records {
		if err := s.apply(r, offset, lengths[i]); err != nil {
			s.forgetIndex()
			return s.wrap(err)
		}
		offset += lengths[i]
	}
	last := len(records) - 1
	s.lastWritten.Store(&written{records[last], data[len(data)-int(lengths[last]):]})
	s.size = offset
	s.lines += len(records)
	return nil
}
