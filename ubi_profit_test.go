package wakepurse_test

import (
	"context"
	"fmt"
	"iter"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// sharer is a folder whose rule and clock a test may change. It shares 10%, from 0.10.
type sharer struct {
	*folder
	now   time.Time
	rule  wakepurse.Parts
	sales int
}

func newSharer(t *testing.T, basis ubi.Basis) *sharer {
	s := &sharer{folder: newFolder(t), now: time.Now()}
	s.rule.UBITerms = func() (ubi.Terms, error) {
		return ubi.Terms{ShareBPS: 1000, MinPool: 100_000, Recipients: []string{recipient}}, nil
	}
	s.rule.Wait = time.Millisecond
	s.switchTo(basis)
	s.withCapital("50")
	s.network.Pay(owner, s.Wallet(), 50_000_000)
	return s
}

func (s *sharer) switchTo(basis ubi.Basis) {
	s.rule.UBIBasis = basis
	s.start(s.ruledParts())
}

func (s *sharer) ruledParts() wakepurse.Parts {
	parts := inFiles(s.dir, s.rule)
	parts.Now = func() time.Time { return s.now }
	parts.Journal = spendfile.New(s.path("journal"), parts.Ledger, parts.Switch, parts.Now)
	return parts
}

// earns books an income under a wake of its own.
func (s *sharer) earns(units chain.Units) wakepurse.Claim {
	s.t.Helper()
	s.sales++
	claim := s.sale(units)
	claim.Wake = fmt.Sprint("w", s.sales)
	_, err := s.Earn(s.t.Context(), claim)
	require.NoError(s.t, err)
	return claim
}

func (s *sharer) records(e ledger.Entry) {
	s.t.Helper()
	_, err := s.Record(s.t.Context(), e)
	require.NoError(s.t, err)
}

// earnedBefore books an income as a release that wrote no moved_usdc did.
func (s *sharer) earnedBefore(wake string, units chain.Units) {
	s.records(ledger.Entry{Wake: wake, Earn: units.USDC(), Tx: s.sale(units).Tx, Status: ledger.StatusSuccess, Origin: ledger.External})
}

func (s *sharer) resume() []payout.Report {
	s.t.Helper()
	reports, err := s.FinishPayouts(s.t.Context())
	require.NoError(s.t, err)
	return reports
}

func (s *sharer) accrued() payout.Accrual {
	s.t.Helper()
	accrual, err := s.AccruedUBI(s.t.Context())
	require.NoError(s.t, err)
	return *accrual
}

func (s *sharer) requireShared(amount string) {
	s.t.Helper()
	require.Equal(s.t, amount, s.shared().USDC().String())
}

func (s *sharer) reconcile() {
	s.t.Helper()
	_, err := s.Reconcile(s.t.Context())
	require.NoError(s.t, err)
}

func TestSmallSalesAddUpToOnePayout(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.network.Pay(owner, customer, 5_000_000)
	s.reconcile()
	for i := range 500 {
		s.network.Batch(chain.Transfer{From: customer, To: s.Wallet(), Amount: 10_000, Nonce: fmt.Sprint(i)})
	}
	for range 2 {
		_, err := s.Wake(t.Context(), wakepurse.WakeOptions{})
		require.NoError(t, err)
	}
	s.requireShared("0.5")
	payouts, err := s.Payouts(t.Context())
	require.NoError(t, err)
	require.Len(t, payouts, 1)
	require.Regexp(t, `^profit-[0-9a-f]{16}-1$`, payouts[0].FundingTx)
	require.Less(t, len(s.read("journal")), 20<<10)
}

func TestASmallSaleWritesOnlyItsLedgerLine(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.resume()
	journal := s.read("journal")
	for range 20 {
		s.earns(10_000)
	}
	require.Equal(t, journal, s.read("journal"))
	require.Empty(t, s.read("ubi"))
	require.Equal(t, "0.02", s.accrued().Pool.String())
	require.Equal(t, ubi.BelowMinPool, s.accrued().Short)
}

func TestALossIsEarnedBackFirst(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.records(ledger.Entry{Cost: usdc("10")})
	s.earns(6_000_000)
	s.earns(4_000_000)
	s.requireShared("0")
	s.earns(5_000_000)
	s.requireShared("0.5")
	s.call("a", "3")
	s.earns(3_000_000)
	s.requireShared("0.5")
	s.earns(2_000_000)
	s.requireShared("0.7")
}

func TestWhatALineOnAWordDoesToProfit(t *testing.T) {
	madeUp := fmt.Sprintf("0x%064x", 7)
	for name, c := range map[string]struct {
		line   ledger.Entry
		profit string
	}{
		"income":          {ledger.Entry{Earn: usdc("9"), Cost: usdc("1")}, "4"},
		"a made-up proof": {ledger.Entry{Earn: usdc("9"), Tx: madeUp, Status: ledger.StatusSuccess, Origin: ledger.External}, "5"},
		"a negative cost": {ledger.Entry{Cost: usdc("-9")}, "5"},
		"a take-back":     {ledger.Entry{Earn: usdc("-2")}, "3"},
		"capital":         {ledger.Entry{Capital: true, Net: usdc("9")}, "5"},
		"a withdrawal":    {ledger.Entry{Capital: true, Net: usdc("-9")}, "5"},
		"another wallet":  {ledger.Entry{Wallet: bystander, Earn: usdc("9"), Cost: usdc("2")}, "5"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSharer(t, ubi.OnProfit)
			s.records(c.line)
			s.earns(5_000_000)
			require.Equal(t, c.profit, s.accrued().Profit.String())
			s.requireShared(usdc(c.profit).Shift(-1).String())
		})
	}
}

