// Package journal is a spend.Store on an append-only log. The log is a file
// for real money, and memory for the sandbox and the crash simulation.
package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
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
		s.index = index{}
		return do(nil)
	}
	defer f.Unlock()
	if !f.Continues() {
		s.index = index{}
	}
	// A checkpoint can fail only before anything is written, so do may run again.
	return checkpoint.Retry(func(afresh bool) (err error) {
		if onDisk, ok := f.(*diskFile); ok && (s.size == 0 || checkpoint.Outgrown(s.started, f.Size())) {
			err = s.start(onDisk, afresh)
		} else {
			err = s.catchUp(f)
		}
		if err != nil {
			s.index = index{}
			return s.wrap(err)
		}
		if err = do(f); errors.Is(err, checkpoint.ErrStale) {
			s.index = index{}
		}
		return err
	})
}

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
	data, ends := []byte(s.ending), make([]int, len(records))
	for i, r := range records {
		start := len(data)
		if data, err = Encode(data, r); err != nil {
			return err
		}
		if ends[i] = len(data); ends[i]-start >= maxLineBytes {
			return s.wrap(errors.New("a record is over 16 MiB"))
		}
	}
	base, start := f.Size(), len(s.ending)
	if err := f.Append(data); err != nil {
		return s.wrap(err) // the next catchUp reads whatever part of it is there
	}
	if s.ending != "" {
		s.lines++
	}
	for i, r := range records {
		if err := s.apply(r, base+int64(start), int64(ends[i]-start)); err != nil {
			s.index = index{}
			return s.wrap(err)
		}
		start = ends[i]
	}
	s.size, s.lines, s.ending = base+int64(len(data)), s.lines+len(records), ""
	return nil
}

func (s *Store) view(ctx context.Context, f File, q spend.Query) (spend.View, error) {
	a := s.account(q.Account)
	v := spend.View{Now: s.Now().UTC(), Holds: map[string]spend.Hold{}, Memos: map[string]spend.Memo{}}
	for _, key := range q.Keys {
		if h, unfinished := a.holds[key]; unfinished && h.Kind == spend.Call {
			if err := s.heal(ctx, f, h); err != nil {
				return v, err
			}
		}
		if h, unfinished := a.holds[key]; unfinished {
			v.Holds[key] = h
		} else if r, err := s.last(f, a, name{holdKind, key}); err != nil {
			return v, err
		} else if r.Hold != nil {
			v.Holds[key] = *r.Hold
		}
	}
	for _, key := range q.Memos {
		if r, err := s.last(f, a, name{memoKind, key}); err != nil {
			return v, err
		} else if r.Memo != nil {
			v.Memos[key] = r.Memo.Memo
		}
	}
	if q.Unfinished {
		maps.Copy(v.Holds, a.holds)
		maps.Copy(v.Memos, a.memos)
	}
	if v.NextNonce, v.Attempts = a.NextNonce, a.Attempts; !q.Standing {
		return v, nil
	}
	spent, err := s.spentSince(a, v.Now.Add(-q.Window))
	if err != nil {
		return v, s.wrap(err)
	}
	v.Standing = guard.Standing{
		Wallet: q.Account.Wallet, Held: a.Held, SourceHeld: a.HeldBy[ledger.SourceKey(q.Source)], Paid: a.Paid,
		InWindow: a.Floating.Add(spent),
	}
	if v.Standing.Switch, v.StandingErr = s.Switch.Read(ctx); v.StandingErr == nil && !q.Unbooked {
		v.Standing.Books, v.StandingErr = s.Ledger.Summary(ctx, q.Account.Wallet, q.Source)
	}
	return v, nil
}

// last is the last record of a key, or the zero Record.
func (s *Store) last(f File, a *account, n name) (r Record, err error) {
	at, known, err := s.find(a, n)
	if known {
		r, err = load(f, at)
	}
	if known && err == nil {
		if id, found := r.name(); id != a.id || found != n {
			err = errEdited
		}
	}
	if err != nil {
		return Record{}, s.wrap(err)
	}
	return r, nil
}

// heal settles an open call whose cost reached the ledger just before a crash.
func (s *Store) heal(ctx context.Context, f File, h spend.Hold) error {
	line, found, err := s.Ledger.Find(ctx, ledger.Entry{Wallet: h.Wallet, Hold: h.Key}.ID())
	if err != nil || !found {
		return err
	}
	h.State, h.Final, h.Cost, h.ClosedAt = spend.Settled, true, line.Cost, line.Time.Add(time.Second)
	return s.write(f, []Record{{Hold: &h}})
}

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
		var spans []span
		err := s.locked(ctx, false, func(f File) error {
			x := &s.index
			if all && x.saved.Size() > 0 { // every line is read, and so checked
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
		for batch := range slices.Chunk(spans, 1024) {
			records := make([]Record, len(batch))
			err = s.locked(ctx, false, func(f File) (err error) {
				if f == nil {
					return s.wrap(errors.New("it was removed while in use"))
				}
				for i := 0; i < len(batch) && err == nil; i++ {
					records[i], err = load(f, batch[i])
				}
				return err
			})
			if err != nil {
				break
			}
			for _, r := range records {
				if !yield(r, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Record{}, err)
		}
	}
}
