package wakepurse_test

import (
	"testing"

	"github.com/stretchr/testify/require"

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

// The rebuilt cost is the same line, at the same number, as the one that the mark was
// counted up to.
func TestARestoredLedgerThatGrowsBackToTheMarksPlaceHasLostTheMark(t *testing.T) {
	s := newSharer(t, ubi.OnProfit)
	backup := s.read("ledger")
	terms := s.rule.UBITerms
	s.rule.UBITerms = func() (ubi.Terms, error) { return ubi.Terms{ShareBPS: 1000}, nil } // so that it accrues
	s.switchTo(ubi.OnProfit)
	shared := s.earns(10_000_000)
	s.call("model", "1")
	s.rule.UBITerms = terms
	s.switchTo(ubi.OnProfit)
	s.resume()
	s.finish()
	s.requireShared("0.9")

	s.write("ledger", backup)
	s.switchTo(ubi.OnProfit)
	s.earns(4_000_000)
	s.rebuild()
	_, err := s.Earn(t.Context(), shared)
	require.NoError(t, err)
	s.requireShared("0.9")
	require.Equal(t, "mark_lost", s.resume()[0].Reason)
	require.True(t, s.accrued().MarkLost)

	require.NoError(t, s.RestartUBI(t.Context()))
	s.earns(1_000_000)
	s.requireShared("1")
}
