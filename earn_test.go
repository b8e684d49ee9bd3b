package wakepurse_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

func TestEarnBooksAndSharesOnce(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{UBITerms: tenPercent})
	sale := a.sale(5_000_000)
	first, err := a.Earn(t.Context(), sale)
	require.NoError(t, err)
	require.Equal(t, wakepurse.Booked, first.Status)
	require.Empty(t, first.Notes)
	require.Equal(t, "0.5", first.UBI[0].Paid().String())

	sale.Wake = "another"
	again, err := a.Earn(t.Context(), sale)
	require.NoError(t, err)
	require.Equal(t, wakepurse.Duplicate, again.Status)
	require.EqualValues(t, 500_000, a.shared())
	require.Equal(t, "4.5", a.spendable())
}

func TestEarnBelievesTheChainAndNotTheClaim(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{UBITerms: tenPercent})
	pending, err := a.Earn(t.Context(), wakepurse.Claim{Tx: strings.Repeat("1", 64)})
	require.ErrorIs(t, err, chain.ErrPending)
	require.Equal(t, wakepurse.Pending, pending.Status)

	_, err = a.Earn(t.Context(), wakepurse.Claim{Tx: a.network.Pay(customer, bystander, 5_000_000)})
	require.ErrorIs(t, err, wakepurse.ErrNothingArrived)
	require.Equal(t, "0", a.spendable())
	require.Zero(t, a.shared())

	sale := a.sale(2_000_000)
	sale.Amount = decimal.NewNullDecimal(usdc("5"))
	overstated, err := a.Earn(t.Context(), sale)
	require.NoError(t, err)
	require.Equal(t, "2", overstated.Line.Earn.String())
	require.Contains(t, overstated.Notes[0], "claimed 5 USDC")
}

// dying is a ledger whose process dies right after it has booked an income.
type dying struct {
	ledger.Store
	alive bool
}

func (d *dying) AppendOnce(ctx context.Context, e ledger.Entry) (ledger.Entry, bool, error) {
	booked, added, err := d.Store.AppendOnce(ctx, e)
	if !d.alive {
		d.alive = true
		panic(errCrash)
	}
	return booked, added, err
}

func TestTheNextWakePaysTheUBIOfIncomeBookedJustBeforeACrash(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{UBITerms: tenPercent, Ledger: &dying{Store: ledgerline.NewMemory()}})
	require.PanicsWithValue(t, errCrash, func() { _, _ = a.Earn(t.Context(), a.sale(5_000_000)) })
	require.Zero(t, a.shared())
	require.NoError(t, errorOf(a.Wake(t.Context(), wakepurse.WakeOptions{})))
	require.EqualValues(t, 500_000, a.shared())
}

// unwritable is a journal that fails its next writes.
type unwritable struct {
	spend.Store
	failures int
}

func (u *unwritable) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	if u.failures > 0 {
		u.failures--
		return errors.New("disk full")
	}
	return u.Store.Update(ctx, q, decide)
}

func withUnwritableJournal(t *testing.T, failures int) *agent {
	books := sandbox.NewBooks(nil)
	return newAgent(t, wakepurse.Parts{UBITerms: tenPercent, Ledger: books.Ledger, Switch: books.Switch, Journal: &unwritable{books.Journal, failures}})
}

func TestUBIThatCannotBeNotedIsNeverDroppedInSilence(t *testing.T) {
	a := withUnwritableJournal(t, 2)
	earning, err := a.Earn(t.Context(), a.sale(5_000_000))
	require.Equal(t, wakepurse.Booked, earning.Status)
	require.Equal(t, []string{"stuck_payout"}, a.inbox.kinds())
	var unscheduled *wakepurse.UnscheduledError
	require.ErrorAs(t, err, &unscheduled)

	require.NoError(t, errorOf(a.PayUBI(t.Context(), unscheduled.Wake)))
	require.EqualValues(t, 500_000, a.shared())
}

