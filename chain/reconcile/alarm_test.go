package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/crashsim"
	"github.com/wakepurse/wakepurse/internal/match"
	"github.com/wakepurse/wakepurse/ledger"
)

func (a *agent) recordCapital(amount string) {
	a.t.Helper()
	_, err := a.AddCapital(a.ctx, usdc(amount), "")
	require.NoError(a.t, err)
}

func (a *agent) record(line ledger.Entry) {
	a.t.Helper()
	_, err := a.Record(a.ctx, line)
	require.NoError(a.t, err)
}

func TestIncomeThatWasTakenForCapitalByHandIsNotMissingOnceItIsKnown(t *testing.T) {
	for name, becomesKnown := range map[string]func(a *agent, tx string){
		"claimed": func(a *agent, tx string) { a.claim(tx, "25", "0", ""); a.finds() },
		"listed":  func(a *agent, _ string) { a.noLogs = false; a.finds("transfer in 25") },
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, quirks{noLogs: true})
			a.network.Pay(owner, wallet, 10*one)
			a.reconcile()
			a.recordCapital("10") // which is in the opening balance
			tx := a.network.Pay(customer, wallet, 25*one)
			a.finalize()
			a.reconcile()
			becomesKnown(a, tx)
			require.Empty(t, a.notices)
		})
	}
}

func TestCapitalThatDidArriveHidesNoTheftWhenOtherIncomeIsClaimedLate(t *testing.T) {
	a := started(t, quirks{noLogs: true})
	a.recordCapital("10")
	a.network.Pay(owner, wallet, 10*one)
	tx := a.sell(25 * one)
	a.finds("rest in 25")
	a.steal(one)
	a.claim(tx, "25", "0", "")
	a.finds("rest out 1")
}

// A node that throttles one call looks, for that run, like one with no finalized state.
func TestTheComparisonNeverGoesBackToAnEarlierBlock(t *testing.T) {
	throttled, usual := quirks{noLogs: true, latestOnly: true}, quirks{noLogs: true}
	t.Run("capital is not missing", func(t *testing.T) {
		a := started(t, throttled)
		a.network.Pay(owner, wallet, 40*one)
		a.recordCapital("40")
		a.reconcile()
		a.quirks = usual
		require.Empty(t, listed(a.reconcile()))
		require.True(t, a.finds().Final)
	})
	t.Run("a theft stays off what may be spent", func(t *testing.T) {
		a := started(t, throttled)
		a.steal(30 * one)
		a.reconcile()
		a.quirks = usual
		a.reconcile()
		a.maySpend("70")
	})
	t.Run("an explained rest is not claimed again", func(t *testing.T) {
		a := started(t, throttled)
		tx := a.sell(5 * one)
		a.explain("rest", reconcile.Income)
		a.quirks = usual
		a.reconcile()
		require.Equal(t, wakepurse.Duplicate, a.claim(tx, "5", "0", "").Status)
	})
}

func TestReconcilingDoesNotStartBeforeAPaymentThatTheBooksHave(t *testing.T) {
	a := newAgent(t, quirks{})
	a.network.Pay(owner, wallet, 100*one)
	a.recordCapital("100")
	a.finalize()
	a.buy(a.network.Seller(merchant, 2*one), "k")
	a.behind = 1
	_, err := a.Reconcile(a.ctx)
	a.behind = 0
	a.finds()
	a.finds()
	require.ErrorContains(t, err, "the node is behind")
}

func TestALineThatNamesABatchAccountsOnlyForTransfersWithNoLine(t *testing.T) {
	a := started(t, quirks{})
	tx := a.network.Batch(chain.Transfer{From: customer, To: wallet, Amount: 7 * one}, a.sale(2*one))
	a.finds("transfer in 7")
	a.record(ledger.Entry{Earn: usdc("7"), Tx: tx, Status: ledger.StatusSuccess})
	a.finds()
	a.maySpend("109")
}

