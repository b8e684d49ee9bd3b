// Package ctxlock is a mutex whose wait ends with its context. It is for a lock
// that may be held across slow work, such as the wait for a file lock.
package ctxlock

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Mutex is a lock within one process. The zero value is unlocked.
type Mutex struct {
	once sync.Once
	held *semaphore.Weighted
}

// Lock waits for the lock until ctx ends. A free lock is taken even if ctx has
// ended already, so that a caller who gave up can still record what happened.
func (m *Mutex) Lock(ctx context.Context) error {
	m.once.Do(func() { m.held = semaphore.NewWeighted(1) })
	if m.held.TryAcquire(1) || m.held.Acquire(ctx, 1) == nil {
		return nil
	}
	return fmt.Errorf("in use by another call: %w", context.Cause(ctx))
}

// Unlock releases the lock, which must be held.
func (m *Mutex) Unlock() { m.held.Release(1) }