func TestUBIIsPaidIfTheJournalRecoversDuringTheBooking(t *testing.T) {
	a := withUnwritableJournal(t, 1)
	require.NoError(t, errorOf(a.Earn(t.Context(), a.sale(5_000_000))))
	require.EqualValues(t, 500_000, a.shared())
}

func TestAStuckPayoutTellsTheOwnerAndShowsNoSignedBytes(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{UBITerms: tenPercent, Wait: time.Nanosecond})
	sale := a.sale(5_000_000)
	a.network.SetFee(1 << 40)
	a.network.Manual = true
	_, err := a.Earn(t.Context(), sale)
	require.ErrorContains(t, err, "unfinished")
	require.Equal(t, []string{"stuck_payout"}, a.inbox.kinds())

	holds, err := a.Holds(t.Context(), true)
	require.NoError(t, err)
	require.Equal(t, spend.Signed, holds[0].State)
	require.Nil(t, holds[0].Attempts[0].Raw)
	require.ErrorIs(t, errorOf(a.Release(t.Context(), holds[0].Key)), spend.ErrOpen)

	a.network.Mine()
	require.NoError(t, errorOf(a.Wake(t.Context(), wakepurse.WakeOptions{})))
	require.EqualValues(t, 500_000, a.shared())
}

func TestADryRunLogsTheSplitAndSendsNothing(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{UBITerms: tenPercent, UBIDryRun: true})
	earning, err := a.Earn(t.Context(), a.sale(5_000_000))
	require.NoError(t, err)
	require.Equal(t, payout.Dry, earning.UBI[0].Outcome)
	require.Zero(t, a.shared())
}

func TestTotalsAddUpEachSourceAndDay(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{Now: fixedNow}).withCapital("10")
	today := fixedNow().UTC().Truncate(24 * time.Hour)
	yesterday := today.AddDate(0, 0, -1)
	for _, line := range []ledger.Entry{
		{Source: "x402", Earn: usdc("3"), Time: yesterday.Add(time.Hour)},
		{Source: "X402", Cost: usdc("1")},
		{Wallet: bystander, Source: "x402", Earn: usdc("100")},
	} {
		require.NoError(t, errorOf(a.Record(t.Context(), line)))
	}
	totals, err := a.Totals(t.Context())
	require.NoError(t, err)
	require.Equal(t, "12", totals.Total.Net.String())
	require.Equal(t, "10", totals.Total.Capital.String())
	require.Len(t, totals.Sources, 2)
	x402 := totals.Sources[1]
	require.Equal(t, "x402", x402.Source)
	require.Equal(t, "3", x402.Daily[yesterday].String())
	require.Equal(t, "-1", x402.Daily[today].String())
}

// silent is a ledger that takes lines, and never answers a question.
type silent struct{ ledger.Store }

func (silent) Summary(ctx context.Context, _, _ string) (ledger.Summary, error) {
	<-ctx.Done()
	return ledger.Summary{}, ctx.Err()
}

func TestGivingUpOnASilentLedgerKeepsTheLineAndStopsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAgent(t, wakepurse.Parts{Ledger: silent{ledgerline.NewMemory()}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now() // by the bubble's clock
		r, err := a.Record(ctx, ledger.Entry{Earn: usdc("1")})
		require.NoError(t, err)
		require.Equal(t, 3*time.Second, time.Since(start))
		require.Equal(t, guard.Undecided, r.Verdict.Reason)
		state, err := a.KillSwitch(t.Context())
		require.NoError(t, err)
		require.False(t, state.On)
	})
}

func TestCapitalKeepsTheLetterCaseOfASolanaWallet(t *testing.T) {
	const wallet = "7xKXtg2CW87d97TXJSDpbD5jBkheTqA83TZRuJosgAsU"
	r, err := newAgent(t, wakepurse.Parts{Wallet: wallet}).AddCapital(t.Context(), usdc("1"), "")
	require.NoError(t, err)
	require.Equal(t, wallet, r.Line.Wallet)
}
