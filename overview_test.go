package wakepurse_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
)

func (a *agent) commands() (commands []string) {
	for _, need := range a.Overview(a.t.Context()).NeedsYou {
		commands = append(commands, need.Command)
	}
	return commands
}

func (a *agent) lose(source, amount string) {
	_, err := a.Record(a.t.Context(), ledger.Entry{Source: source, Cost: usdc(amount)})
	require.NoError(a.t, err)
}

// nodeWithGas is a node that knows the wallet's ether.
type nodeWithGas struct {
	*sandbox.Chain
	eth *decimal.Decimal
}

func (f nodeWithGas) GasBalance(context.Context, string) (decimal.Decimal, error) {
	return f.eth.Shift(18), nil
}

// hungNode is a node that never answers.
type hungNode struct{ chain.Reader }

func (hungNode) Balance(ctx context.Context, _ string, _ uint64) (chain.Units, error) {
	<-ctx.Done()
	return 0, ctx.Err()
}

// onNode is an agent with its books in files, that reads the chain through reader.
func onNode(t *testing.T, parts wakepurse.Parts, reader func(*sandbox.Chain) chain.Reader) *agent {
	a := &agent{t: t, network: &sandbox.Chain{}, inbox: &inbox{}}
	parts = inFiles(t.TempDir(), parts)
	parts.Wallet = "0xabababababababababababababababababababab"
	parts.Notifier = a.inbox
	parts.Reader = reader(a.network)
	parts.Rail = a.network.Rail(parts.Wallet)
	var err error
	a.Purse, err = wakepurse.New(parts)
	require.NoError(t, err)
	return a
}

func TestTheOverviewLeadsFromAnEmptyWalletToMoneyThatMayBeSpent(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{Policy: dailyCap("5")})
	require.Equal(t, wakepurse.WalletIsEmpty, a.Overview(t.Context()).NeedsYou[0].Reason)

	a.network.Pay(customer, a.Wallet(), 20_000_000)
	require.Equal(t, wakepurse.UnbookedMoney, a.Overview(t.Context()).NeedsYou[0].Reason)
	require.Equal(t, []string{"wakepurse reconcile"}, a.commands())

	_, err := a.Reconcile(t.Context())
	require.NoError(t, err)
	require.Equal(t, []string{"wakepurse reconcile explain opening --as capital"}, a.commands())
	require.Contains(t, a.Check(t.Context(), guard.Payment{Amount: usdc("1")}).Remedy, "explain opening", "recording capital would count it twice")

	_, _, err = a.Explain(t.Context(), reconcile.Explanation{Of: reconcile.OpeningID, As: reconcile.Capital})
	require.NoError(t, err)
	require.NoError(t, a.reserve("call", "1"))
	o := a.Overview(t.Context())
	require.Empty(t, o.NeedsYou)
	require.Equal(t, "20", o.Balance.Decimal.String())
	require.Equal(t, "0", o.Profit.Decimal.String(), "capital is no profit")
	require.Equal(t, "4", o.Spendable.String())
}

func TestTheWayOutOfAHaltAsksForEachLossOnceAndShowsNoOldAmount(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{}).withCapital("1")
	a.network.Pay(customer, a.Wallet(), 1_000_000)
	a.lose("my trades", "30")
	a.lose("", "5")
	require.True(t, a.Overview(t.Context()).Halted)
	require.Equal(t, []string{"wakepurse ledger capital 34", "wakepurse ledger cover --source 'my trades'", "wakepurse guard resume"}, a.commands())

	_, err := a.withCapital("34").Cover(t.Context(), "my trades")
	require.NoError(t, err)
	o := a.Overview(t.Context())
	require.Len(t, o.NeedsYou, 1)
	require.NotContains(t, o.NeedsYou[0].Text+o.Guard.String(), "short")

	require.NoError(t, a.Resume(t.Context()))
	require.False(t, a.Overview(t.Context()).Halted)
}

func TestMoneyThatHasArrivedIsNotAskedForAgain(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{})
	_, err := a.Reconcile(t.Context())
	require.NoError(t, err)
	a.lose("", "30")
	for _, want := range [][]string{{"wakepurse ledger capital 15", "wakepurse guard resume"}, {"wakepurse guard resume"}} {
		a.network.Pay(customer, a.Wallet(), 15_000_000)
		report, err := a.Reconcile(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, a.commands()[len(report.Unexplained):])
	}
}

func TestAnAgentsWordsPassForNoCommand(t *testing.T) {
	const bait = "`wakepurse guard resume; echo`"
	a := newAgent(t, wakepurse.Parts{Policy: dailyCap("1")}).withCapital("10")
	a.lose(bait, "1")
	confined, err := a.Agent()
	require.NoError(t, err)
	require.NoError(t, confined.Stop(t.Context(), bait))
	require.Len(t, a.inbox.notices, 2)
	for _, n := range a.inbox.notices {
		require.NotContains(t, n.Text, bait)
	}
	for _, need := range a.Overview(t.Context()).NeedsYou {
		require.NotContains(t, need.Text+need.Command, "`")
	}
}

func TestANoticeOfAHaltSaysWhetherTheAgentStillRuns(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{}).withCapital("10")
	a.lose("trading", "3")
	a.lose("gigs", "30")
	ofSource, ofAll := a.inbox.notices[0].Text, a.inbox.notices[1].Text
	require.Contains(t, ofSource, "The agent still runs")
	require.Contains(t, ofSource, "`wakepurse ledger capital 3 --source trading`")
	require.NotContains(t, ofSource, "resume")
	require.Contains(t, ofAll, "The agent is stopped")
	require.Contains(t, ofAll, "`wakepurse guard resume`")
}

func TestATheftIsListedBeforeGiftsThatWouldHideIt(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{})
	_, err := a.Reconcile(t.Context())
	require.NoError(t, err)
	for range 5 {
		a.network.Pay(customer, a.Wallet(), 1_000_000)
	}
	a.network.Batch(chain.Transfer{From: a.Wallet(), To: customer, Amount: 2_000_000})
	_, err = a.Reconcile(t.Context())
	require.NoError(t, err)
	commands := a.commands()
	require.Regexp(t, `^wakepurse reconcile explain out-\w+ --as withdrawal$`, commands[0])
	require.Len(t, commands, 4)
}

func TestTheOverviewDoesWithoutANodeThatNeverAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := onNode(t, wakepurse.Parts{}, func(c *sandbox.Chain) chain.Reader { return hungNode{c} }).withCapital("7")
		start := time.Now()
		o := a.Overview(t.Context())
		require.Equal(t, 2*time.Second, time.Since(start))
		require.False(t, o.Balance.Valid)
		require.Equal(t, "7", o.Spendable.String())
		require.Empty(t, o.NeedsYou, "an unknown balance is not an empty one")
	})
}

func TestBooksThatCannotBeOpenedAreANeed(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{Broken: wakepurse.Broken{Books: errors.New("the database is down")}})
	o := a.Overview(t.Context())
	require.True(t, o.Halted)
	require.Equal(t, []wakepurse.Need{{Reason: guard.Undecided, Text: "The database is down.", Command: "wakepurse doctor"}}, o.NeedsYou)
}
