package bidder_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/internal/fakenode"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/guard"
)

func (s *scene) logLine(age time.Duration, bid, tx string) string {
	return fmt.Sprintf(`{"ts":%q,"event":"executed","tool":"acquire_posting_rights","bid_sol":%q,"tx":%q}`+"\n", billboard.Stamp(s.now.Add(-age)), bid, tx)
}

func TestAnExistingLogCountsOnce(t *testing.T) {
	s := newScene(t)
	recent := s.logLine(time.Hour, "0.01", fakenode.Address("tx"))
	s.write("log", "\ufeff"+s.logLine(48*time.Hour, "a lot", "z")+s.logLine(24*time.Hour+time.Second, "5", "a")+s.logLine(25*time.Hour, "a lot", "y")+s.logLine(24*time.Hour, "0.02", "b")+"\r\n"+recent+recent+
		strings.Repeat(s.logLine(time.Hour, "0.001", ""), 2)+strings.Replace(s.logLine(0, "0.0004", "SANDBOX-2"), `"tool"`, `"new":1,"tool"`, 1))
	require.Equal(t, []string{"0.0324", "0.0324"}, []string{s.spent(), s.spent()})
	require.NoError(t, os.Remove(s.path("log")))
	require.Equal(t, "0.0324", s.spent(), "removing the log restores nothing")
}

func TestAnUnreadableLineNeverRaisesTheAllowance(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"torn":          func(l string) string { return l[:50] },
		"swallowed":     func(l string) string { return l[:50] + l },
		"comma":         func(l string) string { return strings.Replace(l, "0.2", "0,2", 1) },
		"negative":      func(l string) string { return strings.Replace(l, `"0.2"`, `"-0.2"`, 1) },
		"null":          func(l string) string { return strings.Replace(l, `"0.2"`, "null", 1) },
		"repeated key":  func(l string) string { return strings.Replace(l, "}", `,"bid_sol":"0"}`, 1) },
		"damaged key":   func(l string) string { return strings.Replace(l, "bid_sol", "bid_so1", 1) },
		"no time":       func(l string) string { return strings.Replace(l, `"ts":"`, `"ts":"x`, 1) },
		"unknown event": func(l string) string { return strings.Replace(l, "executed", "execut3d", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.write("log", damage(s.logLine(time.Hour, "0.2", "a")))
			require.Equal(t, "0", s.read().Operator.Limits.Remaining.String())
			r := s.bid("hi")
			require.Equal(t, bidder.LimitExceeded, r.Error)
			require.Contains(t, r.Reason, "line 1 cannot be read")
			s.now = s.now.Add(25 * time.Hour)
			require.Empty(t, s.bid("hi").Error, "a day later it cannot matter")
		})
	}
}

func TestNothingIsSentThatCouldNotBeLogged(t *testing.T) {
	s := newScene(t)
	require.NoError(t, os.Mkdir(s.path("log"), 0o700))
	_, err := s.start().Acquire(t.Context(), bidder.Bid{Reasoning: "why"})
	require.ErrorContains(t, err, "activity log")
	require.Empty(t, s.node.Ours())
}

func TestOnlyTheAgentsOwnLookUsesUpAChange(t *testing.T) {
	s := newScene(t)
	first, second := s.read(), s.read()
	require.Equal(t, []bool{true, true, false, false}, []bool{first.Changed, first.FirstRead, second.Changed, second.FirstRead})
	s.node.Outbid("rival")
	dry := must(s.start().Acquire(t.Context(), bidder.Bid{SOL: new("1"), Reasoning: "why", DryRun: true}))
	require.Equal(t, bidder.DryRun, dry.Status)
	require.Equal(t, bidder.Code(""), dry.Error)
	require.Equal(t, "max_bid", dry.Limits.Reason)
	require.NoFileExists(t, s.path("log"))
	must(s.start().History(t.Context(), 1))
	require.Contains(t, must(s.start().Watch(t.Context(), s.path("wake"))).Summary, "a new bid (it was at 0.1 SOL)", "the first compares with the agent's read")
	require.Equal(t, []bool{true, false}, []bool{s.read().Changed, s.read().Changed})

	s.bid("hi")
	require.Contains(t, must(s.start().Watch(t.Context(), s.path("wake"))).Summary, "a new bid (it was at 0.101 SOL): held by you")
	require.True(t, s.read().Changed)
	s.node.Outbid("rival")
	require.Contains(t, must(s.start().Watch(t.Context(), s.path("wake"))).Summary, "you were outbid")
	s.read()
	s.read()
	require.Equal(t, []string{"executed 0.10201", "outbid_detected"}, s.events())
	require.True(t, must((&bidder.Bidder{Board: s.start().Board, StatePath: s.path("state")}).Read(t.Context())).FirstRead, "another wallet's file")
}