func TestASwapIsNoProfit(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	claim := s.sale(9_000_000)
	claim.Source = "swap"
	_, err := s.Earn(t.Context(), claim)
	require.NoError(t, err)
	require.True(t, s.accrued().Profit.IsZero())
}

func TestProfitIsPaidAtMostOnceInEvery(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.rule.UBIEvery = 24 * time.Hour
	s.switchTo(ubi.OnProfit)
	s.earns(1_000_000)
	s.earns(2_000_000)
	s.earns(3_000_000)
	require.WithinDuration(t, s.now.Add(24*time.Hour), s.accrued().NotBefore, 0)
	s.now = s.now.Add(24*time.Hour - time.Second)
	s.resume()
	s.requireShared("0.1")
	s.now = s.now.Add(time.Second)
	s.resume()
	s.requireShared("0.6")
}

func TestADryRunOnProfitMovesNoMark(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.rule.UBIDryRun = true
	s.rule.UBITerms = func() (ubi.Terms, error) {
		return ubi.Terms{ShareBPS: 1000, Recipients: []string{recipient}, Creator: bystander, CreatorBPS: 500}, nil
	}
	s.switchTo(ubi.OnProfit)
	s.earns(10_000_000)
	reports := s.resume()
	require.Equal(t, payout.Dry, reports[0].Outcome)
	require.Equal(t, "0.5", s.accrued().Creator.String())
	s.requireShared("0")

	s.rule.UBIDryRun = false
	s.switchTo(ubi.OnProfit)
	require.Equal(t, "1.5", s.resume()[0].Paid().String())
	s.requireShared("1")
}

func TestProfitWaitsForTheGuardAndIsExemptFromPayeeLimits(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.rule.Policy = dailyCap("0.5")
	s.switchTo(ubi.OnProfit)
	s.earns(10_000_000)
	require.True(t, s.resume()[0].Owed)
	s.requireShared("0")

	s.rule.Policy = everyLimit("0.01")
	s.rule.Policy.Payees = []string{bystander}
	s.switchTo(ubi.OnProfit)
	s.resume()
	s.requireShared("1")
}

func TestAMistypedBasisPaysNobodyAndBooksTheIncome(t *testing.T) {
	s := newSharer(t, "proft")
	e, err := s.Earn(t.Context(), s.sale(10_000_000))
	require.ErrorContains(t, err, `"proft"`)
	require.Equal(t, wakepurse.Booked, e.Status)
	s.requireShared("0")
	s.switchTo(ubi.OnProfit)
	s.resume()
	s.requireShared("1")
}

func TestMissingMoneyCountsAgainstProfit(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.reconcile()
	s.network.Batch(chain.Transfer{From: s.Wallet(), To: bystander, Amount: 4_000_000})
	s.reconcile()
	s.earns(10_000_000)
	s.requireShared("0.6")
	require.Equal(t, "4", s.accrued().InDoubt.String())
}

