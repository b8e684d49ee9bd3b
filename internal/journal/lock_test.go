package journal_test

import (
	"context"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/disk"
)

func TestACallBehindABlockedOneGivesUpAtItsOwnDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "journal")
		unlock, err := disk.Lock(t.Context(), path)
		require.NoError(t, err)
		store := open(path)
		first := make(chan error, 1)
		go func() { first <- put(t, store, accounts[0], spend.Change{}) }()
		synctest.Wait()

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = store.Read(ctx, spend.Query{Account: accounts[0]})
		require.ErrorIs(t, err, context.DeadlineExceeded)

		unlock()
		require.NoError(t, <-first, "the first call was still waiting")
	})
}