func TestADamagedStateFileIsKeptAndDoesNotStopReads(t *testing.T) {
	s := newScene(t)
	s.write("state", "notes")
	b := s.start()
	require.Contains(t, must(b.Read(t.Context())).Notes[0], "damaged")
	require.False(t, must(b.Read(t.Context())).Changed)
	require.Equal(t, "notes", string(must(os.ReadFile(s.path("state")))))
}

func TestIntentIsCutAtACodePoint(t *testing.T) {
	s := newScene(t)
	require.Nil(t, s.read().Operator.Intent)
	s.write("intent", "\ufeff"+strings.Repeat("a", 8190)+"🦘🦘")
	require.Equal(t, strings.Repeat("a", 8190), *s.read().Operator.Intent)
}

func TestTheLifeOfAProposal(t *testing.T) {
	s := newScene(t)
	first, second := s.propose("one"), s.propose("two")
	require.Regexp(t, `^prop_[0-9a-f]{12}$`, first)
	r := s.approve(first)
	require.Equal(t, bidder.Superseded, r.Error)
	require.Equal(t, second, r.SupersededBy)
	s.now = s.now.Add(time.Hour)
	require.Equal(t, bidder.Expired, s.approve(second).Error)

	stale := s.propose("three")
	s.node.Outbid("rival")
	require.Equal(t, []bidder.Code{bidder.Stale, bidder.AlreadySettled}, []bidder.Code{s.approve(stale).Error, s.approve(stale).Error})
	rejected := s.propose("four")
	must(s.proposer().Reject(t.Context(), rejected))
	require.Equal(t, bidder.AlreadySettled, s.approve(rejected).Error)

	capped := s.propose("five")
	poorer := s.proposer()
	poorer.DailyCap = 1
	require.Equal(t, bidder.LimitExceeded, must(poorer.Approve(t.Context(), capped)).Error)
	require.Empty(t, s.node.Ours())
	require.Equal(t, []string{
		"proposed 0.101", "superseded 0.101", "proposed 0.101", "expired 0.101", "proposed 0.101",
		"proposed 0.10201", "proposed 0.10201", "refused_limit 0.10201",
	}, s.events())
	s.now = s.now.Add(25 * time.Hour)
	require.Equal(t, bidder.UnknownProposal, s.approve(first).Error)
}

func TestManyApprovalsSignOnce(t *testing.T) {
	s := newScene(t)
	s.bid("hi")
	id := must(s.proposer().Append(t.Context(), " there", "why")).ProposalID
	var wg sync.WaitGroup
	for range 8 {
		b := s.proposer()
		b.Sleep = func(context.Context, time.Duration) error { return nil }
		wg.Go(func() { must(b.Approve(t.Context(), id)) })
	}
	wg.Wait()
	require.Equal(t, "hi there", s.node.Board().Message)
	require.Equal(t, bidder.AlreadyApproved, s.approve(id).Error)
}

