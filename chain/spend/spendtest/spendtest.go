// Package spendtest checks that a [spend.Store] keeps the contract on which
// "never twice, never past a cap" rests.
//
//	func TestContract(t *testing.T) {
//		spendtest.Run(t, func(t *testing.T) spendtest.Subject {
//			path, books := filepath.Join(t.TempDir(), "journal"), sandbox.NewBooks(nil)
//			return spendtest.Subject{
//				Open:   func() spend.Store { return spendfile.New(path, books.Ledger, books.Switch, time.Now) },
//				Ledger: books.Ledger, Switch: books.Switch,
//			}
//		})
//	}
//
// Put your own store in place of spendfile's.
package spendtest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
)

// Subject is one empty journal, with the ledger and kill switch that it reads.
type Subject struct {
	// Open gives a handle on the journal, as another process would get.
	Open   func() spend.Store
	Ledger ledger.Store
	Switch guard.Switch
}

const (
	wallet = "0xabababababababababababababababababababab"
	payee  = "0xcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd"
)

var usdc = decimal.RequireFromString

func (s Subject) engine(policy guard.Policy) *spend.Engine {
	return &spend.Engine{Store: s.Open(), Account: chain.USDC(sandbox.ChainID, wallet), Policy: policy}
}

func capped(limit string) guard.Policy {
	return guard.Policy{WindowCap: decimal.NewNullDecimal(usdc(limit)), Window: time.Hour}
}

func standing(t *testing.T, e *spend.Engine, source string) guard.Standing {
	s, err := e.Standing(t.Context(), source)
	require.NoError(t, err)
	return s
}

func refused(t *testing.T, err error, want guard.Reason) {
	t.Helper()
	var refusal *spend.RefusedError
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, want, refusal.Verdict.Reason)
}

// Run runs the suite, on a new Subject for each test. The wallet starts with 10
// USDC, 4 of them from the source "gig".
func Run(t *testing.T, create func(*testing.T) Subject) {
	for name, test := range map[string]func(*testing.T, Subject){
		"a call's cost is booked once":       settlesOnce,
		"a key is bound to its request":      bindsKeys,
		"racing workers share one cap":       sharesCap,
		"racing workers share one key":       sharesKey,
		"the window rolls":                   rollsWindow,
		"accounts and sources stay apart":    keepsApart,
		"a halt stops spending, not records": halts,
		"racing transfers are paid once":     transfers,
		"a failed decision stores nothing":   keepsMemos,
		"each payee has its cap":             capsPayees,
		"each source has its cap":            capsSources,
		"the net loss is limited":            limitsLoss,
		"racing workers share a loss limit":  sharesLossLimit,
		"any history adds up by scope":       sumsAnyHistory,
	} {
		t.Run(name, func(t *testing.T) {
			s := create(t)
			for source, net := range map[string]string{"": "6", "gig": "4"} {
				require.NoError(t, s.Ledger.Append(t.Context(), ledger.Entry{Wallet: wallet, Source: source, Net: usdc(net), Capital: true}))
			}
			test(t, s)
		})
	}
}

func settlesOnce(t *testing.T, s Subject) {
	_, fresh, err := s.engine(guard.Policy{}).Reserve(t.Context(), spend.Request{Key: "k", Amount: usdc("3"), Source: "gig"})
	require.NoError(t, err)
	require.True(t, fresh)
	e := s.engine(capped("10"))
	require.Equal(t, "7", e.Policy.Spendable(standing(t, e, "")).String())
	for range 2 {
		hold, err := e.Settle(t.Context(), "k", usdc("1.0000001"))
		require.NoError(t, err)
		require.Equal(t, "1.000001", hold.Cost.String())
	}
	_, err = e.Settle(t.Context(), "k", usdc("2"))
	require.ErrorIs(t, err, spend.ErrKeyReused)
	_, err = e.Release(t.Context(), "k")
	require.Error(t, err)
	after := standing(t, s.engine(e.Policy), "gig")
	require.Equal(t, "8.999999", e.Policy.Spendable(after).String())
	require.Equal(t, "2.999999", after.Books.Source.Net.String())
	require.Equal(t, "1.000001", after.InWindow.String())
}