func TestIncomeThatAReorgRemovedIsNotShared(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.network.Depth = 1
	gone := s.earns(900_000)
	s.network.Reorg()
	s.network.Drop()
	s.network.Pay(customer, owner, 1) // takes the nonce of the one that is gone
	s.earns(500_000)
	require.Equal(t, "income_off_chain", s.resume()[0].Reason)
	s.requireShared("0")

	s.earns(1_500_000)
	s.requireShared("0.2")
	s.earns(1_000_000)
	s.requireShared("0.3")
	s.records(ledger.Entry{Earn: usdc("-0.9"), Tx: gone.Tx})
	require.True(t, s.accrued().InDoubt.IsZero())
	s.earns(1_000_000)
	s.requireShared("0.4")
}

func TestAFrozenPayoutIsWithheldOnceItsIncomeIsGone(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.network.Depth = 2
	gone := s.earns(10_000_000)
	s.network.Reorg()
	s.network.Drop()
	for range 3 {
		_, _ = s.FinishTransfers(t.Context()) // the report below says why it fails
	}
	_, err := s.FinishPayouts(t.Context())
	require.ErrorContains(t, err, gone.Tx+" is not on the chain")
	s.requireShared("0")
}

func TestSwitchingRulesSharesNoIncomeTwice(t *testing.T) {
	s := newSharer(t, ubi.OnIncome)
	paid := s.earns(10_000_000)
	small := s.earns(500_000)
	s.rule.Policy = dailyCap("1")
	s.switchTo(ubi.OnIncome)
	s.earns(20_000_000) // owed, since the cap is reached
	s.requireShared("1")

	s.rule.Policy = guard.Policy{}
	s.switchTo(ubi.OnProfit)
	onProfit := s.earns(1_500_000)
	s.requireShared("3.2")

	for _, basis := range []ubi.Basis{ubi.OnProfit, ubi.OnIncome} {
		s.switchTo(basis)
		for _, wake := range []string{small.Wake, onProfit.Wake} {
			_, err := s.PayUBI(t.Context(), wake)
			require.ErrorContains(t, err, "counts toward UBI on profit")
		}
		_, err := s.PayUBI(t.Context(), paid.Wake)
		require.NoError(t, err)
	}
	s.earns(10_000_000)
	s.requireShared("4.2")

	s.switchTo(ubi.OnProfit)
	s.earns(1_000_000)
	s.requireShared("4.3")
}

func TestIncomeThatAnotherToolSharedIsNotSharedOnProfit(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.write("ubi", []byte(`{"kind":"ubi","wake":"w1","outcome":"done","txs":[]}`+"\n"))
	s.earns(10_000_000)
	s.earns(2_000_000)
	s.requireShared("0.2")
}

func TestOldIncomeMakesUpForOldCostsAndIsNotShared(t *testing.T) {
	for cost, shared := range map[string]string{"7": "0.5", "23": "0.2"} {
		s := newSharer(t, ubi.OnProfit)
		s.earnedBefore("old", 20_000_000)
		s.records(ledger.Entry{Cost: usdc(cost)})
		s.earns(5_000_000)
		s.requireShared(shared)

		s.earnedBefore("on a word", 9_000_000)
		s.records(ledger.Entry{Cost: usdc("5")})
		s.earns(5_000_000)
		s.requireShared(shared)

		_, err := s.PayUBI(t.Context(), "old") // it was never shared, so the owner may ask for that
		require.NoError(t, err)
		s.requireShared(usdc(shared).Add(usdc("2")).String())
	}
}