func TestAnAgentCannotApproveItself(t *testing.T) {
	s := newScene(t)
	b := s.proposer()
	told := ""
	b.OwnerApproval = true
	b.Notify = func(_ context.Context, p billboard.Proposal) error { told = p.OwnerText(); return nil }
	r := must(b.Acquire(t.Context(), bidder.Bid{Message: "bread", Reasoning: "cheap today"}))
	for _, part := range []string{"| old", "UNTRUSTED", fakenode.Address("stranger"), "0.101 SOL, which is the minimum", "0.1005", "0.101505", "cheap today", "| bread", r.ProposalID, r.ExpiresAt} {
		require.Contains(t, told, part)
	}
	require.Equal(t, bidder.OwnerNotApproved, s.approve(r.ProposalID).Error, "even from a process without the setting")
	must(b.OwnerApprove(t.Context(), r.ProposalID))
	require.Equal(t, bidder.Executed, s.approve(r.ProposalID).Status)
}

// The samples are of a long message that stopped after two transactions, with a proposal open.
func TestVersion1FilesOpen(t *testing.T) {
	s := newScene(t)
	require.NoError(t, os.CopyFS(s.dir, os.DirFS("testdata/v1")))
	s.now = time.Unix(1_800_000_000, 0)
	s.books.Journal = spendfile.New(s.path("journal"), s.books.Ledger, s.books.Switch, func() time.Time { return s.now })
	s.node.Mine(10)
	require.Len(t, must(s.start().Proposals(t.Context())), 1)
	r := s.read()
	require.False(t, r.FirstRead)
	require.Equal(t, "0.101", r.Operator.Limits.Spent.String())
	require.Equal(t, 1795, r.Unfinished.Written)
	require.Equal(t, 1800, r.Unfinished.Total)
}

func TestALoggedFailureCountsUnlessItPlainlyPaidNothing(t *testing.T) {
	tx := fakenode.Address("tx")
	for text, spent := range map[string]string{
		"timeout: sendTransaction timed out after 10000 ms":                                                   "0.2",
		"timeout: confirmTransaction timed out after 60000 ms":                                                "0.2",
		"network: sendTransaction failed: fetch failed":                                                       "0.2",
		"network: confirmTransaction failed for 5x: Signature 5x has expired: block height exceeded.":         "0.2",
		"timeout: getAccountInfo timed out after 10000 ms":                                                    "0.2", // the read after a bid that landed
		"transaction: sendTransaction failed: Simulation failed. This transaction has already been processed": "0.2",
		"transaction_failed: timed out":                                                                       "0.2",
		"":                                                                                                    "0.2",
		"timeout: getLatestBlockhash timed out after 10000 ms":                                                "0",
		"transaction: transaction could not be signed: Transaction too large":                                 "0",
		"transaction: sendTransaction failed: Transaction simulation failed: Blockhash not found":             "0",
		"transaction: transaction rejected with program error 6000 (Amount): custom program error: 0x1770":    "0",
		`transaction: transaction 5x failed on-chain: {"InsufficientFundsForRent":{"account_index":0}}`:       "0",
		"transaction_failed: getBalance timed out (hold billboard/3)":                                         "0",
		"transaction_failed: " + guard.Failed(context.DeadlineExceeded).String():                              "0",
	} {
		for _, signature := range []string{"", tx} {
			s := newScene(t)
			failed := func(age time.Duration) string {
				return strings.Replace(s.logLine(age, "0.2", signature), `"executed"`, fmt.Sprintf(`"failed","error":%q`, text), 1)
			}
			s.write("log", failed(25*time.Hour)+failed(time.Hour))
			require.Equal(t, []string{spent, spent}, []string{s.spent(), s.spent()}, text)
			require.Equal(t, spent == "0", s.bid("hi").Error == "", text)
		}
	}

	s := newScene(t)
	landed := s.logLine(time.Hour, "0.2", tx)
	failed := strings.Replace(landed, "executed", "failed", 1)
	s.write("log", failed+landed+strings.Replace(failed, `"bid_sol":"0.2",`, "", 1))
	require.Equal(t, "0.2", s.spent(), "one signature is one bid, and an append is none")
	s.write("log", strings.Replace(failed, "0.2", "0,2", 1))
	require.Contains(t, s.bid("hi").Reason, "line 1 cannot be read")
}
