package payout_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
)

// tearing dies in an append, just after the line's transaction.
type tearing struct {
	*ledgerline.Memory
	wake string // that the line shows
}

func (s tearing) AppendOnce(_ context.Context, e ledger.Entry) (ledger.Entry, bool, error) {
	e.Wake = s.wake
	line, _ := e.MarshalJSON()
	torn, _, _ := strings.Cut(string(line), `tus":`)
	_ = s.AppendRaw([]byte(torn))
	return ledger.Entry{}, false, context.Canceled
}

// bookTorn notes a payout under wake w1, tears its income's line and repairs that.
func (f *fixture) bookTorn(shownWake string, beforeRepair func()) {
	dying := f.books
	dying.Ledger = tearing{f.Ledger.(*ledgerline.Memory), shownWake}
	_, err := dying.Claim(f.t.Context(), f.chain, earn.Claim{
		Wallet: agent, Source: "x402", Wake: "w1", Tx: f.chain.Pay(customer, agent, 10_000_000), Amount: usdc("10"), BeforeBooking: f.Expect,
	})
	require.ErrorIs(f.t, err, context.Canceled)
	beforeRepair()
	faults, err := f.Ledger.Faults(f.t.Context())
	require.NoError(f.t, err)
	_, err = f.books.Record(f.t.Context(), ledger.Entry{Wallet: agent, Earn: usdc("10"), Repairs: faults[0].Hash})
	require.NoError(f.t, err)
}

func TestIncomeWhoseLineWasTornIsSharedOnceRepaired(t *testing.T) {
	f := newFixture(t)
	f.bookTorn("w1", f.nothingToResume)
	require.Equal(t, "done", f.one(f.Resume(t.Context())))
	require.Equal(t, "skipped already_distributed", f.one(f.Pay(t.Context(), "w1")))
	f.balances(500_000, 500_000)
}

func TestIncomeThatIsRepairedLateIsSharedAllTheSame(t *testing.T) {
	f := newFixture(t)
	f.books.Now = func() time.Time { return time.Unix(1_700_000_000, 0) }
	f.bookTorn("w1", f.nothingToResume)
	require.Equal(t, "done", f.one(f.Resume(t.Context())))
	f.balances(500_000, 500_000)
}

func TestTheRepairOfAnotherWakesLineIsNotShared(t *testing.T) {
	f := newFixture(t)
	f.bookTorn("theirs", f.nothingToResume)
	f.nothingToResume()
	require.Equal(t, "skipped funding_not_profitable", f.one(f.Pay(t.Context(), "theirs")))
	f.balances(0, 0)
}
