// Package grace is for writing down what has already happened, after the caller
// has given up.
package grace

import (
	"context"
	"time"
)

// Extend returns a context that outlasts ctx by the given time, counted from now
// if ctx has ended already.
func Extend(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(by):
			cancel()
		case <-extended.Done():
		}
	})
	return extended, func() {
		stop()
		cancel()
	}
}
