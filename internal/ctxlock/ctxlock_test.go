package ctxlock_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/ctxlock"
)

func TestAnEndedContextTakesAFreeLockAndDoesNotWaitForAHeldOne(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	var m ctxlock.Mutex
	for range 100 {
		require.NoError(t, m.Lock(ended))
		require.ErrorIs(t, m.Lock(ended), context.Canceled)
		m.Unlock()
	}
	require.Panics(t, m.Unlock)
}