func TestALostMarkWaitsForTheOwner(t *testing.T) {
	for name, lose := range map[string]func(s *sharer, backup map[string][]byte){
		"journal deleted":  func(s *sharer, _ map[string][]byte) { require.NoError(s.t, os.Remove(s.path("journal"))) },
		"journal restored": func(s *sharer, backup map[string][]byte) { s.write("journal", backup["journal"]) },
		"ledger restored":  func(s *sharer, backup map[string][]byte) { s.write("ledger", backup["ledger"]) },
		"journal and UBI ledger deleted": func(s *sharer, _ map[string][]byte) {
			require.NoError(s.t, os.Remove(s.path("journal")))
			require.NoError(s.t, os.Remove(s.path("ubi")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSharer(t, ubi.OnProfit)
			s.earns(10_000_000)
			backup := map[string][]byte{"journal": s.read("journal"), "ledger": s.read("ledger")}
			second := s.earns(20_000_000)
			s.finish()
			require.ErrorContains(t, s.RestartUBI(t.Context()), "the mark is sound")

			lose(s, backup)
			s.switchTo(ubi.OnProfit)
			s.requireHalt()
			s.rebuild()
			s.earns(5_000_000)
			require.Equal(t, "mark_lost", s.resume()[0].Reason)
			require.Contains(t, s.accrued().Detail, "wakepurse ubi restart")

			require.NoError(t, s.RestartUBI(t.Context()))
			_, err := s.Earn(t.Context(), second)
			require.NoError(t, err)
			s.requireShared("3")
			s.earns(1_000_000)
			s.requireShared("3.1")
		})
	}
}

func TestTheTokenShowsThatAllTheBooksWereLost(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	first := s.earns(10_000_000)
	second := s.earns(20_000_000)
	s.dir = t.TempDir()
	s.switchTo(ubi.OnProfit)
	for _, claim := range []wakepurse.Claim{second, first} {
		_, err := s.Earn(t.Context(), claim)
		require.NoError(t, err)
	}
	require.True(t, s.accrued().MarkLost)
	require.NoError(t, s.RestartUBI(t.Context()))
	s.earns(1_000_000)
	s.requireShared("3.1")
}

func TestALostUBILedgerIsRebuiltWithItsPayoutsOnProfit(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.earns(10_000_000)
	s.finish()
	require.NoError(t, os.Remove(s.path("ubi")))
	s.switchTo(ubi.OnProfit)
	s.requireHalt("ubi")
	require.Equal(t, 1, s.rebuild().UBILines)
	s.earns(1_000_000)
	s.requireShared("1.1")
}

func TestPursesThatShareTheBooksPayProfitOnce(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.rule.Wait = time.Minute
	var racers sync.WaitGroup
	for range 6 {
		purse, err := wakepurse.Sandbox(s.network, s.ruledParts())
		require.NoError(t, err)
		claim := s.sale(10_000_000)
		racers.Go(func() {
			e, _ := purse.Earn(t.Context(), claim) // a payout that is under way in another may be reported as unfinished
			assert.Equal(t, wakepurse.Booked, e.Status)
		})
	}
	racers.Wait()
	s.resume()
	s.requireShared("6")
}

// countedLedger counts the lines that are read.
type countedLedger struct {
	*jsonl.Store
	read int
}

func (l *countedLedger) Lines(ctx context.Context) iter.Seq2[ledger.Line, error] {
	return l.LinesAfter(ctx, 0)
}

func (l *countedLedger) LinesAfter(ctx context.Context, number int64) iter.Seq2[ledger.Line, error] {
	return func(yield func(ledger.Line, error) bool) {
		for line, err := range l.Store.LinesAfter(ctx, number) {
			l.read++
			if !yield(line, err) {
				return
			}
		}
	}
}

func TestAnIdleWakeReadsOnlyTheEndOfTheLedger(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.earns(10_000_000)
	text := s.read("ledger")
	for range 3000 {
		text = fmt.Appendf(text, `{"ts":1,"wallet":%q,"earn_usdc":0,"cost_usdc":0,"net_usdc":0}`+"\n", s.Wallet())
	}
	s.write("ledger", text)
	s.earns(10_000)

	parts := s.ruledParts()
	counted := &countedLedger{Store: jsonl.New(s.path("ledger"))}
	parts.Ledger = counted
	s.start(parts)
	_, err := s.Wake(t.Context(), wakepurse.WakeOptions{})
	require.NoError(t, err)
	require.Less(t, counted.read, 10)
}

func TestTheNextPayoutOnProfitWaitsForTheLast(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.network.Blacklist(recipient, true)
	for range 2 {
		_, err := s.Earn(t.Context(), s.sale(10_000_000))
		require.ErrorContains(t, err, "profit-1 is unfinished")
	}
	require.True(t, s.accrued().UnderWay)
	s.network.Blacklist(recipient, false)
	s.rule.Wait = time.Minute
	s.switchTo(ubi.OnProfit)
	require.Len(t, s.resume(), 2)
	s.requireShared("2")
}

func TestIncomeThatWasOwedAtTheSwitchCountsOnce(t *testing.T) {
	s := newSharer(t, ubi.OnIncome)
	terms := ubi.Terms{ShareBPS: 1000, Recipients: []string{"mistyped"}}
	s.rule.UBITerms = func() (ubi.Terms, error) { return terms, nil }
	s.switchTo(ubi.OnIncome)
	s.records(ledger.Entry{Cost: usdc("10")})
	_, err := s.Earn(t.Context(), s.sale(10_000_000))
	require.ErrorContains(t, err, "mistyped")
	s.switchTo(ubi.OnProfit)
	_, err = s.FinishPayouts(t.Context())
	require.ErrorContains(t, err, "mistyped")

	terms.Recipients = nil
	require.Equal(t, payout.Skipped, s.resume()[0].Outcome)
	terms.Recipients = []string{recipient}
	s.earns(2_000_000)
	s.requireShared("0.2")
	require.Equal(t, "2", s.accrued().Profit.String())
}

func TestIncomeThatIsSharedByItselfLaterStillMakesUpForALoss(t *testing.T) {
	s := newSharer(t, ubi.OnIncome)
	s.rule.UBIDryRun = true
	s.switchTo(ubi.OnIncome)
	s.records(ledger.Entry{Cost: usdc("10")})
	dry := s.earns(10_000_000)
	s.rule.UBIDryRun = false
	s.switchTo(ubi.OnProfit)
	s.resume()

	s.switchTo(ubi.OnIncome)
	_, err := s.PayUBI(t.Context(), dry.Wake)
	require.NoError(t, err)
	s.switchTo(ubi.OnProfit)
	s.earns(2_000_000)
	s.requireShared("1.2")
}

func TestATakeBackThatAPayoutCountedDoesNotEndIt(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	refunded := s.earns(500_000)
	s.records(ledger.Entry{Earn: usdc("-0.5"), Wake: refunded.Wake})
	s.network.Blacklist(recipient, true)
	_, err := s.Earn(t.Context(), s.sale(10_000_000))
	require.ErrorContains(t, err, "profit-1 is unfinished")

	s.network.Blacklist(recipient, false)
	s.rule.Wait = time.Minute
	s.switchTo(ubi.OnProfit)
	s.resume()
	s.requireShared("1")
}

func TestLostIncomeThatIsPresentedAfterARestartIsNotSharedAgain(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.earns(10_000_000)
	second := s.earns(20_000_000)
	third := s.earns(30_000_000)
	s.dir = t.TempDir()
	s.switchTo(ubi.OnProfit)
	_, err := s.Earn(t.Context(), second)
	require.NoError(t, err)
	require.NoError(t, s.RestartUBI(t.Context()))
	_, err = s.Earn(t.Context(), third)
	require.NoError(t, err)
	s.requireShared("6")
	s.earns(1_000_000)
	s.requireShared("6.1")
}

func TestTheTokenShowsThatBooksWereLostAfterARestart(t *testing.T) {
	for name, keepsBackup := range map[string]bool{"restored": true, "deleted": false} {
		t.Run(name, func(t *testing.T) {
			s := newSharer(t, ubi.OnProfit)
			s.records(ledger.Entry{Cost: usdc("5")})
			s.records(ledger.Entry{Cost: usdc("-5")})
			require.NoError(t, s.RestartUBI(t.Context()))
			backup := t.TempDir()
			if keepsBackup {
				require.NoError(t, os.CopyFS(backup, os.DirFS(s.dir)))
			}
			s.earns(10_000_000)
			second := s.earns(20_000_000)

			s.dir = backup
			s.switchTo(ubi.OnProfit)
			_, err := s.Earn(t.Context(), second)
			require.NoError(t, err)
			s.requireShared("3")
			require.True(t, s.accrued().MarkLost)
		})
	}
}

func TestLostIncomeThatWasSharedOnProfitIsNotSharedByItself(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	backup := s.read("ledger")
	late := s.sale(5_000_000)
	shared := s.earns(10_000_000)
	s.finish()
	s.switchTo(ubi.OnIncome)
	_, err := s.Earn(t.Context(), late) // no payout has counted it
	require.NoError(t, err)
	s.requireShared("1.5")

	s.write("ledger", backup)
	s.switchTo(ubi.OnIncome)
	s.rebuild()
	e, err := s.Earn(t.Context(), shared)
	require.NoError(t, err)
	require.Equal(t, wakepurse.Booked, e.Status)
	s.requireShared("1.5")
	s.earns(1_000_000)
	s.requireShared("1.6")
}

func TestTheCostOfAFoundSaleLowersItsShare(t *testing.T) {
	for _, basis := range []ubi.Basis{ubi.OnIncome, ubi.OnProfit} {
		s := newSharer(t, basis)
		s.network.Pay(owner, customer, 10_000_000)
		s.reconcile()
		tx := s.network.Batch(chain.Transfer{From: customer, To: s.Wallet(), Amount: 10_000_000, Nonce: "1"})
		s.reconcile()
		_, err := s.Earn(t.Context(), wakepurse.Claim{Tx: tx, Source: "x402", Cost: usdc("4")})
		require.NoError(t, err)
		s.resume()
		s.requireShared("0.6")
	}
}
