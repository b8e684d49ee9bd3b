package spend_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/nonces"
)

const sender, receiver = "0x1111111111111111111111111111111111111111", "0x2222222222222222222222222222222222222222"

// slowChain makes a block, and moves the clock, at each pause of its engine.
type slowChain struct {
	*sandbox.Chain
	engine *spend.Engine
	now    time.Time
	pause  func()
}

func newSlowChain() *slowChain {
	c := &slowChain{Chain: &sandbox.Chain{Manual: true}, now: time.Unix(1_800_000_000, 0)}
	c.Pay(receiver, sender, 10_000_000)
	c.Mine()
	c.pause = c.Mine
	c.engine = &spend.Engine{
		Store: sandbox.NewBooks(func() time.Time { return c.now }).Journal, Account: chain.USDC(sandbox.ChainID, sender), Rail: c.Rail(sender),
		Policy: guard.Policy{Unbooked: true, WindowCap: decimal.NewNullDecimal(decimal.NewFromInt(10)), Window: time.Hour},
		Sleep: func(_ context.Context, d time.Duration) error {
			c.now = c.now.Add(d)
			c.pause()
			return nil
		},
	}
	return c
}

// sendUnmined leaves a transfer of 1 USDC signed, and in no block.
func (c *slowChain) sendUnmined(t *testing.T, key string) {
	c.pause = func() {}
	c.engine.Wait = time.Nanosecond
	_, err := c.engine.Send(t.Context(), spend.Request{Key: key, Payee: receiver, Amount: decimal.NewFromInt(1)})
	require.ErrorIs(t, err, spend.ErrOpen)
	c.pause = c.Mine
	c.engine.Wait = 0
}

func (c *slowChain) requirePaidOnce(t *testing.T) {
	balance, err := c.Balance(t.Context(), receiver, 0)
	require.NoError(t, err)
	require.EqualValues(t, 1_000_000, balance)
}

// gapless refuses a nonce that is not the next, as nodes do for a delegated account.
type gapless struct{ chain.Rail }

func (r gapless) Broadcast(ctx context.Context, a chain.Attempt) error {
	if next, _ := r.Rail.(nonces.Node).PendingCount(ctx); *a.Nonce > next {
		return chain.ErrBusy
	}
	return r.Rail.Broadcast(ctx, a)
}

func TestAGapIsFilledWhenTheNodeRefusesWhatIsBehindIt(t *testing.T) {
	c := newSlowChain()
	c.engine.Rail = gapless{c.engine.Rail}
	c.Pay(sender, receiver, 0)
	c.sendUnmined(t, "k")
	c.Drop()
	_, err := c.engine.Resume(t.Context())
	require.NoError(t, err)
	c.requirePaidOnce(t)
}

func TestAGapIsFilledWhenEachWakeFindsTheAuthorizationExpired(t *testing.T) {
	c := newSlowChain()
	c.Now = func() time.Time { return c.now }
	c.Pay(sender, receiver, 0)
	c.SetFee(1 << 40) // which no transaction pays yet
	for range 5 {     // each signature doubles the wait for a higher fee
		c.Mine()
		c.sendUnmined(t, "k")
		c.now = c.now.Add(time.Hour)
	}
	c.Drop()
	c.SetFee(0)
	c.Mine()
	_, err := c.engine.Resume(t.Context())
	require.NoError(t, err)
	c.requirePaidOnce(t)
}

func TestAGapsFillerIsRepricedHoweverOldItIs(t *testing.T) {
	c := newSlowChain()
	c.Pay(sender, receiver, 0)
	c.sendUnmined(t, "k")
	c.Drop()
	c.pause = func() {}
	holds, err := c.engine.Resume(t.Context())
	require.ErrorIs(t, err, spend.ErrOpen)
	require.Len(t, holds, 2)
	require.Equal(t, spend.Signed, holds[1].State)

	c.SetFee(100)
	c.now = c.now.Add(time.Hour)
	c.pause = c.Mine
	_, err = c.engine.Resume(t.Context())
	require.NoError(t, err)
	c.requirePaidOnce(t)
}

