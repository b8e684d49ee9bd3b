package earn_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
)

const (
	owner = "0x0101010101010101010101010101010101010101"
	shop  = "0x5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e"

	one chain.Units = 1_000_000
)

// batch is books, and one transaction of several transfers.
type batch struct {
	earn.Books
	t       *testing.T
	network *sandbox.Chain
	tx      string
}

func newBatch(t *testing.T, transfers ...chain.Transfer) *batch {
	b := &batch{Books: newBooks(), t: t, network: &sandbox.Chain{}}
	b.OwnWallets = []string{owner}
	for _, holder := range []string{wallet, customer, owner} {
		b.network.Pay(shop, holder, 1000*one)
	}
	b.tx = b.network.Batch(transfers...)
	return b
}

func from(payer string, amount chain.Units) chain.Transfer {
	return chain.Transfer{From: payer, To: wallet, Amount: amount}
}

func (b *batch) job(task, amount, cost string) earn.Claim {
	return earn.Claim{Wallet: wallet, Tx: b.tx, Source: task, Task: task, Wake: task, Amount: usdc(amount), Cost: usdc(cost)}
}

func (b *batch) claim(task, amount, cost string) earn.Result {
	b.t.Helper()
	r, err := b.Claim(b.t.Context(), b.network, b.job(task, amount, cost))
	require.NoError(b.t, err)
	return r
}

// lines has each as "source earn cost net".
func (b *batch) lines() (lines []string) {
	for line, err := range b.Ledger.Lines(b.t.Context()) {
		require.NoError(b.t, err)
		require.Nil(b.t, line.Fault)
		lines = append(lines, fmt.Sprint(line.Entry.Source, " ", line.Entry.Earn, " ", line.Entry.Cost, " ", line.Entry.Net))
	}
	return lines
}

func TestEachJobOfABatchKeepsItsSourceAndItsCost(t *testing.T) {
	b := newBatch(t, from(customer, 3*one), from(customer, 2*one))
	for range 2 {
		b.claim("second", "2", "1.5")
		b.claim("first", "3", "1")
		require.Equal(t, []string{"second 2 1.5 0.5", "first 3 1 2"}, b.lines())
	}
	third := b.claim("third", "2", "0.7")
	require.True(t, third.Duplicate)
	require.Equal(t, customer, third.Line.Payer)
	require.Contains(t, third.Notes[0], "cost of 0.7 USDC is not booked")

	audit, err := earn.Recheck(t.Context(), b.Ledger, b.network)
	require.NoError(t, err)
	require.Empty(t, audit.Findings)
	require.Equal(t, 2, audit.Checked)
}

func TestEqualSalesGoToDifferentClaimsHoweverTheyRace(t *testing.T) {
	b := newBatch(t, from(customer, one), from(customer, one), from(customer, one))
	b.claim("a", "1", "0.1")
	require.True(t, b.claim("a", "1", "0.1").Duplicate, "a retry takes no other sale")
	var claims sync.WaitGroup
	for _, task := range []string{"b", "c", "b", "c"} {
		claims.Go(func() {
			_, err := b.Claim(t.Context(), b.network, b.job(task, "1", "0.1"))
			assert.NoError(t, err)
		})
	}
	claims.Wait()
	require.ElementsMatch(t, []string{"a 1 0.1 0.9", "b 1 0.1 0.9", "c 1 0.1 0.9"}, b.lines())
}

// crashingLedger fails each append after its first.
type crashingLedger struct {
	ledger.Store
	appends int
}

func (l *crashingLedger) AppendOnce(ctx context.Context, e ledger.Entry) (ledger.Entry, bool, error) {
	l.appends++
	if l.appends > 1 {
		return e, false, errors.New("crash")
	}
	return l.Store.AppendOnce(ctx, e)
}

