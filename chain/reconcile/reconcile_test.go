package reconcile_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/crashsim"
	"github.com/wakepurse/wakepurse/internal/match"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
)

func TestSalesAndDepositsAreBookedOnceFinalAndTheRestIsListed(t *testing.T) {
	a := started(t, quirks{})
	sale := a.sell(one)
	a.network.Pay(owner, wallet, 20*one)
	a.network.Pay(customer, wallet, 3*one)
	require.Empty(t, a.reconcile().Unexplained, "none of it is final")
	require.Len(t, a.lines(), 1)

	report := a.finds("transfer in 3")
	require.Equal(t, "124", report.Balance.String())
	require.Equal(t, 1, report.Sales.Count)
	require.Equal(t, "20", report.Deposits.Amount.String())
	require.Equal(t, sale, a.lines()[1].Tx)
	require.Equal(t, customer, a.lines()[1].Payer)
	require.True(t, a.lines()[1].Profitable())
	require.Equal(t, "120", a.total().Capital.String())
	a.maySpend("121")

	require.Zero(t, a.finds("transfer in 3").Sales.Count)
	require.Len(t, a.lines(), 3)
}

func TestAnAuthorizationThatItsPayerSubmitsIsNoSale(t *testing.T) {
	a := started(t, quirks{})
	books := sandbox.NewBooks(nil)
	require.NoError(t, books.Ledger.Append(a.ctx, ledger.Entry{Wallet: customer, Net: usdc("5"), Capital: true}))
	parent := spend.Engine{Store: books.Journal, Account: chain.USDC(chain.Base, customer), Rail: a.network.Rail(customer)}
	_, err := parent.Send(a.ctx, spend.Request{Key: "a gift", Payee: wallet, Amount: usdc("2")})
	require.NoError(t, err)
	a.finds("transfer in 2")
}

func TestAWakeContinuesReconcilingAndStartsItOnlyIfToldTo(t *testing.T) {
	for _, unasked := range []bool{false, true} {
		a := newAgent(t, quirks{})
		a.parts.Reconciling.StartUnasked = unasked
		a.restart()
		wake := func() {
			_, err := a.Wake(a.ctx, wakepurse.WakeOptions{})
			require.NoError(t, err)
		}
		wake()
		_, err := a.Reconciled(a.ctx)
		require.Equal(t, unasked, err == nil, err)
		a.reconcile()
		a.sell(one)
		a.finalize()
		wake()
		require.Equal(t, "1", a.total().Earned.String())
	}
}

func TestTheOpeningBalanceIsOfferedOnceAndCountsWhatCameBefore(t *testing.T) {
	a := newAgent(t, quirks{})
	claimedInTime, claimedLate := a.sell(2*one), a.sell(3*one)
	a.network.Pay(owner, wallet, 50*one)
	require.Equal(t, "55", a.reconcile().OpeningUnbooked.String())

	a.claim(claimedInTime, "2", "0", "")
	_, err := a.AddCapital(a.ctx, usdc("10"), "")
	require.NoError(t, err)
	require.Equal(t, "43", a.finds().OpeningUnbooked.String())
	require.Equal(t, "43", a.explain(reconcile.OpeningID, reconcile.Capital).Net.String())
	require.True(t, a.finds().OpeningUnbooked.IsZero())

	late := a.claim(claimedLate, "3", "0.5", "")
	require.Equal(t, wakepurse.Duplicate, late.Status)
	require.Contains(t, late.Notes[0], "in the opening balance")
	a.maySpend("54.5")
}

func TestAReorgOfTheStartingBlockStartsAgain(t *testing.T) {
	a := newAgent(t, quirks{})
	a.network.Pay(owner, wallet, 50*one)
	require.Equal(t, "50", a.reconcile().Opening.String())
	a.network.Reorg()
	a.network.Drop()
	require.True(t, a.finds().Opening.IsZero())
}

var nodes = map[string]quirks{
	"full":                          {},
	"five blocks of logs":           {widest: 5},
	"no logs":                       {noLogs: true},
	"empty logs":                    {emptyLogs: true},
	"no old state":                  {latestOnly: true},
	"no old state and no logs":      {latestOnly: true, noLogs: true},
	"no old state and narrow logs":  {latestOnly: true, widest: 10},
	"no finalized block, and empty": {noFinality: true, emptyLogs: true},
}

