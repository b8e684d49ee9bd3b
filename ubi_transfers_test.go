package wakepurse_test

import (
	"os"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
)

// twoSales is one transaction with sales of 10 and 20, and any other transfers.
func (s *sharer) twoSales(others ...chain.Transfer) string {
	s.network.Pay(owner, customer, 30_000_000)
	return s.network.Batch(append(others,
		chain.Transfer{From: customer, To: s.Wallet(), Amount: 10_000_000, Nonce: "a"},
		chain.Transfer{From: customer, To: s.Wallet(), Amount: 20_000_000, Nonce: "b"},
	)...)
}

func (s *sharer) claims(tx, amount string) {
	s.t.Helper()
	claim := wakepurse.Claim{Tx: tx, Source: "x402", Wake: "w" + amount}
	if amount != "" {
		claim.Amount = decimal.NewNullDecimal(usdc(amount))
	}
	_, err := s.Earn(s.t.Context(), claim)
	require.NoError(s.t, err)
}

func TestEachTransferIsSharedOnceAsADebtOfItsOwn(t *testing.T) {
	s := newSharer(t, ubi.OnIncome)
	tx := s.twoSales()
	s.claims(tx, "20")
	s.requireShared("2")
	s.claims(tx, "10")
	s.claims(tx, "")
	_, err := s.PayUBI(t.Context(), "w20")
	require.NoError(t, err)
	s.requireShared("3")
	payouts, err := s.Payouts(t.Context())
	require.NoError(t, err)
	require.Len(t, payouts, 2)
	require.Equal(t, tx+".2", payouts[0].FundingTx)
	require.Equal(t, tx, payouts[1].FundingTx)

	s.dir = t.TempDir() // only the token is left to know
	s.switchTo(ubi.OnIncome)
	s.claims(tx, "")
	s.requireShared("3")
}

func TestASaleBesideOurOwnPaymentIsSharedWhole(t *testing.T) {
	s := newSharer(t, ubi.OnIncome)
	s.claims(s.twoSales(chain.Transfer{From: s.Wallet(), To: bystander, Amount: 40_000_000, Nonce: "c"}), "")
	s.requireShared("3")
}

func TestAClaimsCostComesOffItsFirstTransfer(t *testing.T) {
	s := newSharer(t, ubi.OnIncome)
	_, err := s.Earn(t.Context(), wakepurse.Claim{Tx: s.twoSales(), Source: "x402", Cost: usdc("10")})
	require.NoError(t, err)
	s.requireShared("2")
}

func TestATakeBackOfOneTransferLeavesTheOthers(t *testing.T) {
	for _, c := range []struct {
		transfer     int
		earn, shared string
	}{{1, "-10", "2"}, {2, "-20", "1"}, {0, "-25", "0.5"}, {0, "-30", "0"}} {
		s := newSharer(t, ubi.OnIncome)
		s.rule.Policy = dailyCap("0.01")
		s.switchTo(ubi.OnIncome)
		tx := s.twoSales()
		s.claims(tx, "")
		s.records(ledger.Entry{Tx: tx, Transfer: c.transfer, Earn: usdc(c.earn)})
		s.rule.Policy = guard.Policy{}
		s.switchTo(ubi.OnIncome)
		s.resume()
		s.requireShared(c.shared)
	}
}

func TestTheBooksVouchForALaterTransfer(t *testing.T) {
	for _, lost := range []string{"ledger", "journal", "ubi"} {
		s := newSharer(t, ubi.OnIncome)
		tx := s.twoSales()
		s.claims(tx, "")
		s.finish()
		require.NoError(t, os.Remove(s.path(lost)))
		s.switchTo(ubi.OnIncome)
		s.requireHalt(lost)
		s.rebuild()
		s.claims(tx, "")
		s.requireShared("3")
		require.Equal(t, map[bool]string{true: "27", false: "77"}[lost == "ledger"], s.spendable(), lost)
	}
}
