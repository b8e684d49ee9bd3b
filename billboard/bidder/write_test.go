package bidder_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/internal/fakenode"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/solana"
	"github.com/wakepurse/wakepurse/chain/spend"
)

func TestAFullMessageLandsInOrderAndIsLoggedOncePerTransaction(t *testing.T) {
	s := newScene(t)
	r := s.bid(long)
	require.Equal(t, bidder.Executed, r.Status)
	require.Equal(t, bidder.Code(""), r.Error)
	require.Equal(t, 5, r.Planned)
	require.Equal(t, 5, r.Sent)
	require.Equal(t, 4096, r.After.Bytes)
	require.Equal(t, long, s.node.Board().Message)
	require.Equal(t, "0.101", s.spent(), "our own line is not adopted as a second spend")
	require.Equal(t, []string{"executed 0.101", "executed", "executed", "executed", "executed"}, s.events())
}

func TestRefusalsComeInOrderAndSendNothing(t *testing.T) {
	s := newScene(t)
	tooLong := long + "!"
	for _, c := range []struct {
		bid, message string
		want         bidder.Code
	}{
		{"0", tooLong, bidder.InvalidBid}, {"18446744073.709551616", "", bidder.InvalidBid}, {"2000000", "", bidder.InvalidBid},
		{"0.100999999", tooLong, bidder.BelowMinimum}, {"5", tooLong, bidder.MessageTooLong}, {"0.200000001", "", bidder.LimitExceeded},
	} {
		r := must(s.start().Acquire(t.Context(), bidder.Bid{SOL: &c.bid, Message: c.message, Reasoning: "why"}))
		require.Equal(t, bidder.Refused, r.Status)
		require.Equal(t, c.want, r.Error)
		require.Equal(t, c.bid, r.Bid)
		require.Equal(t, c.want == bidder.LimitExceeded, r.Limits != nil)
	}
	require.Equal(t, bidder.NotPoster, must(s.start().Append(t.Context(), "x", "why")).Error)
	require.Zero(t, s.node.Calls["sendTransaction"])

	require.Empty(t, must(s.start().Acquire(t.Context(), bidder.Bid{SOL: new("0.2"), Reasoning: "why"})).Error, "the limit itself passes")
	require.Equal(t, bidder.AlreadyPoster, must(s.start().Acquire(t.Context(), bidder.Bid{SOL: new("9"), Reasoning: "why"})).Error)
	require.Equal(t, bidder.AlreadyEmpty, must(s.start().Clear(t.Context(), "why")).Error)
	require.Equal(t, []string{"refused_limit 0.200000001", "refused_not_poster", "executed 0.2"}, s.events())
}

func TestTheCapIsGrossAndFollowsTheWalletToAnotherFolder(t *testing.T) {
	s := newScene(t)
	for range 2 {
		require.Empty(t, s.bid("hi").Error)
		s.node.Outbid("rival")
		s.dir = t.TempDir()
	}
	require.Equal(t, "daily_cap", s.bid("hi").Limits.Reason)
	s.now = s.now.Add(24*time.Hour + time.Second)
	require.Empty(t, s.bid("hi").Error)
}

func TestAnUnknownOutcomeCountsAndIsNotPaidAgain(t *testing.T) {
	s := newScene(t)
	s.onSend(1, func() {
		s.node.Hook = func(string, []json.RawMessage) string { return "the connection broke" }
	})
	r := s.bid(long)
	require.Equal(t, bidder.Failed, r.Status)
	require.True(t, r.Unknown)
	require.Equal(t, []string{s.node.Ours()[0].Signature}, r.Signatures)

	s.node.Hook = nil
	s.node.Mine(1000) // past the recent statuses
	_, err := s.start().Engine(s.books.Journal).Resume(t.Context())
	require.NoError(t, err)
	require.Empty(t, s.events(), "it was settled outside the bidder")
	reading := s.read()
	require.Equal(t, 894, reading.Unfinished.Written)
	require.Equal(t, 4096, reading.Unfinished.Total)
	require.Equal(t, "0.101", reading.Operator.Limits.Spent.String())
	require.Equal(t, []string{"executed 0.101"}, s.events())

	r = must(s.proposer().Acquire(t.Context(), bidder.Bid{Message: long, Reasoning: "again"}))
	require.Equal(t, bidder.Executed, r.Status)
	require.True(t, r.Resumed)
	require.Equal(t, "0.101", r.Bid)
	require.Equal(t, 5, len(s.node.Ours()))
	require.Equal(t, long, s.node.Board().Message)
	require.Equal(t, bidder.AlreadyPoster, s.bid(long).Error)
}

