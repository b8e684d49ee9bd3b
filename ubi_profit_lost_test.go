package wakepurse_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/ubi"
)

// Until a payout is final, a reorg may give its place to one by other books, which
// shared other profit.
func TestTheNextPayoutOnProfitWaitsUntilTheLastIsFinal(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.network.Depth = 5
	s.earns(10_000_000)
	s.earns(20_000_000)
	s.requireShared("1")
	require.True(t, s.accrued().UnderWay)

	for range s.network.Depth {
		s.network.Mine()
	}
	s.resume()
	s.requireShared("3")
}

// earnsAndSpends books 10 USDC and a cost of 1, and makes a mark just after that cost.
func (s *sharer) earnsAndSpends() wakepurse.Claim {
	claim := s.sale(10_000_000)
	s.sharesWith()
	s.switchTo(ubi.OnIncome)
	_, err := s.Earn(s.t.Context(), claim)
	require.NoError(s.t, err)
	s.call("model", "1")
	s.switchTo(ubi.OnProfit)
	s.resume()
	return claim
}

func (s *sharer) sharesWith(recipients ...string) {
	s.rule.UBITerms = func() (ubi.Terms, error) { return ubi.Terms{ShareBPS: 1000, Recipients: recipients}, nil }
	s.switchTo(s.rule.UBIBasis)
}

// growsBack restores the ledger, and books another income where the lost one was. The last
// line is then put back by hand, at its old number. The lost income comes after it.
func (s *sharer) growsBack(backup []byte, other chain.Units, lost wakepurse.Claim) {
	lines := slices.Collect(bytes.Lines(s.read("ledger")))
	s.write("ledger", backup)
	s.switchTo(ubi.OnProfit)
	e, _ := s.Earn(s.t.Context(), s.sale(other)) // UBI may refuse, as the ledger is behind
	require.Equal(s.t, wakepurse.Booked, e.Status)
	s.write("ledger", append(s.read("ledger"), lines[len(lines)-1]...))
	s.rebuild()
	_, err := s.Earn(s.t.Context(), lost)
	require.NoError(s.t, err)
}

func TestALedgerThatGrowsBackToTheMarksPlaceHasLostTheMark(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	backup := s.read("ledger")
	shared := s.earnsAndSpends()
	s.sharesWith(recipient)
	s.finish()
	s.requireShared("0.9")

	s.growsBack(backup, 10_000_000, shared)
	s.requireShared("0.9")
	require.Equal(t, "mark_lost", s.resume()[0].Reason)
	require.True(t, s.accrued().MarkLost)

	require.NoError(t, s.RestartUBI(t.Context()))
	s.earns(1_000_000)
	s.requireShared("1")
}

func TestALedgerThatGrowsBackBeforeAnyPayoutIsCountedAfresh(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	backup := s.read("ledger")
	s.growsBack(backup, 4_000_000, s.earnsAndSpends())
	require.Equal(t, "13", s.accrued().Profit.String())
	s.sharesWith(recipient)
	s.resume()
	s.requireShared("1.3")
}

func TestReconcilingTakesNoRebuiltLineForTheOneThatItHadRead(t *testing.T) {
	s := newSharer(t, ubi.OnIncome)
	s.reconcile()
	backup := s.read("ledger")
	lost := s.earns(500_000)
	s.call("model", "1")
	s.finish()
	s.reconcile()

	s.write("ledger", backup)
	s.switchTo(ubi.OnIncome)
	s.earns(10_000_000)
	s.rebuild()
	_, err := s.Earn(t.Context(), lost)
	require.NoError(t, err)
	s.finish()

	s.network.Batch(chain.Transfer{From: s.Wallet(), To: bystander, Amount: 9_500_000})
	r, err := s.Reconcile(t.Context())
	require.NoError(t, err)
	require.Equal(t, "9.5", r.Missing().String())
}

func (s *sharer) rail() chain.Rail { return s.network.Rail(s.Wallet()) }

// startWith goes on with a rail of the test's own. Its account is on Base, not the sandbox.
func (s *sharer) startWith(rail chain.Rail) {
	parts := s.ruledParts()
	parts.Wallet, parts.Reader, parts.Rail = s.Wallet(), s.network, rail
	var err error
	s.Purse, err = wakepurse.New(parts)
	require.NoError(s.t, err)
}

// blindRail is that of a node which has neither the receipt nor the log of a payment.
type blindRail struct{ chain.Rail }

func (r blindRail) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	all := r.Rail.Probe(ctx, payments)
	for i, e := range all {
		if e.Outcome == chain.Confirmed {
			all[i] = chain.Evidence{Outcome: e.Outcome, Block: e.Block, Final: e.Final, Found: true}
		}
	}
	return all
}

func TestAShareThatIsPaidAtAnUnknownAmountLosesTheMark(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.network.Depth = 5
	s.startWith(blindRail{s.rail()})
	s.earns(10_000_000)
	require.True(t, s.accrued().UnderWay, "until it is final, the node may yet show it")
	s.finish()
	s.earns(20_000_000)
	s.requireShared("1")
	require.Contains(t, s.accrued().Detail, "not provably at the amount")
}

type unsigningRail struct{ chain.Rail }

func (unsigningRail) Sign(context.Context, chain.Order) (chain.Attempt, error) {
	return chain.Attempt{}, errors.New("the signer is down")
}

func TestAShareThatARebuildSettlesAtAnotherAmountLosesTheMark(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	s.startWith(s.rail())
	shared := s.earns(10_000_000)
	s.finish()
	log := s.read("ubi")

	s.dir = t.TempDir()
	s.startWith(unsigningRail{s.rail()})
	_, err := s.Earn(t.Context(), s.sale(4_000_000))
	require.ErrorContains(t, err, "the signer is down")
	s.write("ubi", log)
	s.startWith(s.rail())
	s.rebuild()

	_, err = s.Earn(t.Context(), shared)
	require.NoError(t, err)
	s.requireShared("1")
	require.True(t, s.accrued().MarkLost)
}