func TestAClaimOfAWholeBatchBooksItsCostOnceThroughACrash(t *testing.T) {
	b := newBatch(t, from(customer, 3*one), from(shop, 0), from(customer, 2*one), from(customer, one))
	crashing := b.Books
	crashing.Ledger = &crashingLedger{Store: b.Ledger}
	_, err := crashing.Claim(t.Context(), b.network, b.job("all", "6", "1"))
	require.Error(t, err)
	require.Equal(t, "3", b.claim("all", "6", "1").Line.Earn.String(), "the sum of what was left")
	require.True(t, b.claim("all", "6", "1").Duplicate)
	require.Equal(t, []string{"all 3 1 2", "all 2 0 2", "all 1 0 1"}, b.lines())
}

func TestALineForAWholeTransactionKeepsOutItsTransfers(t *testing.T) {
	b := newBatch(t, from(customer, 3*one), from(customer, 2*one))
	_, err := b.Record(t.Context(), ledger.Entry{Wallet: wallet, Source: "old", Earn: usdc("5"), Tx: b.tx, Status: ledger.StatusSuccess})
	require.NoError(t, err)
	require.True(t, b.claim("new", "2", "0").Duplicate)
	require.Len(t, b.lines(), 1)
}

func TestWhatLeftComesOffTheIncomeOnlyInAnExchange(t *testing.T) {
	ours, foreign := debt.PurchaseNonce("k"), fmt.Sprintf("0x%064x", 1)
	for _, test := range []struct{ to, nonce, earned string }{
		{shop, ours, "5"},
		{customer, ours, "5"},
		{shop, foreign, "5"},
		{customer, foreign, "3"}, // a refund
		{shop, "", "3"},          // a swap
	} {
		b := newBatch(t, from(customer, 5*one), chain.Transfer{From: wallet, To: test.to, Amount: 2 * one, Nonce: test.nonce})
		require.Equal(t, test.earned, b.claim("job", "5", "0").Line.Earn.String(), test)
	}
}

func TestACostThatNamesATransactionDoesNotKeepOutItsSale(t *testing.T) {
	b := newBatch(t, from(customer, 5*one), chain.Transfer{From: wallet, To: shop, Amount: 2 * one, Nonce: fmt.Sprintf("0x%064x", 1)})
	_, err := b.Record(t.Context(), ledger.Entry{Wallet: wallet, Source: "job", Cost: usdc("2"), Tx: b.tx})
	require.NoError(t, err)
	b.claim("job", "5", "1")
	b.claim("job", "5", "1")
	require.Equal(t, []string{"job 0 2 -2", "job 5 1 4"}, b.lines())
}

func TestTheOwnersMoneyIsCapitalEvenIfItIsClaimed(t *testing.T) {
	b := newBatch(t, from(owner, 50*one), from(customer, one))
	for range 2 {
		r := b.claim("job", "50", "0.5")
		require.True(t, r.Line.Capital)
		require.False(t, r.Profitable)
	}
	require.True(t, b.claim("job", "1", "0").Profitable)
	require.Equal(t, []string{"job 0 0 50", "job 0 0.5 -0.5", "job 1 0 1"}, b.lines())
}

func TestADepositMeetsCapitalThatWasRecordedByHandOnce(t *testing.T) {
	b := newBatch(t, from(customer, 100*one))
	_, err := b.Record(t.Context(), ledger.Entry{Wallet: wallet, Capital: true, Net: usdc("100")})
	require.NoError(t, err)
	second := b.network.Pay(customer, wallet, 100*one)
	for _, tx := range []string{b.tx, b.tx, second} {
		_, err := b.Deposit(t.Context(), b.network, earn.Claim{Wallet: wallet, Tx: tx, AnyAmount: true})
		require.NoError(t, err)
	}
	require.True(t, b.claim("job", "100", "0").Duplicate)
	require.Equal(t, []string{" 0 0 100", " 0 0 0", " 0 0 100"}, b.lines())

	_, err = b.Deposit(t.Context(), b.network, earn.Claim{Wallet: wallet, Tx: b.network.Pay(customer, shop, one), AnyAmount: true})
	require.ErrorContains(t, err, "no deposit")
}