func TestALostTransactionIsSignedAnewOnlyOnceItIsDead(t *testing.T) {
	s := newScene(t)
	s.node.Drop = true
	first := s.bid("hi")
	require.True(t, first.Unknown)
	require.Greater(t, s.node.Calls["sendTransaction"], 1, "the same bytes are resent")
	require.Equal(t, first.Signatures, s.bid("hi").Signatures)
	require.Equal(t, bidder.WritePending, s.bid("other").Error)
	require.Equal(t, "0.101", s.spent())

	s.node.Drop = false
	s.node.Mine(fakenode.Lifetime + 40)
	second := s.bid("hi")
	require.Equal(t, bidder.Executed, second.Status)
	require.Equal(t, 1, len(s.node.Ours()))
	require.Equal(t, "0.101", s.spent())
	require.NotEqual(t, first.Signatures, second.Signatures)
}

func TestADeadBidIsNotSignedAgainLateOrForAnotherBoard(t *testing.T) {
	for name, change := range map[string]func(*scene){
		"late":   func(s *scene) { s.now = s.now.Add(3 * time.Minute) },
		"outbid": func(s *scene) { s.node.Outbid("rival") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.node.Drop = true
			require.True(t, s.bid("hi").Unknown)
			s.node.Drop = false
			s.node.Mine(fakenode.Lifetime + 40)
			change(s)
			signed := s.node.Calls["getLatestBlockhash"]
			_, _ = s.start().Engine(s.books.Journal).Resume(t.Context())
			require.Nil(t, must(s.start().Resume(t.Context())))
			require.Equal(t, signed, s.node.Calls["getLatestBlockhash"])
			require.Equal(t, "0", s.spent())
			require.Equal(t, []string{"failed 0.101"}, s.events())
		})
	}
}

func TestSilenceFromALaggingOrForgetfulNodeProvesNothing(t *testing.T) {
	for name, blind := range map[string]func(n *fakenode.Node, method string) string{
		"lag": func(n *fakenode.Node, method string) string {
			n.Lag = map[bool]uint64{true: 500}[method == "getSignatureStatuses"]
			return ""
		},
		"pruned": func(n *fakenode.Node, _ string) string { n.FirstBlock = 600; return "" },
		"no history": func(_ *fakenode.Node, method string) string {
			return map[string]string{"getSignatureStatuses": fakenode.Error(-32011, "no history")}[method]
		},
		"only processed": func(_ *fakenode.Node, method string) string {
			return map[string]string{"getSignatureStatuses": `{"result":{"context":{"slot":9999},"value":[{"slot":1,"confirmationStatus":"processed"}]}}`}[method]
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.onSend(1, func() { s.node.Hook = func(string, []json.RawMessage) string { return "broken" } })
			require.True(t, s.bid("hi").Unknown)
			s.node.Mine(400)
			s.now = s.now.Add(48 * time.Hour)
			s.node.Hook = func(method string, _ []json.RawMessage) string { return blind(s.node, method) }
			require.Equal(t, "0.101", s.spent())
			require.Empty(t, s.events())
			s.node.Hook = nil
			s.node.Lag = 0
			s.node.FirstBlock = 0
			require.Equal(t, "0.101", s.spent())
			require.Equal(t, []string{"executed 0.101"}, s.events())
		})
	}
}

func TestIdenticalChunksAreNotTakenForOneTransaction(t *testing.T) {
	s := newScene(t)
	s.node.StuckHash = true
	text := strings.Repeat("a", 4096)
	r := s.bid(text)
	require.Equal(t, bidder.Executed, r.Status)
	require.Equal(t, bidder.TransactionFailed, r.Error)
	require.Equal(t, 895+900, r.After.Bytes)
	s.node.StuckHash = false
	require.Empty(t, s.bid(text).Error)
	require.Equal(t, text, s.node.Board().Message)
}

func TestBeingOutbidMidwayIsReportedAsThat(t *testing.T) {
	t.Run("while writing", func(t *testing.T) {
		s := newScene(t)
		s.onSend(3, func() { s.node.Outbid("rival") })
		r := s.bid(long)
		require.Equal(t, bidder.Executed, r.Status)
		require.Equal(t, bidder.TransactionFailed, r.Error)
		require.True(t, r.Outbid)
		require.Contains(t, r.Reason, "outbid midway: 1794 of 4096 bytes")
		require.Contains(t, s.events(), "outbid_detected")
	})
	t.Run("while stopped", func(t *testing.T) {
		s := newScene(t)
		s.onSend(2, func() { require.NoError(t, s.books.Switch.Stop(t.Context(), "test")) })
		require.Contains(t, s.bid(long).Reason, "kill-switch")
		require.NoError(t, s.books.Switch.Resume(t.Context()))
		s.node.Outbid("rival")
		require.Contains(t, s.bid(long).Reason, "outbid midway")
		require.Equal(t, "0.101", s.spent(), "finishing a message never bids")
		require.Empty(t, s.bid(long).Error, "a new call does")
	})
}

