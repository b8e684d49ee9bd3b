package earn_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/ledger"
)

const (
	wallet   = "0xabababababababababababababababababababab"
	customer = "0xcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd"
)

var usdc = decimal.RequireFromString

func newBooks() earn.Books {
	b := sandbox.NewBooks(nil)
	return earn.Books{Ledger: b.Ledger, Switch: b.Switch}
}

func ExampleBooks_Claim() {
	network, books := &sandbox.Chain{}, newBooks()
	tx := network.Pay(customer, wallet, 300_000)
	r, _ := books.Claim(context.Background(), network, earn.Claim{Wallet: wallet, Source: "x402", Tx: tx, Amount: usdc("5"), Cost: usdc("0.05")})
	fmt.Println(r.Line.Net, r.Profitable, r.Halt)
	fmt.Println(r.Notes[0])
	// Output:
	// 0.25 true false
	// claimed 5 USDC, but the claim was higher than what arrived: only 0.3 is booked
}

func TestAClaimIsBookedOnlyOnceItIsMined(t *testing.T) {
	network, books := &sandbox.Chain{Manual: true}, newBooks()
	claim := earn.Claim{Wallet: wallet, Source: "x402", Tx: network.Pay(customer, wallet, 1_000_000), Amount: usdc("1"),
		BeforeBooking: func(context.Context, ledger.Entry) error { return assert.AnError }}
	_, err := books.Claim(t.Context(), network, claim)
	require.ErrorIs(t, err, chain.ErrPending)
	network.Mine()
	r, err := books.Claim(t.Context(), network, claim)
	require.NoError(t, err)
	require.Equal(t, ledger.External, r.Line.Origin)
	require.Equal(t, []string{assert.AnError.Error()}, r.Notes)
	r, err = books.Claim(t.Context(), nil, claim)
	require.NoError(t, err)
	require.True(t, r.Duplicate)
	require.False(t, r.Profitable)
	require.Equal(t, "1", r.Verdict.Wallet.Net.Decimal.String())
}

func TestASwapIsBookedAndIsNotIncomeFromOutside(t *testing.T) {
	network := &sandbox.Chain{}
	r, err := newBooks().Claim(t.Context(), network, earn.Claim{Wallet: wallet, Source: "swap", Tx: network.Pay(customer, wallet, 1), Amount: usdc("1")})
	require.NoError(t, err)
	require.Equal(t, ledger.Unstated, r.Line.Origin)
	require.False(t, r.Profitable)
}

func TestRecordRepeatsNeitherIncomeNorCostThatHasAProof(t *testing.T) {
	books := newBooks()
	income := ledger.Entry{Wallet: wallet, Earn: usdc("3"), Sig: "s", Confirmed: true}
	var last earn.Result
	for _, e := range []ledger.Entry{income, income, {Wallet: wallet, Cost: usdc("1"), Sig: "s"}, {Wallet: wallet, Cost: usdc("1"), Sig: "s"}} {
		var err error
		last, err = books.Record(t.Context(), e)
		require.NoError(t, err)
	}
	require.Equal(t, "2", last.Verdict.Wallet.Net.Decimal.String())
	income.Cost = usdc("1")
	_, err := books.Record(t.Context(), income)
	require.ErrorIs(t, err, earn.ErrBookedDifferently)
}

func TestOneTransactionMayCarrySeveralCosts(t *testing.T) {
	books := newBooks()
	for i, step := range []struct {
		earn, cost, task, net string
		duplicate             bool
	}{
		{"0", "1", "a job", "-1", false},
		{"0", "1", "a job", "-1", true},
		{"0", "1.5", "a job", "-2.5", false},
		{"0", "1", "another job", "-3.5", false},
		{"0", "1.5", "a job", "-3.5", true},
		{"0", "-1.5", "taken back", "-2", false},
		{"0", "1.5", "a job", "-3.5", false},
		{"-2", "0", "income taken back", "-5.5", false},
	} {
		r, err := books.Record(t.Context(), ledger.Entry{Wallet: wallet, Sig: "s", Earn: usdc(step.earn), Cost: usdc(step.cost), Task: step.task})
		require.NoError(t, err)
		require.Equal(t, step.duplicate, r.Duplicate, "step %d", i)
		require.Equal(t, step.net, r.Verdict.Wallet.Net.Decimal.String(), "step %d", i)
	}
}

// patchy is a ledger whose next few summaries fail.
type patchy struct {
	ledger.Store
	failures int
}

func (s *patchy) Summary(ctx context.Context, wallet, source string) (ledger.Summary, error) {
	if s.failures--; s.failures >= 0 {
		return ledger.Summary{}, errors.New("connection reset")
	}
	return s.Store.Summary(ctx, wallet, source)
}

func TestOneDroppedConnectionDoesNotTurnTheSwitchOn(t *testing.T) {
	for failures, halt := range []bool{false, false, true} {
		books := newBooks()
		books.Ledger = &patchy{books.Ledger, failures}
		r, err := books.Record(t.Context(), ledger.Entry{Wallet: wallet, Earn: usdc("3")})
		require.NoError(t, err)
		require.Equal(t, halt, r.Halt, failures)
		state, err := books.Switch.Read(t.Context())
		require.NoError(t, err)
		require.Equal(t, halt, !state.Verdict().Allowed, failures)
	}
}

func TestTheIdentityCheck(t *testing.T) {
	books := newBooks()
	for name, allowed := range map[string]bool{
		"USER": true, "PHONE_PRICES": true, "USER_EMAIL": false, "my_telegram_token": false, "ENDUSERPHONE": false, "GCAL_ID": false,
	} {
		books.Environ = []string{"PATH=telegram", name + "=secret"}
		_, err := books.Record(t.Context(), ledger.Entry{Wallet: wallet})
		require.Equal(t, allowed, err == nil, name)
	}
}