func TestATheftComesOffWhatMayBeSpentOnEveryNode(t *testing.T) {
	for name, q := range nodes {
		t.Run(name, func(t *testing.T) {
			a := started(t, q)
			tx := a.steal(30 * one)
			a.finalize()
			report := a.reconcile()
			require.Len(t, report.Unexplained, 1)
			missing := report.Unexplained[0]
			require.Equal(t, "30", report.Missing().String())
			if !q.noLogs && !q.emptyLogs {
				require.Equal(t, tx, missing.Tx)
				require.Equal(t, thief, missing.Party)
			}
			a.maySpend("70")

			require.Contains(t, a.Check(a.ctx, guard.Payment{Amount: usdc("71")}).Remedy, "reconcile")
			_, err := a.Reserve(a.ctx, spend.Request{Key: "k", Amount: usdc("71")})
			require.ErrorContains(t, err, "30 USDC is missing")

			holds, err := a.Holds(a.ctx, true)
			require.NoError(t, err)
			_, err = a.Release(a.ctx, holds[0].Key)
			require.ErrorContains(t, err, "only when the owner explains")
			_, err = a.Wake(a.ctx, wakepurse.WakeOptions{})
			require.ErrorIs(t, err, wakepurse.ErrMissing)
			require.Len(t, a.notices, 1)
			require.Contains(t, a.notices[0].Text, "30 USDC is missing")

			a.explain(missing.ID, reconcile.Withdrawal)
			a.finds()
			a.maySpend("70")
			require.True(t, a.total().Cost.IsZero())
		})
	}
}

func TestAnOutflowStopsTheAgentOnceIfTheOwnerWantsThat(t *testing.T) {
	a := started(t, quirks{})
	a.parts.Reconciling.StopOnOutflow = true
	a.restart()
	stopped := func() bool { return a.Check(a.ctx, guard.Payment{}).Reason == guard.Stopped }
	a.network.Pay(customer, wallet, one)
	a.finds("transfer in 1")
	require.False(t, stopped())

	a.steal(one)
	a.finds("transfer in 1", "transfer out 1")
	require.True(t, stopped())
	require.NoError(t, a.Resume(a.ctx))
	a.reconcile()
	require.False(t, stopped(), "the owner has seen that one")

	a.steal(one)
	a.finds("transfer in 1", "transfer out 1", "transfer out 1")
	require.True(t, stopped())
}

func TestAPaymentOnItsWayHidesNoTheftWhereThereAreLogs(t *testing.T) {
	a := started(t, quirks{})
	seller := a.network.Seller(merchant, 2*one)
	seller.Next(sandbox.KeepPayment)
	a.buy(seller, "k")
	a.steal(one)
	a.finds("transfer out 1")
}

func TestATheftAndAnEqualSaleDoNotCancelWhereThereAreLogs(t *testing.T) {
	for _, q := range []quirks{{}, {widest: 5}, {latestOnly: true}} {
		a := started(t, q)
		a.steal(5 * one)
		a.sell(5 * one)
		require.Equal(t, "5", a.finds("transfer out 5").Sales.Amount.String())
	}
}

func TestAtTheLatestBlockASaleThatIsNotFinalIsNeitherBookedNorHidesATheft(t *testing.T) {
	a := started(t, quirks{latestOnly: true})
	a.finalize()
	a.claim(a.sell(2*one), "2", "0", "")
	a.sell(5 * one)
	report := a.reconcile()
	require.False(t, report.Final)
	require.Empty(t, report.Unexplained)
	a.steal(one)
	require.Equal(t, []string{"rest out 1"}, listed(a.reconcile()))
	require.Equal(t, "2", a.total().Earned.String())
	a.finds("transfer out 1")
}

func TestEmptyLogsProveNothingWhileTheBalanceDisagrees(t *testing.T) {
	a := started(t, quirks{emptyLogs: true})
	a.sell(5 * one)
	a.steal(2 * one)
	a.finds("rest in 3")
	a.finds("rest in 3")
	a.emptyLogs = false
	require.Equal(t, "5", a.finds("transfer out 2").Sales.Amount.String())
}

