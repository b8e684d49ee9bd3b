package jsonl

import (
	"context"
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// lockWait bounds the wait for a process that hangs while it has the lock.
const lockWait = time.Minute

// lockFile locks the ledger itself, so it holds under every name the file has.
// The caller must not hold s.mu.
func (s *Store) lockFile(ctx context.Context) (unlock func(), err error) {
	if err := s.writeTurn.Lock(ctx); err != nil {
		return nil, fmt.Errorf("lock %s: %w", s.path, err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	unlockFile, err := disk.Lock(ctx, s.path)
	if err != nil {
		s.writeTurn.Unlock()
		return nil, err
	}
	return func() {
		unlockFile()
		s.writeTurn.Unlock()
	}, nil
}

// lockView takes s.mu and opens the file. Unless it fails, the caller closes
// the view and unlocks s.mu.
func (s *Store) lockView(ctx context.Context) (view, error) {
	if err := s.mu.Lock(ctx); err != nil {
		return view{}, fmt.Errorf("read %s: %w", s.path, err)
	}
	v, err := s.open()
	if err != nil {
		s.mu.Unlock()
	}
	return v, err
}

// lockSteadyView is lockView for a reader, which ordinarily needs no file lock.
// A last line with no newline may be an append in progress, so then it waits
// for the file lock and looks again.
func (s *Store) lockSteadyView(ctx context.Context) (view, error) {
	v, err := s.lockView(ctx)
	if err != nil || v.whole == v.size {
		return v, err
	}
	v.close()
	s.mu.Unlock()

	unlock, err := s.lockFile(ctx)
	if err != nil {
		return view{}, err
	}
	defer unlock()
	return s.lockView(ctx)
}
