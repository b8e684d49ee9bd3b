package payout_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// bookUnnoted books 10 USDC as a host does that forgets the BeforeBooking hook.
func (f *fixture) bookUnnoted(wake string) ledger.Entry {
	r, err := f.books.Claim(f.t.Context(), f.chain, earn.Claim{
		Wallet: agent, Source: "x402", Wake: wake, Tx: f.chain.Pay(customer, agent, 10_000_000), Amount: usdc("10"),
	})
	require.NoError(f.t, err)
	return r.Line
}

func TestSharingIncomeThatWasNotNotedSaysSoAndPaysWhatIsOwed(t *testing.T) {
	f := newFixture(t)
	f.book("owed")
	line := f.bookUnnoted("unnoted")
	reports, err := f.Share(t.Context(), line)
	require.ErrorIs(t, err, payout.ErrNotScheduled)
	require.ErrorContains(t, err, `Pay shares it, as wake "unnoted"`)
	require.Len(t, reports, 1)
	require.Equal(t, "owed", reports[0].Wake)
	f.balances(500_000, 500_000)

	require.Equal(t, "done", f.one(f.Pay(t.Context(), "unnoted")))
	_, err = f.Share(t.Context(), line)
	require.NoError(t, err)
	f.balances(1_000_000, 1_000_000)
}

func TestIncomeThatWasNotNotedDoesNotHideAFailedResume(t *testing.T) {
	f := newFixture(t)
	f.err = assert.AnError
	f.book("owed")
	_, err := f.Share(t.Context(), f.bookUnnoted("unnoted"))
	require.ErrorIs(t, err, payout.ErrNotScheduled)
	require.ErrorIs(t, err, assert.AnError)
}

func TestIncomeThatIsAccountedForNeedsNoSchedule(t *testing.T) {
	theirLine := func(wallet, wake string) string {
		return fmt.Sprintf(`{"kind":"ubi","wallet":%q,"wake":%q,"outcome":"skipped"}`, wallet, wake)
	}
	for name, c := range map[string]struct {
		log  string
		want error
	}{
		"another tool's line":                  {theirLine(agent, "w1"), nil},
		"a line for a wake that also books it": {theirLine(agent, "again"), nil},
		"a line about another wake":            {theirLine(agent, "other"), payout.ErrNotScheduled},
		"a line about another wallet":          {theirLine(carol, "w1"), payout.ErrNotScheduled},
		"a torn line":                          {`{"kind":"ubi","wake":"w1","outc`, payout.ErrNotScheduled},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			line := f.bookUnnoted("w1")
			f.bookElsewhere("again", line.Tx)
			f.writeLog("%s", c.log)
			_, err := f.Share(t.Context(), line)
			require.ErrorIs(t, err, c.want)
			f.balances(0, 0)
		})
	}
}

func TestIncomeThatADryRunLoggedNeedsNoSchedule(t *testing.T) {
	f := newFixture(t)
	line := f.bookUnnoted("w1")
	f.DryRun = true
	require.Equal(t, "dry dry", f.one(f.Share(t.Context(), line)))
	f.DryRun = false
	_, err := f.Share(t.Context(), line)
	require.NoError(t, err)
	f.balances(0, 0)
}

func TestALineWithNoProfitNeedsNoSchedule(t *testing.T) {
	f := newFixture(t)
	loss := f.bookUnnoted("w1")
	loss.Net = usdc("-1")
	for _, line := range []ledger.Entry{{}, loss} {
		_, err := f.Share(t.Context(), line)
		require.NoError(t, err)
	}
}

// unwritable is a journal that cannot be written.
type unwritable struct{ spend.Store }

func (unwritable) Update(context.Context, spend.Query, func(spend.View) (spend.Change, error)) error {
	return assert.AnError
}

func TestAFailureToNoteIncomeIsErrNotScheduled(t *testing.T) {
	f := newFixture(t)
	f.Engine.Store = unwritable{f.Engine.Store}
	err := f.Expect(t.Context(), f.bookUnnoted("w1"))
	require.ErrorIs(t, err, payout.ErrNotScheduled)
	require.ErrorIs(t, err, assert.AnError)
}