// repairTorn appends the start of a line, as a crash leaves it, and repairs that.
func (a *agent) repairTorn(keys string, c wakepurse.Correction) {
	a.t.Helper()
	require.NoError(a.t, a.world.Ledger.AppendRaw(fmt.Appendf(nil, `{"wallet":%q,"source":"",%s,"bl`, wallet, keys)))
	faults, err := a.world.Ledger.Faults(a.ctx)
	require.NoError(a.t, err)
	c.Source = new("")
	_, err = a.Repair(a.ctx, faults[0], c)
	require.NoError(a.t, err)
}

func TestARepairAccountsForWhatItsLineWould(t *testing.T) {
	t.Run("one transfer of several", func(t *testing.T) {
		a := started(t, quirks{noLogs: true})
		tx := a.network.Batch(a.sale(2*one), a.sale(3*one))
		a.claim(tx, "2", "0", "")
		a.repairTorn(fmt.Sprintf(`"tx":%q,"wakepurse":1,"transfer":2`, tx), wakepurse.Correction{Earn: usdc("3")})
		a.finds()
	})
	t.Run("a purchase", func(t *testing.T) {
		a := started(t, quirks{})
		seller := a.network.Seller(merchant, 2*one)
		seller.Next(sandbox.KeepPayment)
		a.buy(seller, "k")
		seller.SettleLate()
		holds, err := a.Holds(a.ctx, true)
		require.NoError(t, err)
		a.repairTorn(fmt.Sprintf(`"wakepurse":1,"hold":%q`, holds[0].Key), wakepurse.Correction{Cost: usdc("2")})
		a.finds()
		a.maySpend("98")
	})
}

func TestVerifyingDoesNotTakeAnExplainedSumForAnotherChains(t *testing.T) {
	a := started(t, quirks{noLogs: true})
	a.sell(5 * one)
	a.finalize()
	a.explain("rest", reconcile.Income)
	audit, err := earn.Recheck(a.ctx, a.world.Ledger, a.network)
	require.NoError(t, err)
	require.Zero(t, audit)
}

func TestAPurchaseIsNoTheftWhenTheNodeLacksItsReceipt(t *testing.T) {
	a := started(t, quirks{})
	seller := a.network.Seller(merchant, 2*one)
	seller.Next(sandbox.KeepPayment)
	a.buy(seller, "k")
	seller.SettleLate()
	a.noReceipts = true
	a.finalize()
	p := a.world.Start() // without the Purse, the hold does not learn its transaction first
	r := reconcile.Reconciler{Account: chain.USDC(chain.Base, wallet), Journal: p.Journal(), Ledger: p.Books(), Chain: node{a.network, a, p}}
	report, err := r.Run(a.ctx)
	require.NoError(t, err)
	require.Empty(t, listed(report))
}

func TestANewTheftIsToldOfThoughAnOlderOutflowWasJustRecorded(t *testing.T) {
	a := started(t, quirks{})
	paid := a.steal(30 * one)
	a.finds("transfer out 30")
	a.record(ledger.Entry{Cost: usdc("30"), Tx: paid})
	a.steal(20 * one)
	a.finds("transfer out 20")
	a.finds("transfer out 20")
	require.Len(t, a.notices, 2)
}

func TestAPayoutThatRestoredBooksLackComesOffTheListOnceItIsFound(t *testing.T) {
	a := started(t, quirks{})
	a.parts.UBITerms = tenPercent
	a.restart()
	backup := a.world.Backup()
	tx := a.network.Pay(customer, wallet, 10*one)
	a.claim(tx, "10", "0", "")
	require.NoError(t, a.world.Restore(backup, crashsim.AllFiles))
	a.restart()
	a.finds("transfer in 10", "transfer out 1")
	a.claim(tx, "10", "0", "")
	a.finds()
	a.maySpend("109")
}

