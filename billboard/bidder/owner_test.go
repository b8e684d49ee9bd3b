package bidder_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/internal/fakenode"
)

func (s *scene) dryRun(b *bidder.Bidder) bidder.AcquireResult {
	return must(b.Acquire(s.Context(), bidder.Bid{Message: "hi", DryRun: true}))
}

// interrupted runs a write for which the wallet is empty from the second transaction on.
func (s *scene) interrupted(write func()) {
	us := fakenode.Address("us")
	s.onSend(2, func() {
		s.node.Hook = func(string, []json.RawMessage) string { s.node.Balances[us] = 0; return "" }
	})
	write()
	s.node.Hook = nil
	s.node.Balances[us] = 1e9
}

func TestAReadOfAnUnchangedBoardShowsTheOwnersYes(t *testing.T) {
	s := newScene(t)
	id := s.propose("hi")
	require.False(t, s.read().Proposals[0].OwnerApproved)
	require.Empty(t, must(s.proposer().Due(t.Context())))

	must(s.proposer().OwnerApprove(t.Context(), id))
	r := s.read()
	require.False(t, r.Changed)
	require.True(t, r.Proposals[0].OwnerApproved)
	require.NotContains(t, r.Text(), "Unchanged")
	require.Equal(t, id, s.propose("hi"), "asking again keeps the yes")
	require.Equal(t, id, must(s.proposer().Due(t.Context()))[0].ID)

	require.Equal(t, bidder.Executed, s.approve(id).Status)
	require.Empty(t, s.read().Proposals)
	require.Empty(t, must(s.proposer().Due(t.Context())))
}

func TestAnApprovedWriteIsDueUntilItsLastByte(t *testing.T) {
	s := newScene(t)
	id := s.propose(long)
	must(s.proposer().OwnerApprove(t.Context(), id))
	s.interrupted(func() { s.approve(id) })
	require.Less(t, len(s.node.Board().Message), len(long))

	require.Len(t, must(s.proposer().Due(t.Context())), 1)
	require.True(t, s.approve(id).Resumed)
	require.Equal(t, long, s.node.Board().Message)
	require.Equal(t, "0.101", s.spent())
	require.Empty(t, must(s.proposer().Due(t.Context())))
}

func TestAnApprovedBidThatWasLostIsReportedAsThat(t *testing.T) {
	s := newScene(t)
	id := s.propose("hi")
	must(s.proposer().OwnerApprove(t.Context(), id))
	s.node.Hook = func(method string, _ []json.RawMessage) string {
		if method == "sendTransaction" {
			return `{"result":"dropped"}`
		}
		return ""
	}
	require.True(t, s.approve(id).Unknown)
	s.now = s.now.Add(10 * time.Minute)
	s.node.Mine(1000)

	require.Len(t, must(s.proposer().Due(t.Context())), 1)
	require.True(t, s.approve(id).NeverLanded)
	require.Empty(t, must(s.proposer().Due(t.Context())))
	require.Equal(t, "0", s.spent())
}

func TestOnlyTheFirstDecisionCountsAndItNeedsNoKey(t *testing.T) {
	for _, yes := range []bool{true, false} {
		s := newScene(t)
		id := s.propose("hi")
		b := s.proposer()
		b.Rail, b.Board = nil, nil
		for i, answer := range []bool{yes, yes, !yes} {
			p, counted, err := b.Decide(t.Context(), id, answer)
			require.NoError(t, err)
			require.Equal(t, i == 0, counted)
			require.Equal(t, yes, p.OwnerApproved)
			require.Equal(t, yes, p.Stage == billboard.Open)
		}
	}
}

func TestANoLastsAsLongAsItsBoard(t *testing.T) {
	s := newScene(t)
	bid := bidder.Bid{SOL: new("0.15"), Message: "hi", Reasoning: "why"}
	ask := func() bidder.AcquireResult { return must(s.proposer().Acquire(t.Context(), bid)) }
	must(s.proposer().Reject(t.Context(), ask().ProposalID))
	s.now = s.now.Add(30 * 24 * time.Hour)
	require.True(t, s.read().BidRejected)
	require.Equal(t, bidder.AlreadyRejected, ask().Error)
	dry := bid
	dry.DryRun = true
	require.Contains(t, must(s.proposer().Acquire(t.Context(), dry)).Reason, "the owner said no")

	s.node.Outbid("rival")
	require.False(t, s.read().BidRejected)
	require.Equal(t, bidder.Proposed, ask().Status)
}

