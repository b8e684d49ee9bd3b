package wakepurse_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
)

func TestCheckAnswersAsReserveWould(t *testing.T) {
	policy := dailyCap("2")
	policy.MaxSingle = decimal.NewNullDecimal(usdc("1.5"))
	policy.Payees = []string{"api.example"}
	for name, c := range map[string]struct {
		capital, amount, payee string
		want                   guard.Reason
	}{
		"within all limits":     {"5", "1.1", "api.example", ""},
		"behind an open hold":   {"1", "0.9", "api.example", guard.BelowReserve},
		"over the cap":          {"5", "1.2", "api.example", guard.OverWindowCap},
		"over the single limit": {"5", "1.6", "api.example", guard.OverSingleLimit},
		"to a stranger":         {"5", "0.1", "other.example", guard.PayeeNotAllowed},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, wakepurse.Parts{Policy: policy}).withCapital(c.capital)
			require.NoError(t, errorOf(a.Reserve(t.Context(), spend.Request{Key: "open", Amount: usdc("0.9"), Payee: "api.example"})))

			require.Equal(t, c.want, a.Check(t.Context(), guard.Payment{Amount: usdc(c.amount), Payee: c.payee}).Reason)
			_, err := a.Reserve(t.Context(), spend.Request{Key: "next", Amount: usdc(c.amount), Payee: c.payee})
			if c.want == "" {
				require.NoError(t, err)
			} else {
				requireRefused(t, c.want, err)
			}
		})
	}
}

func TestAnotherToolsPayoutCountsInEveryAnswer(t *testing.T) {
	for name, ask := range map[string]func(*agent){
		"Check": func(a *agent) {
			require.Equal(t, guard.BelowReserve, a.Check(t.Context(), guard.Payment{Amount: usdc("0.7")}).Reason)
		},
		"Reserve": func(a *agent) { requireRefused(t, guard.BelowReserve, a.reserve("call", "0.7")) },
		"Status":  func(a *agent) { require.Equal(t, "0.6", a.spendable()) },
	} {
		t.Run(name, func(t *testing.T) {
			log := &memoryLog{}
			a := newAgent(t, wakepurse.Parts{Wallet: owner, UBILog: log}).withCapital("1")
			log.text = fmt.Appendf(nil, `{"kind":"ubi","wallet":%q,"wake":"7","outcome":"done","txs":[{"to":%q,"tx":"0x22","amount_base":"400000","status":"0x1"}]}`, owner, recipient)
			ask(a)
		})
	}
}

func TestSpendClosesItsHoldOnlyOnTheCallsWord(t *testing.T) {
	timeout := errors.New("no reply")
	for name, c := range map[string]struct {
		cost      string
		err       error
		want      spend.State
		spendable string
	}{
		"paid":                 {"0.3", nil, spend.Settled, "0.7"},
		"free":                 {"0", nil, spend.Settled, "1"},
		"charged for an error": {"0.2", timeout, spend.Settled, "0.8"},
		"surely not charged":   {"0", fmt.Errorf("HTTP 400: %w", wakepurse.ErrNotCharged), spend.Released, "1"},
		"unknown":              {"0", timeout, spend.Reserved, "0.5"},
	} {
		t.Run(name, func(t *testing.T) {
			a, calls := newAgent(t, wakepurse.Parts{}).withCapital("1"), 0
			request := spend.Request{Key: "call", Amount: usdc("0.5")}
			call := func(context.Context) (decimal.Decimal, error) {
				calls++
				return usdc(c.cost), c.err
			}
			hold, err := a.Spend(t.Context(), request, call)
			require.ErrorIs(t, err, c.err)
			require.Equal(t, c.want == spend.Reserved, errors.Is(err, spend.ErrOpen))
			require.Equal(t, c.want, hold.State)
			require.Equal(t, c.spendable, a.spendable())

			hold, err = a.Spend(t.Context(), request, call)
			require.ErrorIs(t, err, wakepurse.ErrReservedBefore)
			require.Equal(t, c.want, hold.State)
			require.Equal(t, 1, calls)
		})
	}
}

func TestSpendMakesNoCallThatTheGuardRefuses(t *testing.T) {
	_, err := newAgent(t, wakepurse.Parts{}).Spend(t.Context(), spend.Request{Key: "call", Amount: usdc("1")}, func(context.Context) (decimal.Decimal, error) {
		t.Error("the call was made")
		return decimal.Zero, nil
	})
	requireRefused(t, guard.BelowReserve, err)
	require.NotContains(t, err.Error(), "wakepurse ", "the library's errors name no command")
}

func TestSpendBooksACostAfterItsContextHasEnded(t *testing.T) {
	a := newAgent(t, inFiles(t.TempDir(), wakepurse.Parts{})).withCapital("1")
	synctest.Test(t, func(t *testing.T) {
		ctx, shutDown := context.WithCancel(t.Context())
		hold, err := a.Spend(ctx, spend.Request{Key: "call", Amount: usdc("0.5")}, func(context.Context) (decimal.Decimal, error) {
			shutDown()
			time.Sleep(time.Minute) // the call may outlast the shutdown by any time
			return usdc("0.3"), nil
		})
		require.NoError(t, err)
		require.Equal(t, spend.Settled, hold.State)
	})
	require.Equal(t, "0.7", a.spendable())
}

func TestACostThatHaltsTheWalletStopsItAndTellsTheOwner(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{}).withCapital("1")
	require.NoError(t, a.reserve("call", "0.5"))
	require.NoError(t, errorOf(a.Settle(t.Context(), "call", usdc("2"))))
	require.Equal(t, []string{"halt"}, a.inbox.kinds())
	requireRefused(t, guard.Stopped, a.withCapital("10").reserve("next", "0.1"))
}

func TestSpendStartsNothingOnceItsContextHasEnded(t *testing.T) {
	for _, ends := range []string{"before the hold", "between the hold and the call"} {
		t.Run(ends, func(t *testing.T) {
			ctx, shutDown := context.WithCancel(t.Context())
			defer shutDown()
			books := sandbox.NewBooks(nil)
			a := newAgent(t, wakepurse.Parts{Ledger: books.Ledger, Switch: books.Switch, Journal: afterUpdate{books.Journal, shutDown}}).withCapital("1")
			if ends == "before the hold" {
				shutDown()
			}
			_, err := a.Spend(ctx, spend.Request{Key: "call", Amount: usdc("1")}, func(context.Context) (decimal.Decimal, error) {
				t.Error("the call was made")
				return decimal.Zero, nil
			})
			require.ErrorIs(t, err, context.Canceled)
			require.Equal(t, "1", a.spendable())
		})
	}
}

type afterUpdate struct {
	spend.Store
	do func()
}

func (s afterUpdate) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	defer s.do()
	return s.Store.Update(ctx, q, decide)
}
