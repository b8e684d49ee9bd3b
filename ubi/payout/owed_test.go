package payout_test

import (
	"context"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

func TestWhatTheGuardRefusesStaysOwed(t *testing.T) {
	for reason, refuse := range map[string]func(f *fixture, on bool){
		"kill_switch": func(f *fixture, on bool) {
			require.NoError(t, f.books.Switch.Resume(t.Context()))
			if on {
				require.NoError(t, f.books.Switch.Stop(t.Context(), "stop"))
			}
		},
		"over_window_cap": func(f *fixture, on bool) {
			f.Engine.Policy.Window = time.Hour
			f.Engine.Policy.WindowCap = decimal.NullDecimal{Decimal: usdc("0.9"), Valid: on}
		},
	} {
		f := newFixture(t)
		refuse(f, true)
		reports, err := f.Share(t.Context(), f.book("w1"))
		require.Equal(t, "skipped "+reason, f.one(reports, err))
		require.True(t, reports[0].Stuck())
		require.Equal(t, "skipped "+reason, f.one(f.Resume(t.Context())))
		listed, err := f.Status(t.Context())
		require.Equal(t, "skipped "+reason, f.one(listed, err))
		require.True(t, listed[0].Owed)
		f.balances(0, 0)

		refuse(f, false)
		f.terms.Recipients = []string{carol}
		require.Equal(t, "done", f.one(f.Resume(t.Context())))
		f.balances(500_000, 500_000, 0)
	}
}

func noPause(context.Context, time.Duration) error { return nil }

func TestNothingIsSentAgainForIncomeThatIsOffTheChain(t *testing.T) {
	for _, plain := range []bool{false, true} {
		f := newFixture(t)
		f.chain.Plain = plain
		f.Engine.Sleep = noPause
		f.chain.Pay(customer, agent, 5_000_000)
		f.chain.Depth = 10
		require.Equal(t, "done", f.one(f.Share(t.Context(), f.book("w1"))))
		f.chain.Reorg()
		f.chain.Drop()

		_, err := f.Engine.Resume(t.Context())
		require.ErrorContains(t, err, "is not on the chain")
		reports, err := f.Resume(t.Context())
		require.ErrorContains(t, err, "is not on the chain")
		require.True(t, reports[0].Stuck())
		f.balances(0, 0)
	}
}

func TestAWithheldShareHoldsUpNoOtherPayout(t *testing.T) {
	for _, plain := range []bool{false, true} {
		f := newFixture(t)
		f.chain.Plain = plain
		f.chain.Depth = 10
		f.Engine.Sleep = func(_ context.Context, d time.Duration) error { f.now = f.now.Add(d); return nil }
		f.Engine.Patience = time.Second
		require.Equal(t, "done", f.one(f.Share(t.Context(), f.book("gone"))))
		f.chain.Reorg()
		f.chain.Drop()

		reports, _ := f.Share(t.Context(), f.book("stays"))
		require.Len(t, reports, 2)
		f.balances(500_000, 500_000)
	}
}

func (f *fixture) record(e ledger.Entry) {
	e.Wallet = agent
	_, err := f.books.Record(f.t.Context(), e)
	require.NoError(f.t, err)
}

func TestNoMoreIsPaidOfIncomeThatWasTakenBack(t *testing.T) {
	for _, byTx := range []bool{false, true} {
		f := newFixture(t)
		f.record(ledger.Entry{Capital: true, Net: usdc("50")}) // so that the guard does not stop it
		f.chain.Blacklist(alice, true)
		income := f.book("w1")
		_, err := f.Share(t.Context(), income)
		require.ErrorContains(t, err, "blacklisted")
		f.chain.Blacklist(alice, false)
		if byTx {
			f.record(ledger.Entry{Tx: income.Tx, Earn: usdc("-10")})
		} else {
			f.record(ledger.Entry{Wake: "w1", Earn: usdc("-10")})
		}
		reports, _ := f.Resume(t.Context())
		require.Contains(t, reports[0].Detail, "was taken back")
		require.Equal(t, spend.Released, reports[0].Transfers[0].State)
		f.nothingToResume()
		_, err = f.Pay(t.Context(), "w1")
		require.Error(t, err)
		f.balances(0, 500_000)
	}
}

func TestOnlyWhatIsLeftOfAnIncomeIsSplit(t *testing.T) {
	f := newFixture(t)
	f.record(ledger.Entry{Tx: f.book("part").Tx, Earn: usdc("-4")})
	require.Equal(t, "done", f.one(f.Resume(t.Context())))
	f.record(ledger.Entry{Tx: f.book("all").Tx, Earn: usdc("-10")})
	require.Equal(t, "skipped funding_not_profitable", f.one(f.Resume(t.Context())))
	f.balances(300_000, 300_000)
}

func TestALossOfTheSameWakeTakesNoIncomeBack(t *testing.T) {
	f := newFixture(t)
	f.record(ledger.Entry{Capital: true, Source: "hyperliquid", Net: usdc("50")})
	f.book("w1")
	f.record(ledger.Entry{Wake: "w1", Source: "hyperliquid", FillID: "77", Confirmed: true, Earn: usdc("-12")})
	require.Equal(t, "done", f.one(f.Resume(t.Context())))
	f.balances(500_000, 500_000)
}

func TestOneTakeBackOfAWakeCountsOnceAmongItsIncomes(t *testing.T) {
	f := newFixture(t)
	f.book("w1")
	f.book("w1")
	f.record(ledger.Entry{Wake: "w1", Earn: usdc("-14")})
	_, err := f.Resume(t.Context())
	require.NoError(t, err)
	f.balances(300_000, 300_000) // a tenth of the 6 that are left
}

func TestAPlainShareOfIncomeThatWasTakenBackLeavesTheCap(t *testing.T) {
	f := newFixture(t)
	f.chain.Plain = true
	f.chain.Depth = 10
	f.Engine.Sleep = noPause
	f.Engine.Policy.Window = time.Hour
	f.Engine.Policy.WindowCap = decimal.NewNullDecimal(usdc("1.5"))
	f.record(ledger.Entry{Capital: true, Net: usdc("50")})
	gone := f.book("gone")
	require.Equal(t, "done", f.one(f.Share(t.Context(), gone)))
	f.chain.Reorg()
	f.chain.Drop()
	f.record(ledger.Entry{Tx: gone.Tx, Earn: usdc("-10")})
	f.book("stays")
	for range 4 {
		_, _ = f.Resume(t.Context())
		for range 10 {
			f.chain.Mine()
		}
	}
	f.balances(500_000, 500_000)
}

// otherToken is a node that is asked about the wrong token.
type otherToken struct{ chain.Reader }

func (r otherToken) Receipt(ctx context.Context, tx string) (chain.Receipt, error) {
	receipt, err := r.Reader.Receipt(ctx, tx)
	receipt.Transfers = nil
	return receipt, err
}

func TestIncomeThatWasBookedAtZeroIsBookedAndSharedOnce(t *testing.T) {
	f := newFixture(t)
	f.record(ledger.Entry{Capital: true, Source: "x402", Net: usdc("2")})
	claim := earn.Claim{Wallet: agent, Source: "x402", Wake: "w1", Tx: f.chain.Pay(customer, agent, 10_000_000), Cost: usdc("2"), BeforeBooking: f.Expect}
	for i, c := range []struct {
		reader    chain.Reader
		duplicate bool
	}{{otherToken{f.chain}, false}, {otherToken{f.chain}, true}, {f.chain, false}, {f.chain, true}} {
		result, err := f.books.Claim(t.Context(), c.reader, claim)
		require.NoError(t, err)
		require.Equal(t, c.duplicate, result.Duplicate, i)
		_, err = f.Resume(t.Context())
		require.NoError(t, err)
	}
	again, err := f.books.Record(t.Context(), ledger.Entry{Wallet: agent, Tx: claim.Tx, Earn: usdc("10"), Cost: usdc("2")})
	require.NoError(t, err)
	require.True(t, again.Duplicate)
	summary, err := f.Ledger.Summary(t.Context(), agent, "")
	require.NoError(t, err)
	require.Equal(t, "10", summary.Wallet.Net.String()) // 2 of capital, 10 earned, and the cost once
	f.balances(400_000, 400_000)
}

func TestADepositThatIsBookedAsCapitalGetsNoSecondLook(t *testing.T) {
	f := newFixture(t)
	tx := f.chain.Pay(customer, agent, 10_000_000)
	f.record(ledger.Entry{Capital: true, Tx: tx, Status: ledger.StatusSuccess, Net: usdc("10")})
	result, err := f.books.Claim(t.Context(), f.chain, earn.Claim{Wallet: agent, Source: "x402", Tx: tx, BeforeBooking: f.Expect})
	require.NoError(t, err)
	require.True(t, result.Duplicate)
	f.nothingToResume()
}

func TestTwoFillsOfOneTransactionAreOneSum(t *testing.T) {
	f := newFixture(t)
	tx := f.chain.Pay(customer, agent, 10_000_000)
	for _, fill := range []struct{ wake, id, earn string }{{"w1", "1", "4"}, {"w2", "2", "6"}, {"w3", "2", "6"}} {
		require.NoError(t, f.Ledger.Append(t.Context(), ledger.Entry{
			Wallet: agent, Wake: fill.wake, Tx: tx, FillID: fill.id, Status: "0x1", Earn: usdc(fill.earn), Net: usdc(fill.earn),
		}))
	}
	require.Equal(t, "done", f.one(f.Pay(t.Context(), "w1")))
	require.Equal(t, "skipped already_distributed", f.one(f.Pay(t.Context(), "w2")))
	f.balances(500_000, 500_000)
}

func TestAnothersKeyNeitherBlocksNorPaysAShare(t *testing.T) {
	f := newFixture(t)
	income := f.book("w1")
	theirs := spend.Request{Key: "ubi/" + income.Tx + "/" + alice, Payee: alice, Amount: usdc("0.01")}
	_, _, err := f.Engine.Reserve(t.Context(), theirs)
	require.ErrorContains(t, err, "kept for payouts")
	_, err = f.Engine.Send(t.Context(), theirs)
	require.NoError(t, err)
	require.Equal(t, "done", f.one(f.Resume(t.Context())))
	f.balances(510_000, 500_000)
}

func TestAPayoutFromLostBooksIsFoundOnChain(t *testing.T) {
	lost := newFixture(t)
	income := lost.book("w1")
	require.Equal(t, "done", lost.one(lost.Resume(t.Context())))

	f := newFixtureOn(t, lost.chain)
	f.terms.ShareBPS = 2000
	f.bookElsewhere("w9", income.Tx)
	reports, err := f.Pay(t.Context(), "w9")
	require.Equal(t, "done", f.one(reports, err))
	require.True(t, reports[0].Transfers[0].FoundOnChain)
	require.Equal(t, "1", reports[0].Paid().String())
	f.balances(500_000, 500_000)
}

// counted counts the payments that a rail is asked about.
type counted struct {
	chain.Rail
	payments *int
}

func (r counted) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	*r.payments += len(payments)
	return r.Rail.Probe(ctx, payments)
}

func TestAnIdleResumeAsksAboutEachTransferAsOftenHoweverManyThereAre(t *testing.T) {
	for _, open := range []bool{false, true} {
		asked := map[int]int{}
		for _, payouts := range []int{1, 10} {
			f := newFixture(t)
			f.chain.Depth = 1000
			f.Engine.Sleep = noPause
			f.Engine.Wait = time.Nanosecond
			for range payouts {
				f.book("w")
			}
			f.chain.Manual = open
			reports, _ := f.Resume(t.Context())
			require.Equal(t, open, reports[0].Outcome == payout.Unfinished)
			payments := 0
			f.Engine.Rail = counted{f.Engine.Rail, &payments}
			_, _ = f.Resume(t.Context())
			asked[payouts] = payments
		}
		require.Positive(t, asked[1])
		require.Equal(t, 10*asked[1], asked[10])
	}
}
