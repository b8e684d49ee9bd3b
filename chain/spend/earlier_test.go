package spend_test

import (
	"context"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
)

// hasty takes the loss of a nonce for final as soon as it is in a block, as
// earlier releases did. Their journals have such holds.
type hasty struct{ chain.Rail }

func (r hasty) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	all := r.Rail.Probe(ctx, payments)
	for i, e := range all {
		if e.Outcome == chain.Included {
			all[i].Outcome = chain.Dead
		}
	}
	return all
}

// signedTwice gives the two transactions of a plain transfer that was signed
// anew in haste, after a reorg has undone the reason for that.
func signedTwice(t *testing.T) (c *slowChain, first, second chain.Attempt) {
	c = newSlowChain()
	c.Plain = true
	c.Depth = 100
	c.sendUnmined(t, "k")
	first = c.hold(t).Attempts[0]
	c.Drop()
	c.Pay(sender, receiver, 0)
	c.Mine()
	c.engine.Rail = hasty{c.engine.Rail}
	c.sendUnmined(t, "k")
	second = c.hold(t).Attempts[1]
	c.engine.Rail = c.Rail(sender)
	c.Reorg()
	c.Drop()
	c.Plain = false // which must not change how the hold ends
	return c, first, second
}

func (c *slowChain) hold(t *testing.T) spend.Hold {
	holds, err := c.engine.Holds(t.Context(), "k")
	require.NoError(t, err)
	return holds["k"]
}

func TestAnEarlierAttemptThatLandsAfterAllPaysTheHold(t *testing.T) {
	c, first, _ := signedTwice(t)
	require.NoError(t, c.engine.Rail.Broadcast(t.Context(), first))
	c.Mine()
	_, err := c.engine.Resume(t.Context())
	require.NoError(t, err)
	c.Mine()
	require.Equal(t, first.ID, c.hold(t).Tx)
	c.requirePaidOnce(t)
}

func TestNothingIsSentWhileAnEarlierAttemptCanLand(t *testing.T) {
	c, _, second := signedTwice(t)
	_, err := c.engine.Resume(t.Context())
	require.ErrorContains(t, err, "signed anew once that is finalized")
	balance, err := c.Balance(t.Context(), receiver, 0)
	require.NoError(t, err)
	require.Zero(t, balance)

	for range 100 {
		c.Mine()
	}
	_, err = c.engine.Resume(t.Context())
	require.NoError(t, err)
	require.Equal(t, second.ID, c.hold(t).Tx)
	c.requirePaidOnce(t)
}

func TestIfBothLandBothCount(t *testing.T) {
	c, first, second := signedTwice(t)
	require.NoError(t, c.engine.Rail.Broadcast(t.Context(), first))
	require.NoError(t, c.engine.Rail.Broadcast(t.Context(), second))
	c.Mine()
	require.NoError(t, c.engine.Observe(t.Context()))
	require.Equal(t, "2", c.hold(t).Cost.String())
	require.Contains(t, c.hold(t).Note, "paid again, by "+second.ID)
}

// slow takes a minute over each probe.
type slow struct {
	chain.Rail
	c      *slowChain
	probes *int
}

func (r slow) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	r.c.now = r.c.now.Add(time.Minute)
	*r.probes++
	return r.Rail.Probe(ctx, payments)
}

func TestASlowNodesAnswersCountAsWaiting(t *testing.T) {
	c := newSlowChain()
	probes := 0
	c.engine.Rail = slow{c.engine.Rail, c, &probes}
	c.pause = func() {}
	_, err := c.engine.Send(t.Context(), spend.Request{Key: "k", Payee: receiver, Amount: decimal.NewFromInt(1)})
	require.ErrorIs(t, err, spend.ErrOpen)
	require.Equal(t, 2, probes, "the default wait of 30 s is over after the first")
}