func bindsKeys(t *testing.T, s Subject) {
	e, request := s.engine(guard.Policy{}), spend.Request{Key: "k", Amount: usdc("10"), Task: "日本\x00", Data: []byte{0, 255}}
	_, _, err := e.Reserve(t.Context(), request)
	require.NoError(t, err)
	_, err = e.Release(t.Context(), "k")
	require.NoError(t, err)
	hold, fresh, err := s.engine(guard.Policy{}).Reserve(t.Context(), request)
	require.NoError(t, err)
	require.False(t, fresh)
	require.Equal(t, spend.Released, hold.State)
	request.Amount = usdc("9")
	_, _, err = e.Reserve(t.Context(), request)
	require.ErrorIs(t, err, spend.ErrKeyReused)
	require.True(t, standing(t, e, "").Held.IsZero())
}

// race counts the fresh holds of 8 workers that make 5 requests each.
func race(t *testing.T, s Subject, policy guard.Policy, key func(worker, n int) string) int32 {
	var granted atomic.Int32
	var wg sync.WaitGroup
	for worker := range 8 {
		e := s.engine(policy)
		wg.Go(func() {
			for n := range 5 {
				_, fresh, err := e.Reserve(t.Context(), spend.Request{Key: key(worker, n), Amount: usdc("0.1")})
				if _, refusal := errors.AsType[*spend.RefusedError](err); !refusal && assert.NoError(t, err) && fresh {
					granted.Add(1)
					_, err := e.Settle(t.Context(), key(worker, n), usdc("0.1"))
					assert.NoError(t, err)
				}
			}
		})
	}
	wg.Wait()
	return granted.Load()
}

func sharesCap(t *testing.T, s Subject) {
	require.EqualValues(t, 17, race(t, s, capped("1.7"), func(worker, n int) string { return fmt.Sprint(worker, "/", n) }))
	require.Equal(t, "8.3", standing(t, s.engine(guard.Policy{}), "").Books.Wallet.Net.String())
}

func sharesKey(t *testing.T, s Subject) {
	require.EqualValues(t, 5, race(t, s, guard.Policy{}, func(_, n int) string { return fmt.Sprint(n) }))
}

func rollsWindow(t *testing.T, s Subject) {
	e := s.engine(capped("1"))
	v, err := e.Store.Read(t.Context(), spend.Query{Account: e.Account})
	require.NoError(t, err)
	past := func(key, amount string, ago time.Duration) spend.Past {
		return spend.Past{Key: key, Amount: usdc(amount), At: v.Now.Add(-ago)}
	}
	for range 2 { // out of order, and twice
		require.NoError(t, e.Adopt(t.Context(), past("a", "0.1", time.Minute), past("b", "2", 61*time.Minute), past("a", "0.1", 0)))
		require.NoError(t, e.Adopt(t.Context(), past("c", "0.2", 59*time.Minute), past("d", "0.3", -time.Hour), past("e", "0.05", time.Minute)))
	}
	got := standing(t, s.engine(e.Policy), "")
	require.Equal(t, "0.65", got.InWindow.String())
	require.Equal(t, "2.65", got.Paid.String())
	refused(t, e.Check(t.Context(), spend.Request{Key: "x", Amount: usdc("0.2")}, spend.Request{Key: "y", Amount: usdc("0.150001")}), guard.OverWindowCap)
	_, _, err = e.Reserve(t.Context(), spend.Request{Key: "x", Amount: usdc("0.35")})
	require.NoError(t, err)

	e.Policy.Window = time.Nanosecond
	time.Sleep(time.Millisecond)
	require.Equal(t, "0.65", standing(t, e, "").InWindow.String(), "an open hold counts however old it is")
}

func keepsApart(t *testing.T, s Subject) {
	e := s.engine(guard.Policy{})
	_, _, err := e.Reserve(t.Context(), spend.Request{Key: "k", Amount: usdc("3"), Source: "GIG"})
	require.NoError(t, err)
	refused(t, e.Check(t.Context(), spend.Request{Key: "more", Amount: usdc("1.01"), Source: "gig"}), guard.BelowReserve)
	require.NoError(t, e.Check(t.Context(), spend.Request{Key: "more", Amount: usdc("7")}))

	sol := s.engine(capped("1"))
	sol.Account, sol.Policy.Unbooked = chain.SOL(wallet), true
	require.NoError(t, sol.Check(t.Context(), spend.Request{Key: "k", Amount: usdc("1")}))
}

