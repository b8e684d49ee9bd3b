package wakepurse_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
)

type fakeClock struct{ now time.Time }

func newFakeClock() *fakeClock { return &fakeClock{time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC)} }

func (c *fakeClock) Now() time.Time { return c.now }

// wakes runs n wakes, a minute apart, whatever comes of them.
func (c *fakeClock) wakes(a *agent, n int, steps ...wakepurse.Step) {
	for range n {
		c.now = c.now.Add(time.Minute)
		_, _ = a.Wake(a.t.Context(), wakepurse.WakeOptions{Steps: steps})
	}
}

func TestACapThatIsNearlyUsedIsToldOnceUntilItHasEased(t *testing.T) {
	c := newFakeClock()
	a := newAgent(t, wakepurse.Parts{Policy: dailyCap("10"), Now: c.Now}).withCapital("100")
	release := func(key string) {
		_, err := a.Release(t.Context(), key)
		require.NoError(t, err)
		c.wakes(a, 1)
	}
	require.NoError(t, a.reserve("most", "7.999999"))
	c.wakes(a, 1)
	require.Empty(t, a.inbox.kinds())

	require.NoError(t, a.reserve("a little", "0.000001"))
	c.wakes(a, 2)
	require.Equal(t, []string{"cap_nearly_used"}, a.inbox.kinds())
	require.Contains(t, a.inbox.notices[0].Text, "8 of 10 USDC")

	release("a little")
	require.NoError(t, a.reserve("a little more", "1"))
	c.wakes(a, 1)
	require.Len(t, a.inbox.notices, 1, "it has only hovered")

	release("most")
	require.NoError(t, a.reserve("most again", "8"))
	c.wakes(a, 1)
	require.Len(t, a.inbox.notices, 2)
}

func TestLowGasIsToldOnlyWhereThereIsSomeoneToPay(t *testing.T) {
	c, eth := newFakeClock(), usdc("0.00001")
	node := func(network *sandbox.Chain) chain.Reader { return nodeWithGas{network, &eth} }
	alone := onNode(t, wakepurse.Parts{Now: c.Now}, node)
	sharing := onNode(t, wakepurse.Parts{Now: c.Now, UBITerms: tenPercent}, node)
	c.wakes(alone, 1)
	c.wakes(sharing, 2)
	require.Empty(t, alone.inbox.kinds())
	require.Equal(t, []string{"low_gas"}, sharing.inbox.kinds())
	require.Contains(t, sharing.inbox.notices[0].Text, "ETH to "+sharing.Wallet())

	for _, amount := range []string{"1", "0"} {
		eth = usdc(amount)
		c.wakes(sharing, 1)
	}
	require.Equal(t, []string{"low_gas", "low_gas"}, sharing.inbox.kinds())
}

func TestAStepIsToldOfWhenItHasFailedInThreeWakesOfAnyProcesses(t *testing.T) {
	c, dir := newFakeClock(), t.TempDir()
	failure := errors.New("the hub is down")
	step := wakepurse.Step{Name: "share", Run: func(context.Context) (wakepurse.Outcome, error) { return wakepurse.Outcome{}, failure }}
	var notices []wakepurse.Notice
	wakeAnew := func(n int, steps ...wakepurse.Step) (a *agent) {
		for range n {
			a = newAgent(t, wakepurse.Parts{Now: c.Now, WakeLog: filepath.Join(dir, "wakes"), Outbox: filepath.Join(dir, "outbox")})
			c.wakes(a, 1, steps...)
			notices = append(notices, a.inbox.notices...)
		}
		return a
	}
	wakeAnew(2, step)
	require.Empty(t, notices)
	wakeAnew(1) // a server's wake beside a long one has none of the host's steps
	a := wakeAnew(3, step)
	require.Len(t, notices, 1)
	require.Contains(t, notices[0].Text, "The share step has failed in 3 wakes in a row, since 2027-03-01 09:01 UTC. The hub is down.")
	require.Equal(t, []string{"share"}, a.Overview(t.Context()).FailedSteps)

	failure = nil
	require.Empty(t, wakeAnew(1, step).Overview(t.Context()).FailedSteps)
	failure = errors.New("it is down again")
	wakeAnew(3, step)
	require.Len(t, notices, 2)
}

func TestAHaltIsNotToldAgainAsAFailingStep(t *testing.T) {
	c := newFakeClock()
	a := newAgent(t, wakepurse.Parts{Now: c.Now})
	require.NoError(t, a.Stop(t.Context(), "a holiday"))
	c.wakes(a, 4)
	require.Equal(t, []string{"halt"}, a.inbox.kinds())
}

func TestEachDayHasOneDigestEvenIfTheAgentIsStopped(t *testing.T) {
	c := newFakeClock()
	a := newAgent(t, wakepurse.Parts{Now: c.Now, DailyDigest: true})
	_, err := a.Earn(t.Context(), a.sale(3_000_000))
	require.NoError(t, err)
	c.wakes(a, 3)
	require.Equal(t, []string{"digest"}, a.inbox.kinds())
	require.Contains(t, a.inbox.notices[0].Text, "the agent runs")
	require.Contains(t, a.inbox.notices[0].Text, "it earned 3 USDC")

	require.NoError(t, a.Stop(t.Context(), "a holiday"))
	c.now = c.now.Add(25 * time.Hour)
	c.wakes(a, 2)
	require.Equal(t, []string{"digest", "halt", "digest"}, a.inbox.kinds())
	second := a.inbox.notices[2].Text
	require.Contains(t, second, "STOPPED")
	require.Contains(t, second, "it earned 0 USDC")
	require.Contains(t, second, "Profit so far is 3 USDC")
	require.Contains(t, second, "`wakepurse guard resume`")
}
