package spend_test

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/nonces"
)

func oneUSDC(key string) spend.Request {
	return spend.Request{Key: key, Payee: receiver, Amount: decimal.NewFromInt(1)}
}

// forgetful is a node that serves no logs, and the state of its latest blocks only.
type forgetful struct {
	nonces.Node
	states uint64
}

func (forgetful) UseOf(context.Context, uint64, string) (nonces.Use, error) {
	return nonces.Use{}, errors.New("no logs")
}

func (n forgetful) Used(ctx context.Context, block uint64, tokenNonce string) (bool, error) {
	if head, _ := n.Head(ctx, chain.Latest); block+n.states < head.Number {
		return false, errors.New("missing trie node")
	}
	return n.Node.Used(ctx, block, tokenNonce)
}

type onForgetfulNode struct {
	chain.Rail
	states uint64
}

func (r onForgetfulNode) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	return nonces.Probe(ctx, forgetful{r.Rail.(nonces.Node), r.states}, chain.Latest, payments)
}

func TestAReorgThatNoLogShowsLeavesNoGap(t *testing.T) {
	c := newSlowChain()
	c.Depth = 10
	c.engine.Rail = onForgetfulNode{c.engine.Rail, 128}
	_, err := c.engine.Send(t.Context(), oneUSDC("k"))
	require.NoError(t, err)
	c.Reorg()
	c.Drop()
	_, err = c.Relay(c.hold(t).Attempts[0])
	require.NoError(t, err)
	for range 20 {
		c.Mine()
	}
	holds, err := c.engine.Send(t.Context(), oneUSDC("next"))
	require.NoError(t, err)
	require.Zero(t, *holds[0].Attempts[0].Nonce)
}

func TestWhatIsFoundOnChainBecomesFinalWithNoOldState(t *testing.T) {
	c := newSlowChain()
	c.Now = func() time.Time { return c.now }
	c.Mine()
	c.Depth = 10
	c.engine.Rail = onForgetfulNode{c.engine.Rail, 2}
	c.sendUnmined(t, "k")
	c.Drop()
	_, err := c.Relay(c.hold(t).Attempts[0])
	require.NoError(t, err)
	for _, later := range []time.Duration{time.Minute, time.Hour} {
		c.now = c.now.Add(later)
		for range 20 {
			c.Mine()
		}
		require.NoError(t, c.engine.Observe(t.Context()))
		require.Equal(t, spend.Settled, c.hold(t).State)
		require.Equal(t, later == time.Hour, c.hold(t).Final)
	}
}

// skipping never takes the wallet's first nonce, so nothing can fill that gap.
type skipping struct{ chain.Rail }

func (r skipping) Sign(ctx context.Context, order chain.Order) (chain.Attempt, error) {
	order.MinNonce = max(order.MinNonce, 1)
	return r.Rail.Sign(ctx, order)
}

func TestFillersDoNotPileUpBehindAGapThatNoneCanReach(t *testing.T) {
	c := newSlowChain()
	c.engine.Rail = skipping{c.engine.Rail}
	for range 5 {
		_, err := c.engine.Send(t.Context(), oneUSDC("k"))
		require.ErrorIs(t, err, spend.ErrOpen)
	}
	open, _ := c.engine.Resume(t.Context())
	require.Len(t, open, 1+8)
}

func TestAnotherProgramThatReplacedOursIsNotOutbid(t *testing.T) {
	const theirPayee = "0x3333333333333333333333333333333333333333"
	c := newSlowChain()
	c.pause = func() {
		c.pause = func() {}
		ours := c.hold(t).Attempts[0]
		theirs, err := c.engine.Rail.Sign(t.Context(), chain.Order{Payee: theirPayee, Amount: decimal.NewFromInt(2), Replaces: &ours})
		require.NoError(t, err)
		require.NoError(t, c.engine.Rail.Broadcast(t.Context(), theirs))
	}
	c.engine.Wait = time.Minute
	_, err := c.engine.Send(t.Context(), oneUSDC("k"))
	require.ErrorIs(t, err, chain.ErrBusy)
	c.Mine()
	got, err := c.Balance(t.Context(), theirPayee, 0)
	require.NoError(t, err)
	require.EqualValues(t, 2_000_000, got)
}

// hostRail is a host's own, and expects no question about a Dead attempt. Its first
// transaction dies, which only the signed bytes show, and the next one lands.
type hostRail struct {
	signed uint64
	sent   map[string]bool
}

func (r *hostRail) Sign(context.Context, chain.Order) (chain.Attempt, error) {
	r.signed++
	id := strconv.FormatUint(r.signed, 10)
	return chain.Attempt{ID: id, Raw: []byte(id), Nonce: new(r.signed)}, nil
}

func (r *hostRail) Broadcast(_ context.Context, a chain.Attempt) error {
	r.sent[a.ID] = true
	return nil
}

func (r *hostRail) Probe(_ context.Context, payments [][]chain.Attempt) (all []chain.Evidence) {
	for _, attempts := range payments {
		e := chain.Evidence{Outcome: chain.Absent}
		switch a := attempts[0]; {
		case string(a.Raw) == "1":
			e.Outcome = chain.Dead
		case a.ID != "1" && r.sent[a.ID]:
			e = chain.Evidence{Outcome: chain.Confirmed, ID: a.ID, Final: true}
		}
		all = append(all, e)
	}
	return all
}

func TestAHostsRailNeedNotLookAgainAtWhatIsDead(t *testing.T) {
	c := newSlowChain()
	c.engine.Rail = &hostRail{sent: map[string]bool{}}
	holds, err := c.engine.Send(t.Context(), oneUSDC("k"))
	require.NoError(t, err)
	require.True(t, holds[0].Final)
}