func halts(t *testing.T, s Subject) {
	e := s.engine(guard.Policy{})
	for _, key := range []string{"a", "b"} {
		_, _, err := e.Reserve(t.Context(), spend.Request{Key: key, Amount: usdc("1")})
		require.NoError(t, err)
	}
	_, err := e.Settle(t.Context(), "a", usdc("11"))
	require.NoError(t, err)
	state, err := s.Switch.Read(t.Context())
	require.NoError(t, err)
	require.True(t, state.Automatic())
	_, _, err = e.Reserve(t.Context(), spend.Request{Key: "c"})
	refused(t, err, guard.Stopped)
	_, err = e.Settle(t.Context(), "b", usdc("1"))
	require.NoError(t, err)

	require.NoError(t, s.Switch.Resume(t.Context()))
	_, _, err = e.Reserve(t.Context(), spend.Request{Key: "c"})
	refused(t, err, guard.BelowReserve)
}

func transfers(t *testing.T, s Subject) {
	c := &sandbox.Chain{}
	c.Pay(payee, wallet, 10_000_000)
	var wg sync.WaitGroup
	for worker := range 4 {
		e := s.engine(guard.Policy{})
		e.Rail, e.Sleep = c.Rail(wallet), func(context.Context, time.Duration) error { time.Sleep(time.Millisecond); return nil }
		e.Wait = time.Hour
		wg.Go(func() {
			_, err := e.Send(t.Context(),
				spend.Request{Key: "shared", Payee: payee, Amount: usdc("1")},
				spend.Request{Key: fmt.Sprint(worker), Payee: payee, Amount: usdc("1")})
			assert.NoError(t, err)
		})
	}
	wg.Wait()
	balance, err := c.Balance(t.Context(), payee, 0)
	require.NoError(t, err)
	require.EqualValues(t, 5_000_000, balance)

	e := s.engine(guard.Policy{})
	require.Equal(t, "5", e.Policy.Spendable(standing(t, e, "")).String())
	v, err := e.Store.Read(t.Context(), spend.Query{Account: e.Account, Unfinished: true})
	require.NoError(t, err)
	require.EqualValues(t, 5, v.NextNonce)
	require.EqualValues(t, 5, v.Attempts)
	require.Empty(t, v.Holds)
	var keys []string
	for h, err := range e.Store.Holds(t.Context(), true) {
		require.NoError(t, err)
		require.Equal(t, h.Tx, h.Attempts[len(h.Attempts)-1].ID)
		keys = append(keys, h.Key)
	}
	require.Len(t, keys, 5)
	require.Equal(t, "shared", keys[0])
}

func keepsMemos(t *testing.T, s Subject) {
	q := spend.Query{Account: chain.USDC(sandbox.ChainID, wallet), Memos: []string{"m"}}
	put := func(open bool, failure error) error {
		return s.Open().Update(t.Context(), q, func(spend.View) (spend.Change, error) {
			return spend.Change{Memos: []spend.Memo{{Key: "m", Open: open, Body: []byte(`{"a":"\u0000"}`)}}}, failure
		})
	}
	unfinished := func() map[string]spend.Memo {
		v, err := s.Open().Read(t.Context(), spend.Query{Account: q.Account, Unfinished: true})
		require.NoError(t, err)
		return v.Memos
	}
	require.ErrorIs(t, put(true, assert.AnError), assert.AnError)
	require.Empty(t, unfinished())
	require.NoError(t, put(true, nil))
	require.Len(t, unfinished(), 1)
	require.NoError(t, put(false, nil))
	require.Empty(t, unfinished())
	v, err := s.Open().Read(t.Context(), q)
	require.NoError(t, err)
	require.JSONEq(t, `{"a":"\u0000"}`, string(v.Memos["m"].Body))
}
