// Package ctxlock is a mutex whose wait ends with its context. It is for a lock
// that may be held across slow work, such as the wait for a file lock.
package ctxlock

import (
	"context"
	"fmt"
	"sync"
)

// Mutex is a lock within one process. The zero value is unlocked.
type Mutex struct {
	once sync.Once
	held chan struct{} // has one element while the lock is held
}

// Lock waits for the lock until ctx ends. A free lock is taken even if ctx has
// ended already, so that a caller who gave up can still record what happened.
func (m *Mutex) Lock(ctx context.Context) error {
	m.once.Do(func() { m.held = make(chan struct{}, 1) })
	select {
	case m.held <- struct{}{}:
		return nil
	default:
	}
	select {
	case m.held <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("in use by another call: %w", context.Cause(ctx))
	}
}

// Unlock releases the lock, which must be held.
func (m *Mutex) Unlock() {
	select {
	case <-m.held:
	default:
		panic("ctxlock: unlock of an unlocked Mutex")
	}
}
