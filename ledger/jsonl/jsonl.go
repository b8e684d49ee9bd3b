// Package jsonl keeps a ledger in a file of JSON lines, the format that the
// existing Node tools read and write.
//
// Earlier bytes never change. An append takes a lock on the file that holds
// across processes, and is synced before it returns. A Store remembers what it
// has read, so in a long-lived host each call costs only the new lines; a file
// that was replaced or shortened is read again from the start. A long ledger
// gets an index beside it, which does the same for a new process.
//
// A rewrite at the same length, and a change in the first or last kilobyte, are noticed too. An
// edit in the middle that comes together with an append is seen only by a new process.
package jsonl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/ctxlock"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
)

// Store is a [ledger.Store] in one file. It keeps no file open between calls.
type Store struct {
	path string

	// writeTurn queues this Store's calls for the file lock, so that only one
	// of them polls for it.
	writeTurn ctxlock.Mutex

	// mu guards the fields below. It is taken after the file lock, and never
	// held while waiting for it, so a reader does not wait for a blocked writer.
	mu       ctxlock.Mutex
	appender checkpoint.Appender
	reader   ledgerline.Reader
	pinned   map[ledgerline.Scope]bool
	cache
	considered int64 // the file's size when a checkpoint was last found due, or first found not to be
}

// New is the ledger at path. A missing file is an empty ledger, and the first
// append creates it and its folder.
func New(path string) *Store {
	return &Store{path: path, pinned: map[ledgerline.Scope]bool{}}
}

// Append implements [ledger.Store].
func (s *Store) Append(ctx context.Context, e ledger.Entry) error {
	_, _, err := s.append(ctx, e, "")
	return err
}

// AppendOnce implements [ledger.Store].
func (s *Store) AppendOnce(ctx context.Context, e ledger.Entry) (ledger.Entry, bool, error) {
	return s.append(ctx, e, e.ID())
}

func (s *Store) append(ctx context.Context, e ledger.Entry, unlessID string) (booked ledger.Entry, added bool, err error) {
	line, err := ledgerline.Encode(e)
	if err != nil {
		return booked, false, err
	}
	// Locking would create the target of a dangling link, or block on a pipe.
	f, _, err := disk.OpenRegular(s.path)
	if err != nil {
		return booked, false, err
	}
	view{f: f}.close()
	unlock, err := s.lockFile(ctx)
	if err != nil {
		return booked, false, err
	}
	defer unlock()
	v, err := s.lockView(ctx)
	if err != nil {
		return booked, false, err
	}
	defer s.mu.Unlock()
	defer v.close()
	if unlessID != "" {
		s.saveIfDue(ctx, v)
	}
	prior, found, err := s.find(ctx, v, unlessID)
	if err == nil && found && e.Repairs != "" {
		prior, found, err = s.findIncome(ctx, v, unlessID)
	}
	if err != nil || found {
		return prior, false, err
	}
	if e.Repairs != "" {
		t, err := s.totals(ctx, v)
		if err == nil {
			err = t.CheckRepair(e)
		}
		if err != nil {
			return booked, false, err
		}
	}
	line = append(line, '\n')
	if err := s.appender.Append(s.path, v.f, len(line), func() error { return disk.AppendLines(s.path, line) }); err != nil {
		return booked, false, fmt.Errorf("append to the ledger: %w", err)
	}
	return e, true, nil
}

// Find implements [ledger.Store].
func (s *Store) Find(ctx context.Context, id string) (ledger.Entry, bool, error) {
	v, err := s.lockSteadyView(ctx)
	if err != nil {
		return ledger.Entry{}, false, err
	}
	defer s.mu.Unlock()
	defer v.close()
	return s.find(ctx, v, id)
}

// Summary implements [ledger.Store].
func (s *Store) Summary(ctx context.Context, wallet, source string) (ledger.Summary, error) {
	v, err := s.lockSteadyView(ctx)
	if err != nil {
		return ledger.Summary{}, err
	}
	defer s.mu.Unlock()
	defer v.close()
	scope := ledgerline.ScopeOf(wallet, source)
	if !s.pinned[scope] {
		s.pinned[scope], s.pinned[ledgerline.Scope{Wallet: scope.Wallet}] = true, true
		if s.tally != nil && !s.tally.Whole() {
			s.tally = nil
		}
	}
	t, err := s.totals(ctx, v)
	if err != nil {
		return ledger.Summary{}, err
	}
	return t.Summary(scope), nil
}

// Lines implements [ledger.Store]. It yields the file as it was at the start.
func (s *Store) Lines(ctx context.Context) iter.Seq2[ledger.Line, error] { return s.LinesAfter(ctx, 0) }

// LinesAfter implements [ledger.Follower]. It only counts the lines that it skips.
func (s *Store) LinesAfter(ctx context.Context, skipped int64) iter.Seq2[ledger.Line, error] {
	return func(yield func(ledger.Line, error) bool) {
		v, err := s.lockSteadyView(ctx)
		if err != nil {
			yield(ledger.Line{}, err)
			return
		}
		s.mu.Unlock()
		defer v.close()
		var reader ledgerline.Reader
		var number int64
		err = scan(ctx, v.f, 0, v.size, func(raw rawLine) error {
			number++
			if number <= skipped {
				return nil
			}
			line, ok := reader.Parse(number, raw.bytes)
			if raw.tooLong != "" {
				line, ok = ledger.Line{Number: number, Fault: ledgerline.TooLong(number, raw.tooLong)}, true
			}
			if ok && !yield(line, nil) {
				return io.EOF
			}
			return nil
		})
		if err != nil && !errors.Is(err, io.EOF) {
			yield(ledger.Line{}, err)
		}
	}
}

// Faults implements [ledger.Store].
func (s *Store) Faults(ctx context.Context) ([]ledger.Fault, error) {
	v, err := s.lockSteadyView(ctx)
	if err != nil {
		return nil, err
	}
	defer s.mu.Unlock()
	defer v.close()
	t, err := s.totals(ctx, v)
	if err != nil {
		return nil, err
	}
	return slices.Clone(t.Faults), nil
}
