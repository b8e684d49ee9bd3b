package disk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked means another holder has the lock.
var ErrLocked = errors.New("locked by another process")

// Lock waits, until ctx ends, for the exclusive lock on path, which it creates
// if need be. The lock excludes other goroutines as well as other processes,
// and the kernel drops it when its holder dies.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		unlock, err := TryLock(path)
		if !errors.Is(err, ErrLocked) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("%w: %w", err, context.Cause(ctx))
		case <-time.After(pause):
		}
	}
}

// TryLock is Lock without the wait: it returns ErrLocked at once.
func TryLock(path string) (unlock func(), err error) {
	lock := flock.New(path)
	held, err := lock.TryLock()
	if errors.Is(err, os.ErrNotExist) {
		if err := MkdirAll(filepath.Dir(path)); err != nil {
			return nil, err
		}
		held, err = lock.TryLock()
	}
	if err == nil && !held {
		err = ErrLocked
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil // closing the file releases it whatever Unlock says
}