func TestAnEmptyWalletShowsAtTheDryRunAndKeepsAYes(t *testing.T) {
	s := newScene(t)
	us := fakenode.Address("us")
	s.node.Balances[us] = 0
	poor := s.proposer()
	poor.DailyCap = 1e8
	dry := s.dryRun(poor)
	require.False(t, *dry.Funded)
	require.Contains(t, dry.Reason, "has 0 SOL and needs 0.101005 SOL")
	require.Contains(t, dry.Text(), "the minimum bid of 0.101 SOL is over DAILY_CAP_SOL 0.1")

	id := s.propose("hi")
	must(s.proposer().OwnerApprove(t.Context(), id))
	require.Equal(t, bidder.TransactionFailed, s.approve(id).Error)
	s.node.Balances[us] = 1e9
	require.True(t, *s.dryRun(s.proposer()).Funded)
	require.Equal(t, bidder.Executed, s.approve(id).Status)
}

func TestEachReaderSeesAChangeOnceAndAPeekUsesUpNone(t *testing.T) {
	s := newScene(t)
	shell := s.start()
	shell.SeenPath = s.path("shell")
	s.read()
	require.False(t, must(shell.Read(t.Context())).Changed, "it starts from the state file")
	s.node.Outbid("rival")
	require.True(t, must(shell.Peek(t.Context())).Changed)
	require.True(t, must(shell.Read(t.Context())).Changed)
	require.False(t, must(shell.Read(t.Context())).Changed)
	require.True(t, s.read().Changed)

	keyless := &bidder.Bidder{Board: shell.Board, StatePath: shell.StatePath, SeenPath: shell.SeenPath}
	require.True(t, must(keyless.Read(t.Context())).FirstRead)
	require.False(t, must(keyless.Read(t.Context())).Changed)
	require.False(t, s.read().Changed)
}

func TestNewsIsToldOnceByWhoeverCanTellIt(t *testing.T) {
	s := newScene(t)
	var told []bidder.News
	b := s.start()
	s.bid(long) // by a process with no channel

	b.Announce = func(context.Context, bidder.News) error { return errors.New("no outbox") }
	require.Contains(t, must(b.Read(t.Context())).Notes[0], "no outbox")
	b.Announce = func(_ context.Context, n bidder.News) error {
		told = append(told, n)
		return nil
	}
	must(b.Read(t.Context()))
	must(b.Watch(t.Context(), s.path("wake")))
	require.Len(t, told, 1)
	require.Contains(t, told[0].Text, "a bid of 0.101 SOL")

	s.node.Outbid("rival")
	must(b.Watch(t.Context(), s.path("wake")))
	require.Len(t, told, 2)
	require.True(t, told[1].Outbid)
	s.node.Outbid("stranger")
	must(b.Read(t.Context()))
	require.Len(t, told, 2)

	must(b.Acquire(t.Context(), bidder.Bid{Reasoning: "why"}))
	require.Len(t, told, 3)
}

func TestWorthWaking(t *testing.T) {
	for reason, arrange := range map[bidder.WakeReason]func(*scene, *bidder.Bidder){
		bidder.WakeCanBid:         func(s *scene, _ *bidder.Bidder) { s.propose("hi"); s.node.Outbid("rival") },
		bidder.SleepReadOnly:      func(_ *scene, b *bidder.Bidder) { b.Wallet = "" },
		bidder.SleepKillSwitch:    func(s *scene, _ *bidder.Bidder) { require.NoError(s, s.books.Switch.Stop(s.Context(), "enough")) },
		bidder.SleepIsPoster:      func(s *scene, _ *bidder.Bidder) { s.bid("hi") },
		bidder.SleepPricedOut:     func(_ *scene, b *bidder.Bidder) { b.MaxBid = 101e6 - 1 },
		bidder.SleepUnfunded:      func(s *scene, b *bidder.Bidder) { s.node.Balances[b.Wallet] = 101e6 },
		bidder.SleepProposalWaits: func(s *scene, _ *bidder.Bidder) { s.propose("hi") },
		bidder.WakeApproved:       func(s *scene, b *bidder.Bidder) { must(b.OwnerApprove(s.Context(), s.propose("hi"))) },
		bidder.SleepRejected:      func(s *scene, b *bidder.Bidder) { must(b.Reject(s.Context(), s.propose("hi"))) },
		bidder.SleepNoBudget: func(s *scene, b *bidder.Bidder) {
			s.bid("hi")
			s.node.Outbid("rival")
			b.DailyCap = 2e8
		},
		bidder.WakeUnfinishedWrite: func(s *scene, _ *bidder.Bidder) {
			s.interrupted(func() { s.bid(long) })
		},
	} {
		s := newScene(t)
		b := s.proposer()
		arrange(s, b)
		worth := must(b.WorthWaking(t.Context()))
		require.Equal(t, reason, worth.Reason)
		require.Equal(t, reason == bidder.WakeCanBid || reason == bidder.WakeApproved || reason == bidder.WakeUnfinishedWrite, worth.Wake, reason)
	}
}
