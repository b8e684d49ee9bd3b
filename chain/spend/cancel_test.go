package spend_test

import (
	"context"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/internal/disk"
)

func TestACancelledSendWaitsOnlyBrieflyForALockedJournal(t *testing.T) {
	for name, c := range map[string]struct {
		cancelAfter, unlockAfter time.Duration
		reported                 bool
	}{
		"the lock is soon free":           {0, 500 * time.Millisecond, true},
		"the lock stays held":             {0, 2 * time.Second, false},
		"cancelled while it waits":        {3 * time.Second, 5 * time.Second, false},
		"cancelled only after it is free": {6 * time.Second, 5 * time.Second, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "journal")
				books := sandbox.NewBooks(nil)
				network := newSlowChain()
				engine := network.engine
				engine.Store = spendfile.New(path, books.Ledger, books.Switch, nil)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				// At the first pause the run ends, and another process takes the lock.
				engine.Sleep = func(context.Context, time.Duration) error {
					unlock, err := disk.Lock(t.Context(), path)
					require.NoError(t, err)
					time.AfterFunc(c.unlockAfter, unlock)
					time.AfterFunc(c.cancelAfter, cancel)
					return context.Canceled
				}

				request := spend.Request{Key: "k", Payee: receiver, Amount: decimal.NewFromInt(1)}
				holds, err := engine.Send(ctx, request)
				require.ErrorIs(t, err, spend.ErrOpen)
				require.Equal(t, c.reported, len(holds) == 1, "it has the holds only if it waited for the lock")

				network.Mine()
				_, err = engine.Send(t.Context(), request)
				require.NoError(t, err)
				network.requirePaidOnce(t)
			})
		})
	}
}