func TestARevertedBidCostsNoAllowance(t *testing.T) {
	s := newScene(t)
	s.node.Manual = true
	s.onSend(1, func() {
		s.node.Hook = func(string, []json.RawMessage) string { s.node.Hook = nil; s.node.Outbid("rival"); return "" }
	})
	r := s.bid("hi")
	require.Equal(t, bidder.Failed, r.Status)
	require.True(t, r.Outbid)
	require.False(t, r.Unknown)
	require.Equal(t, "0", s.spent())
	require.Contains(t, r.Reason, "2012")
}

func TestBalanceAndRentAreCheckedBeforeSigning(t *testing.T) {
	const cost = 101_005_000
	for _, c := range []struct {
		wallet  string
		balance chain.Lamports
		message string
		want    string
	}{
		{"us", cost - 1, "", "insufficient"}, {"us", cost, "", ""}, {"us", cost + 1, "", "rent"}, {"us", cost + fakenode.Rent - 1, "", "rent"},
		{"us", cost + fakenode.Rent, "", ""}, {"us", cost + fakenode.Rent, long, "rent"}, {"creator", 0, "", "payee"},
	} {
		s := newScene(t)
		s.node.Balances[fakenode.Address(c.wallet)] = c.balance
		r := s.bid(c.message)
		require.Contains(t, r.Reason, c.want)
		if c.want == "" {
			require.Empty(t, r.Error)
		} else {
			require.Equal(t, bidder.Failed, r.Status)
			require.Equal(t, 0, s.node.Calls["sendTransaction"])
			require.Equal(t, "0", s.spent())
		}
	}
}

func TestAPriorityFeeIsCappedAndLeavesRoom(t *testing.T) {
	s := newScene(t)
	s.priority = solana.Priority{MicroLamports: 1e9, Max: 7000}
	b := s.start()
	b.BidChunk = billboard.BidChunkBytes - solana.PriorityBytes
	require.Empty(t, must(b.Acquire(t.Context(), bidder.Bid{Message: strings.Repeat("a", 900), Reasoning: "why"})).Error)
	require.Equal(t, []int{1232, 843}, []int{s.node.Ours()[0].Size, len(s.node.Ours()[0].Write.Text)})
	for h, err := range s.books.Journal.Holds(t.Context(), true) {
		require.NoError(t, err)
		require.Equal(t, "12000", h.Fee.String())
	}
}

func TestTheLongestReasoningFitsInAHold(t *testing.T) {
	s := newScene(t)
	r := must(s.proposer().Acquire(t.Context(), bidder.Bid{Message: long, Reasoning: strings.Repeat("🦘", bidder.MaxReasoning)}))
	require.Empty(t, s.approve(r.ProposalID).Error)
}

func TestRacersSendEachTransactionOnce(t *testing.T) {
	for _, takeTurns := range []bool{false, true} {
		s := newScene(t)
		var wg sync.WaitGroup
		for range 8 {
			b := s.start()
			b.Sleep = func(context.Context, time.Duration) error { return nil }
			if takeTurns {
				b.LockPath = s.path("lock")
			}
			wg.Go(func() { must(b.Acquire(t.Context(), bidder.Bid{Message: long, Reasoning: "why"})) })
		}
		wg.Wait()
		must(s.start().Resume(t.Context()))
		require.Equal(t, long, s.node.Board().Message)
		require.Equal(t, 5, len(s.node.Ours()))
		require.Equal(t, "0.101", s.spent())
	}
}

func TestTheKillSwitchStopsEveryWrite(t *testing.T) {
	s := newScene(t)
	s.bid("hi")
	id := must(s.proposer().Clear(t.Context(), "why")).ProposalID
	require.NoError(t, s.books.Switch.Stop(t.Context(), "test"))
	require.Equal(t, bidder.KillSwitch, must(s.start().Append(t.Context(), "x", "why")).Error)
	require.Equal(t, bidder.KillSwitch, s.approve(id).Error)
	require.Equal(t, "hi", s.read().Message)
	require.NoError(t, s.books.Switch.Resume(t.Context()))
	require.Equal(t, bidder.Executed, s.approve(id).Status)
}

func TestWithoutAJournalTheBoardIsReadAndNothingIsWritten(t *testing.T) {
	s := newScene(t)
	b := s.start()
	b.Journal = func(context.Context) (spend.Store, error) { return nil, errors.New("down") }
	r := must(b.Read(t.Context()))
	require.Equal(t, []string{"old", "0"}, []string{r.Message, r.Operator.Limits.Remaining.String()})
	_, err := b.Acquire(t.Context(), bidder.Bid{Reasoning: "why"})
	require.ErrorContains(t, err, "HALT")
}