// stuckSwitch cannot be turned on.
type stuckSwitch struct{ guard.Switch }

func (stuckSwitch) Stop(context.Context, string) error { return errors.New("read-only file system") }

func TestATheftComesOffWhatMayBeSpentThoughTheAgentCannotBeStopped(t *testing.T) {
	a := started(t, quirks{})
	a.parts.Reconciling.StopOnOutflow = true
	a.parts.Switch = stuckSwitch{&a.world.Switch}
	a.restart()
	a.steal(30 * one)
	a.finalize()
	_, err := a.Reconcile(a.ctx)
	require.ErrorContains(t, err, "read-only")
	a.maySpend("70")

	a.parts.Switch = nil
	a.restart()
	a.reconcile()
	require.Equal(t, guard.Stopped, a.Check(a.ctx, guard.Payment{}).Reason)
}

func TestProvingCapitalFromBeforeTheStartLeavesTheOpeningOffer(t *testing.T) {
	a := newAgent(t, quirks{})
	tx := a.network.Pay(owner, wallet, 100*one)
	a.network.Pay(owner, wallet, 50*one)
	a.recordCapital("100")
	require.Equal(t, "50", a.reconcile().OpeningUnbooked.String())
	_, err := a.AddDeposit(a.ctx, tx, decimal.NullDecimal{}, "")
	require.NoError(t, err)
	require.Equal(t, "50", a.finds().OpeningUnbooked.String())
}

func TestAnOpeningBalanceStillCountsWhatCameBeforeWhenReconcilingStartsAnew(t *testing.T) {
	a := newAgent(t, quirks{})
	tx := a.sell(5 * one)
	a.finalize()
	a.reconcile()
	a.explain(reconcile.OpeningID, reconcile.Capital)
	a.network.Reorg()
	require.True(t, a.finds().Started)
	require.Equal(t, wakepurse.Duplicate, a.claim(tx, "5", "0", "").Status)
	a.maySpend("5")
}

// flooded is an agent with a full list, and a budget of 20 calls.
func flooded(t *testing.T) *agent {
	a := started(t, quirks{})
	for range match.MaxItems {
		a.network.Pay(customer, wallet, one)
	}
	a.finalize()
	a.reconcile()
	a.parts.Reconciling.MaxCalls = 20
	a.restart()
	return a
}

func TestAFloodBeyondTheBudgetHidesNoTheft(t *testing.T) {
	a := flooded(t)
	for range 30 {
		a.network.Pay(customer, wallet, one)
	}
	a.steal(5 * one)
	a.finalize()
	for range 8 {
		a.reconcile()
	}
	require.Contains(t, listed(a.reconcile()), "transfer out 5")
}

func TestABlockWithMoreInflowsThanTheBudgetIsPassed(t *testing.T) {
	a := flooded(t)
	a.network.Manual = true
	for range 30 {
		a.network.Pay(customer, wallet, one)
	}
	a.network.Manual = false
	a.sell(5 * one)
	a.steal(2 * one)
	a.finalize()
	for range 8 {
		a.reconcile()
	}
	require.Equal(t, "5", a.total().Earned.String())
	require.Contains(t, listed(a.reconcile()), "transfer out 2")
}

func TestIncomeThatReturnsAfterAReorgRaisesNoAlarmBeforeItIsFinal(t *testing.T) {
	a := started(t, quirks{latestOnly: true})
	a.claim(a.sell(5*one), "5", "0", "")
	a.network.Reorg()
	a.network.SetFee(1 << 62) // so that it waits
	a.finds("reorged out 5")

	a.network.SetFee(0)
	a.sell(one)
	require.Empty(t, listed(a.reconcile()))
	t.Run("and it is missed if a second reorg removes it", func(t *testing.T) {
		a.network.ReorgLast(depth)
		a.network.Drop()
		require.Equal(t, []string{"reorged out 5"}, listed(a.reconcile()))
	})
}
