package earn_test

import (
	"context"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

// afterAppend is a ledger that calls do once a line is written.
type afterAppend struct {
	ledger.Store
	do func()
}

func (s afterAppend) Append(ctx context.Context, e ledger.Entry) error {
	defer s.do()
	return s.Store.Append(ctx, e)
}

func TestACancelledRecordHaltsTheWalletWithoutWaitingForABlockedWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "ledger.jsonl")
		store := jsonl.New(path)
		cost := ledger.Entry{Wallet: wallet, Cost: usdc("1"), Net: usdc("-1")}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var unlock func()
		blocked := make(chan error, 1)
		books := newBooks()
		books.Ledger = afterAppend{store, func() {
			var err error
			unlock, err = disk.Lock(t.Context(), path)
			require.NoError(t, err)
			go func() { blocked <- store.Append(t.Context(), cost) }()
			synctest.Wait()
			cancel()
		}}

		r, err := books.Record(ctx, cost)
		require.NoError(t, err)
		require.Equal(t, "-1", r.Verdict.Wallet.Net.Decimal.String())
		state, err := books.Switch.Read(t.Context())
		require.NoError(t, err)
		require.True(t, state.On)

		unlock()
		require.NoError(t, <-blocked, "the other writer was still waiting")
	})
}