func TestSalesAreFoundOnceTheNodeServesLogs(t *testing.T) {
	a := started(t, quirks{noLogs: true})
	a.sell(5 * one)
	a.claim(a.sell(one), "1", "0", "")
	require.Contains(t, a.finds("rest in 5").NoLogs, errRefused.Error())
	a.noLogs = false
	require.Empty(t, a.finds().NoLogs)
	require.Equal(t, "6", a.total().Earned.String())
}

func TestARestThatIsExplainedIsNotFoundOrClaimedAgain(t *testing.T) {
	for _, q := range []quirks{{noLogs: true}, {noLogs: true, latestOnly: true}} {
		a := started(t, q)
		tx := a.sell(5 * one)
		a.finds("rest in 5")
		_, _, err := a.Explain(a.ctx, reconcile.Explanation{Of: "rest", As: reconcile.Income, Amount: decimal.NewNullDecimal(usdc("4"))})
		require.ErrorContains(t, err, "is now 5 USDC")
		a.explain("rest", reconcile.Income)

		require.Equal(t, wakepurse.Duplicate, a.claim(tx, "5", "1", "").Status)
		a.noLogs = false
		a.sell(2 * one)
		a.finds()
		require.Equal(t, "7", a.total().Earned.String())
		require.Equal(t, "1", a.total().Cost.String())
	}
}

func TestEachMeaningBooksItsOwnAmounts(t *testing.T) {
	for _, test := range []struct {
		direction             chain.Direction
		as                    reconcile.Meaning
		earned, cost, capital string
	}{
		{chain.In, reconcile.Income, "3", "0", "100"},
		{chain.In, reconcile.Capital, "0", "0", "103"},
		{chain.In, reconcile.Recorded, "0", "0", "100"},
		{chain.Out, reconcile.Cost, "0", "3", "100"},
		{chain.Out, reconcile.Withdrawal, "0", "0", "97"},
		{chain.Out, reconcile.Recorded, "0", "0", "100"},
	} {
		a := started(t, quirks{})
		move, wrong := chain.Transfer{From: customer, To: wallet, Amount: 3 * one}, reconcile.Cost
		if test.direction == chain.Out {
			move, wrong = chain.Transfer{From: wallet, To: customer, Amount: 3 * one}, reconcile.Income
		}
		tx := a.network.Batch(move)
		a.finalize()
		_, _, err := a.Explain(a.ctx, reconcile.Explanation{Of: tx, As: wrong})
		require.ErrorContains(t, err, "only as")
		a.explain(tx, test.as)
		_, _, err = a.Explain(a.ctx, reconcile.Explanation{Of: tx, As: test.as})
		require.ErrorContains(t, err, "explained already")
		a.finds()

		total := a.total()
		require.Equal(t, test.earned, total.Earned.String())
		require.Equal(t, test.cost, total.Cost.String())
		require.Equal(t, test.capital, total.Capital.String())
		if test.direction == chain.In {
			require.Equal(t, wakepurse.Duplicate, a.claim(tx, "3", "0", "").Status)
		}
	}
}

func TestALineThatNamesItsTransactionExplainsIt(t *testing.T) {
	for _, q := range []quirks{{}, {noLogs: true}} {
		a := started(t, q)
		in, out := a.network.Pay(customer, wallet, 7*one), a.steal(3*one)
		a.finalize()
		a.reconcile()
		for _, line := range []ledger.Entry{
			{Earn: usdc("7"), Tx: in, Status: ledger.StatusSuccess},
			{Cost: usdc("2"), Tx: out},
			{Cost: usdc("9"), Task: "paid by card"},
			{Earn: usdc("9"), Tx: fmt.Sprintf("0x%064x", 1), Source: "polymarket"},
		} {
			_, err := a.Record(a.ctx, line)
			require.NoError(t, err)
		}
		a.finalize()
		require.Equal(t, "1", a.reconcile().Missing().String(), "what the cost leaves over")
		require.Len(t, a.reconcile().Unexplained, 1)
	}
}

