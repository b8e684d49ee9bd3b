package spend_test

import (
	"context"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
)

func TestObserveSettlesAndNeverSends(t *testing.T) {
	const wallet, payee = "0x1111111111111111111111111111111111111111", "0x2222222222222222222222222222222222222222"
	for _, dropped := range []bool{false, true} {
		c := &sandbox.Chain{Manual: true}
		c.Pay(payee, wallet, 1_000_000)
		c.Mine()
		one := decimal.NewFromInt(1)
		e := &spend.Engine{
			Store: sandbox.NewBooks(nil).Journal, Account: chain.USDC(sandbox.ChainID, wallet), Rail: c.Rail(wallet), Wait: time.Nanosecond,
			Policy: guard.Policy{Unbooked: true, WindowCap: decimal.NewNullDecimal(one), Window: time.Hour},
			Sleep:  func(context.Context, time.Duration) error { return nil },
		}
		_, err := e.Send(t.Context(), spend.Request{Key: "k", Payee: payee, Amount: one})
		require.ErrorIs(t, err, spend.ErrOpen)
		if dropped {
			c.Drop()
		}
		for range 2 {
			c.Mine()
			require.NoError(t, e.Observe(t.Context()))
		}
		holds, err := e.Holds(t.Context(), "k")
		require.NoError(t, err)
		require.Equal(t, dropped, holds["k"].Open())
	}
}
