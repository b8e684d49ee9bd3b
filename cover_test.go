package wakepurse_test

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

func (a *agent) net(source string) string {
	v, _ := a.Solvent(a.t.Context(), source)
	if source == "" {
		return v.Wallet.Net.Decimal.String()
	}
	return v.Source.Net.Decimal.String()
}

func TestACoverEndsASourcesHaltOnceAndAddsNoMoney(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{OwnWallets: []string{customer}}).withCapital("100")
	_, err := a.Reconcile(t.Context())
	require.NoError(t, err)
	for _, want := range []string{"97", "94"} {
		a.lose("Trading", "3")
		var racing sync.WaitGroup
		for range 4 {
			racing.Go(func() { assert.NoError(t, errorOf(a.Cover(t.Context(), "trading"))) })
		}
		racing.Wait()
		require.Equal(t, "0", a.net("trading"))
		require.Equal(t, want, a.net(""))
	}
	require.Equal(t, "-6", a.Overview(t.Context()).Profit.Decimal.String(), "the loss is still to be earned back")

	a.network.Pay(customer, a.Wallet(), 3_000_000)
	_, err = a.Reconcile(t.Context())
	require.NoError(t, err)
	require.Equal(t, "97", a.net(""), "a cover waits for no deposit")
	require.ErrorContains(t, errorOf(a.Cover(t.Context(), "tradign")), "no line with that source")
}

// failsToGive is a ledger that stops between the two lines of a cover.
type failsToGive struct {
	ledger.Store
	failing *bool
}

func (f failsToGive) AppendOnce(ctx context.Context, e ledger.Entry) (ledger.Entry, bool, error) {
	if *f.failing && e.Net.IsPositive() {
		return e, false, errors.New("the power is cut")
	}
	return f.Store.AppendOnce(ctx, e)
}

func TestAnInterruptedCoverErrsLowAndIsFinishedByTheNext(t *testing.T) {
	failing := true
	a := newAgent(t, wakepurse.Parts{Ledger: failsToGive{jsonl.New(filepath.Join(t.TempDir(), "ledger")), &failing}}).withCapital("100")
	a.lose("trading", "3")
	require.ErrorContains(t, errorOf(a.Cover(t.Context(), "trading")), "3 USDC too low")
	require.Equal(t, "94", a.net(""))

	failing = false
	a.lose("trading", "1")
	for _, want := range []string{"3", "1", "0"} {
		covered, err := a.Cover(t.Context(), "trading")
		require.NoError(t, err)
		require.Equal(t, want, covered.String())
	}
	require.Equal(t, "96", a.net(""))
}