func TestDustIsOneSumAndNoIncome(t *testing.T) {
	a := started(t, quirks{})
	var last string
	for range 50 {
		a.network.Pay(thief, wallet, 1)
		a.network.Pay(thief, wallet, 0)
		last = a.sell(10)
	}
	clear(a.calls)
	a.finds("dust in 0.00055")
	require.Len(t, a.lines(), 1)
	require.Zero(t, a.calls["receipt"])

	a.claim(last, "0.00001", "0", "")
	a.finds("dust in 0.00054")
	a.explain("dust", reconcile.Capital)
	a.network.Pay(thief, wallet, 7)
	a.finds("dust in 0.000007")
}

func TestAFloodOfInflowsCannotKeepAnOutflowOffTheList(t *testing.T) {
	a := started(t, quirks{})
	for range match.MaxItems + 10 {
		a.network.Pay(thief, wallet, one)
	}
	a.steal(5 * one)
	a.finalize()
	report := a.reconcile()
	require.Len(t, report.Unexplained, match.MaxItems+1)
	require.Contains(t, listed(report), "rest in 11")
	require.Equal(t, "5", report.Missing().String())
}

func TestCapitalThatWasRecordedByHandIsNotCountedAgain(t *testing.T) {
	for name, q := range nodes {
		for _, from := range []string{owner, customer} {
			a := started(t, q)
			tx := a.network.Pay(from, wallet, 40*one)
			_, err := a.AddCapital(a.ctx, usdc("40"), "")
			require.NoError(t, err)
			a.finds()
			a.steal(one)
			a.finalize()
			require.Equal(t, "1", a.reconcile().Missing().String(), name)

			a.quirks = quirks{}
			a.finds("transfer out 1")
			r, err := a.AddDeposit(a.ctx, tx, decimal.NullDecimal{}, "")
			require.NoError(t, err)
			require.True(t, r.Duplicate || r.Line.Net.IsZero())
			a.finds("transfer out 1")
			require.Equal(t, "140", a.total().Capital.String(), name)
		}
	}
}

func TestCapitalFromBeforeTheStartMeetsALaterDepositOnlyIfTheWalletLackedIt(t *testing.T) {
	funded := started(t, quirks{})
	funded.network.Pay(owner, wallet, 100*one)
	funded.finds()
	require.Equal(t, "200", funded.total().Capital.String())
	again, err := funded.AddCapital(funded.ctx, usdc("100"), "")
	require.NoError(t, err)
	require.Contains(t, again.Notes[0], "line 2 books a deposit of 100 USDC already")

	waiting := newAgent(t, quirks{})
	_, err = waiting.AddCapital(waiting.ctx, usdc("100"), "")
	require.NoError(t, err)
	waiting.reconcile()
	for _, capital := range []string{"100", "200"} {
		waiting.network.Pay(owner, wallet, 100*one)
		waiting.finds()
		require.Equal(t, capital, waiting.total().Capital.String())
	}
}

func TestIncomeThatAReorgRemovedIsNoticedAndStopsNobody(t *testing.T) {
	for name, q := range nodes {
		t.Run(name, func(t *testing.T) {
			a := started(t, q)
			a.parts.Reconciling.StopOnOutflow = true
			a.restart()
			tx := a.sell(5 * one)
			a.claim(tx, "5", "0", "")
			a.network.Reorg()
			a.network.Drop()
			require.Equal(t, tx, a.finds("reorged out 5").Unexplained[0].Tx)
			a.maySpend("100")
			require.Len(t, a.notices, 1)

			require.Equal(t, "-5", a.explain(tx, reconcile.TakenBack).Earn.String())
			a.finds()
			a.maySpend("100")
		})
	}
}

func TestIncomeThatAReorgRemovedCountsAgainWhenItReturns(t *testing.T) {
	for _, amount := range []chain.Units{5 * one, 7} {
		a := started(t, quirks{})
		a.claim(a.sell(amount), amount.USDC().String(), "0", "")
		a.network.Reorg()
		a.network.SetFee(1 << 62)
		a.finds("reorged out " + amount.USDC().String())
		a.network.SetFee(0)
		a.network.Pay(thief, wallet, 1)
		a.finds("dust in 0.000001")
		a.maySpend((100*one + amount).USDC().String())
		a.explain("dust", reconcile.Recorded)
		a.network.Pay(thief, wallet, one)
		a.finds("transfer in 1")
	}
}

