package jsonl_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

// blockedWriter is a ledger whose file another process has locked, and in which
// an append waits for that lock. finish lets the append through, and fails the
// test if it had given up by then.
func blockedWriter(t *testing.T, content string) (store *jsonl.Store, finish func()) {
	path := filepath.Join(t.TempDir(), "ledger.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	unlock, err := disk.Lock(t.Context(), path)
	require.NoError(t, err)
	store = jsonl.New(path)
	appended := make(chan error, 1)
	go func() { appended <- store.Append(t.Context(), entry(1)) }()
	synctest.Wait()
	return store, func() {
		unlock()
		require.NoError(t, <-appended)
	}
}

func TestAReaderDoesNotWaitForABlockedWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, finish := blockedWriter(t, line("x402", "5"))
		defer finish()
		summary, err := store.Summary(t.Context(), wallet, "")
		require.NoError(t, err)
		require.Equal(t, "5", summary.Wallet.Net.String())
		_, _, err = store.Find(t.Context(), "none")
		require.NoError(t, err)
		_, err = store.Faults(t.Context())
		require.NoError(t, err)
		for _, err := range store.Lines(t.Context()) {
			require.NoError(t, err)
		}
	})
}

func TestASecondWriterGivesUpAtItsOwnDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, finish := blockedWriter(t, "")
		defer finish()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, store.Append(ctx, entry(2)), context.DeadlineExceeded)
	})
}

func TestAReaderOfAnUnfinishedLineGivesUpAtItsOwnDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, finish := blockedWriter(t, `{"wallet":`)
		defer finish()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := store.Summary(ctx, wallet, "")
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