func TestAFillerThatIsBehindAGapItselfGetsAFiller(t *testing.T) {
	c := newSlowChain()
	c.Pay(sender, receiver, 0)
	c.Pay(sender, receiver, 0)
	c.sendUnmined(t, "k") // at nonce 2
	c.Drop()
	c.Pay(sender, receiver, 0)
	c.pause = func() {}
	holds, err := c.engine.Resume(t.Context())
	require.ErrorIs(t, err, spend.ErrOpen)
	require.EqualValues(t, 1, *holds[1].Attempts[0].Nonce)

	c.Drop()
	c.pause = c.Mine
	_, err = c.engine.Resume(t.Context())
	require.NoError(t, err)
	c.requirePaidOnce(t)
}

// pruned has no old state, so it cannot find what took a nonce.
type pruned struct{ chain.Rail }

func (r pruned) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	all := r.Rail.Probe(ctx, payments)
	for i, e := range all {
		if e.Outcome == chain.Dead {
			all[i] = chain.Evidence{Err: errors.New("missing trie node")}
		}
	}
	return all
}

func TestAHoldThatCannotBeTracedHoldsUpNoOther(t *testing.T) {
	c := newSlowChain()
	c.Plain = true
	c.engine.Rail = pruned{c.engine.Rail}
	c.sendUnmined(t, "lost")
	c.Drop()
	c.Pay(sender, receiver, 0)
	c.Mine()
	c.sendUnmined(t, "next")
	c.SetFee(100)
	c.now = c.now.Add(time.Hour)
	holds, err := c.engine.Resume(t.Context())
	require.ErrorIs(t, err, spend.ErrOpen)
	require.Equal(t, []spend.State{spend.Signed, spend.Settled}, []spend.State{holds[0].State, holds[1].State})
	c.requirePaidOnce(t)
}

// overtaken lets another process run between its first signature and the journal.
type overtaken struct {
	chain.Rail
	other func()
}

func (r *overtaken) Sign(ctx context.Context, order chain.Order) (chain.Attempt, error) {
	attempt, err := r.Rail.Sign(ctx, order)
	if other := r.other; other != nil {
		r.other = nil
		other()
	}
	return attempt, err
}

func TestTwoLikePaymentsSignedAtOnceAreNotOneTransaction(t *testing.T) {
	signTwoAtOnce(t, newSlowChain())
}

func TestAStoreThatCountsNoAttemptsStillKeepsPaymentsApart(t *testing.T) {
	c := newSlowChain()
	c.engine.Store = uncounted{c.engine.Store}
	signTwoAtOnce(t, c)
}

// uncounted is a Store that leaves View.Attempts at zero.
type uncounted struct{ spend.Store }

func (s uncounted) Read(ctx context.Context, q spend.Query) (spend.View, error) {
	v, err := s.Store.Read(ctx, q)
	v.Attempts = 0
	return v, err
}

func (s uncounted) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	return s.Store.Update(ctx, q, func(v spend.View) (spend.Change, error) {
		v.Attempts = 0
		return decide(v)
	})
}

func signTwoAtOnce(t *testing.T, c *slowChain) {
	c.Plain = true // two authorizations are never alike
	request := spend.Request{Key: "b", Payee: receiver, Amount: decimal.NewFromInt(1)}
	first := *c.engine
	first.Rail = &overtaken{c.engine.Rail, func() {
		// The other process finds "b" reserved, and cannot sign it.
		c.engine.Rail = only{c.engine.Rail, "a"}
		c.pause = func() {}
		c.engine.Wait = time.Nanosecond
		_, err := c.engine.Send(t.Context(), spend.Request{Key: "a", Payee: receiver, Amount: request.Amount, Data: []byte("a")})
		require.ErrorIs(t, err, spend.ErrOpen)
		c.pause = c.Mine
	}}
	_, err := first.Send(t.Context(), request)
	require.NoError(t, err)
	balance, err := c.Balance(t.Context(), receiver, 0)
	require.NoError(t, err)
	require.EqualValues(t, 2_000_000, balance)
}

// only signs nothing but the order with its data.
type only struct {
	chain.Rail
	data string
}

func (r only) Sign(ctx context.Context, order chain.Order) (chain.Attempt, error) {
	if string(order.Data) != r.data {
		return chain.Attempt{}, chain.ErrRejected
	}
	return r.Rail.Sign(ctx, order)
}