func TestAPurchaseThatAReorgUndidHidesNoTheftOfItsAmount(t *testing.T) {
	a := started(t, quirks{})
	a.buy(a.network.Seller(merchant, 2*one), "k")
	a.network.Reorg()
	a.network.Drop()
	a.steal(2 * one)
	a.finds("transfer out 2")
}

func (a *agent) buy(seller *sandbox.Seller, key string) {
	req, _ := http.NewRequestWithContext(x402.WithKey(a.ctx, key), http.MethodGet, "http://seller.example/", nil)
	reply, err := a.Transport(x402.Options{Base: seller, Max: decimal.NewNullDecimal(usdc("9"))}).RoundTrip(req)
	if err == nil {
		reply.Body.Close()
	}
}

func tenPercent() (ubi.Terms, error) {
	return ubi.Terms{ShareBPS: 1000, MinPool: one / 10, Recipients: []string{person}}, nil
}

func TestOurOwnPaymentsAreNeverUnexplained(t *testing.T) {
	for name, q := range nodes {
		t.Run(name, func(t *testing.T) {
			a := started(t, q)
			a.parts.UBITerms = tenPercent
			a.restart()
			seller := a.network.Seller(merchant, 2*one)
			seller.Next(sandbox.LoseReply, sandbox.KeepPayment)
			for _, step := range []func(){
				func() { a.buy(seller, "lost") },
				func() { a.buy(seller, "kept") },
				func() { a.claim(a.sell(10*one), "10", "0", "") },
				func() { a.buy(seller, "bought") },
				seller.SettleLate,
				a.network.Reorg,
				a.network.Mine, a.network.Mine, a.network.Mine, a.network.Mine, a.network.Mine,
			} {
				step()
				require.Zero(t, a.reconcile().Missing().Sub(reorged(a.reconcile())).Sign(), listed(a.reconcile()))
			}
			a.finds()
			a.maySpend("103")
		})
	}
}

func reorged(r reconcile.Report) (sum decimal.Decimal) {
	for _, u := range r.Unexplained {
		if u.Kind == reconcile.Reorged {
			sum = sum.Add(u.Amount)
		}
	}
	return sum
}

func TestAFoundSaleIsSharedAndNothingIsWrittenForASmallOne(t *testing.T) {
	a := started(t, quirks{})
	a.parts.UBITerms = tenPercent
	a.restart()
	a.sell(one / 100)
	a.sell(10 * one)
	a.finalize()
	_, err := a.Wake(a.ctx, wakepurse.WakeOptions{})
	require.NoError(t, err)
	payouts, err := a.Payouts(a.ctx)
	require.NoError(t, err)
	require.Len(t, payouts, 1)
	require.Equal(t, "1", payouts[0].Paid().String())
}

func TestTheRangeIsLearnedOnceAndTheBudgetIsKept(t *testing.T) {
	for _, widest := range []uint64{5, 10, 200} {
		a := started(t, quirks{widest: widest})
		a.parts.Reconciling.MaxCalls = 40
		a.restart()
		for range 100 {
			a.sell(one)
			a.mine(9)
		}
		runs := 0
		for report := (reconcile.Report{Unread: 1}); report.Unread > 0; runs++ {
			require.Less(t, runs, 12)
			clear(a.calls)
			report = a.reconcile()
			require.LessOrEqual(t, a.calls["logs"]+a.calls["receipt"], 40)
			require.True(t, report.Missing().IsZero())
		}
		require.Equal(t, "100", a.total().Earned.String())

		a.finds()
		a.mine(4 * int(widest))
		clear(a.calls)
		a.reconcile()
		require.Equal(t, map[string]int{"head": 2, "balance": 2, "logs": 4}, a.calls)
	}
}

func TestANodeWithNoLogsIsAskedOnceInEachRun(t *testing.T) {
	a := started(t, quirks{noLogs: true})
	for _, asked := range []int{3, 1, 1} {
		a.mine(100)
		a.world.Now = a.world.Now.Add(time.Hour)
		clear(a.calls)
		a.reconcile()
		require.Equal(t, asked, a.calls["logs"])
	}
}

func TestSalesThatARestoredLedgerLacksAreFoundAgain(t *testing.T) {
	a := started(t, quirks{})
	a.sell(one)
	a.finds()
	backup := a.world.Backup()
	a.sell(2 * one)
	a.finds()
	require.NoError(t, a.world.Restore(backup, crashsim.LedgerFile))
	a.restart()
	a.finds()
	a.maySpend("103")
}

func TestBackingShowsAnEmptiedWalletBeforeReconcilingStarts(t *testing.T) {
	a := newAgent(t, quirks{})
	a.parts.UBITerms = tenPercent
	a.restart()
	_, err := a.AddCapital(a.ctx, usdc("1000"), "")
	require.NoError(t, err)
	a.claim(a.sell(100*one), "100", "10", "")
	short := func() string {
		backing, err := a.Backing(a.ctx)
		require.NoError(t, err)
		return backing.Short().String()
	}
	a.steal(10 * one)
	require.Equal(t, "0", short(), "that may be the cost")
	a.steal(81 * one)
	require.Equal(t, "81", short())
}

func TestASaleThatIsFoundAndThenClaimedIsOneIncomeWithTheClaimsCost(t *testing.T) {
	a := started(t, quirks{})
	tx := a.network.Batch(a.sale(2*one), a.sale(2*one))
	require.Equal(t, 2, a.finds().Sales.Count)
	for range 2 {
		require.Equal(t, wakepurse.Duplicate, a.claim(tx, "2", "0.5", "one job").Status)
		a.claim(tx, "2", "0.25", "another")
	}
	a.finds()
	require.Equal(t, "4", a.total().Earned.String())
	require.Equal(t, "0.75", a.total().Cost.String())
}

func TestAPendingClaimIsBookedByALaterWakeOrDroppedWithANotice(t *testing.T) {
	a := newAgent(t, quirks{})
	a.network.Manual = true
	never := fmt.Sprintf("0x%064x", 9)
	for _, tx := range []string{a.sell(5 * one), never, never} {
		_, err := a.Earn(a.ctx, wakepurse.Claim{Tx: tx, Cost: usdc("1"), Source: "reports", Wake: "early"})
		require.ErrorIs(t, err, chain.ErrPending)
	}
	a.network.Mine()
	a.restart()
	for range 3 {
		_, err := a.Wake(a.ctx, wakepurse.WakeOptions{})
		require.NoError(t, err)
		a.world.Now = a.world.Now.Add(48 * time.Hour)
	}
	booked := a.lines()[0]
	require.Equal(t, "reports early 4", fmt.Sprint(booked.Source, " ", booked.Wake, " ", booked.Net))
	a.maySpend("4")
	require.Len(t, a.notices, 1)
	require.Contains(t, a.notices[0].Text, never+" is dropped")
}

func TestASaleThatMayNotBeRecordedIsNotAndATheftStillShows(t *testing.T) {
	a := started(t, quirks{})
	a.parts.Sources = []string{"reports"}
	a.restart()
	a.sell(one)
	a.steal(5 * one)
	a.finalize()
	report, err := a.Reconcile(a.ctx)
	require.ErrorContains(t, err, `source "x402" is not among those allowed`)
	require.Equal(t, []string{"rest out 4"}, listed(report))
}

func TestUBIOnProfitWaitsForLogsOnlyWhileTheyAreBeingCaughtUp(t *testing.T) {
	for _, blocksBetweenWakes := range []int{0, 500} {
		a := started(t, quirks{widest: 5})
		a.parts.UBITerms = tenPercent
		a.parts.UBIBasis = ubi.OnProfit
		a.parts.Reconciling.MaxCalls = 30
		a.restart()
		for range 50 {
			a.sell(one)
		}
		a.finalize()
		for range 3 {
			_, err := a.Wake(a.ctx, wakepurse.WakeOptions{})
			require.NoError(t, err)
			a.mine(blocksBetweenWakes)
		}
		payouts, err := a.Payouts(a.ctx)
		require.NoError(t, err)
		require.NotEmpty(t, payouts)
		require.Equal(t, blocksBetweenWakes == 0, payouts[0].Paid().String() == "5", payouts[0].Paid())
	}
}
