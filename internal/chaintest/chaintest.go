// Package chaintest is the contract of a chain with nonces, which the sandbox
// and the EVM adapter both keep. It drives each through the real spend engine.
package chaintest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ledger"
)

// Subject is a wallet with no USDC, on a chain that mines only when told to.
type Subject struct {
	Wallet string
	Reader chain.Reader
	Rail   chain.Rail

	Fund       func(chain.Units) (tx string) // someone else pays the wallet
	UseNonce   func()                        // another program sends from the wallet
	Mine, Drop func()
	Blacklist  func(wallet string, blocked bool)
}

type scene struct {
	Subject
	*spend.Engine
	t     *testing.T
	books sandbox.Books
	now   time.Time
	// pause runs each time that the engine waits. It mines, unless a test says otherwise.
	pause  func()
	pauses int
}

// payee is unique to the wallet, so that subjects can share a chain.
func (s *scene) payee(n int) string { return fmt.Sprintf("%s%04x", s.Wallet[:38], n) }

func (s *scene) send(count int) ([]spend.Hold, error) {
	var requests []spend.Request
	for n := range count {
		requests = append(requests, spend.Request{Key: fmt.Sprint(n), Payee: s.payee(n), Amount: decimal.RequireFromString("0.25")})
	}
	return s.Send(s.t.Context(), requests...)
}

// sendUnmined leaves the transfers waiting on the node.
func (s *scene) sendUnmined(count int) []spend.Hold {
	s.pause, s.Wait = func() {}, time.Nanosecond
	holds, err := s.send(count)
	require.ErrorIs(s.t, err, spend.ErrOpen)
	s.pause, s.Wait = s.Mine, 0
	return holds
}

func (s *scene) paidOnce(payees ...int) {
	s.t.Helper()
	s.Mine()
	for _, n := range payees {
		balance, err := s.Reader.Balance(s.t.Context(), s.payee(n), 0)
		require.NoError(s.t, err)
		require.EqualValues(s.t, 250_000, balance, "payee %d", n)
	}
}

// Run runs the suite, on a new Subject for each test.
func Run(t *testing.T, create func(*testing.T) Subject) {
	for name, test := range map[string]func(*scene){
		"a receipt is pending until mined":         receipts,
		"a batch takes one block":                  batch,
		"a repeat pays nothing more":               repeat,
		"a dropped transaction is resent":          dropped,
		"a stuck one is repriced at its nonce":     stuck,
		"a nonce taken by another program":         nonceTaken,
		"a gap left by another program is filled":  gap,
		"a blacklisted payee holds up nobody":      blacklisted,
		"a revert costs only the fee":              reverted,
		"the kill switch settles and does not pay": stopped,
	} {
		t.Run(name, func(t *testing.T) {
			s := &scene{Subject: create(t), t: t, now: time.Unix(1_800_000_000, 0)}
			s.books, s.pause = sandbox.NewBooks(func() time.Time { return s.now }), s.Mine
			s.Engine = &spend.Engine{Store: s.books.Journal, Account: chain.USDC(chain.Base, s.Wallet), Rail: s.Subject.Rail,
				Sleep: func(_ context.Context, d time.Duration) error {
					s.now, s.pauses = s.now.Add(d), s.pauses+1
					s.pause()
					return nil
				}}
			s.Fund(10_000_000)
			s.Mine()
			require.NoError(t, s.books.Ledger.Append(t.Context(), ledger.Entry{Wallet: s.Wallet, Net: decimal.NewFromInt(10), Capital: true}))
			test(s)
		})
	}
}

func receipts(s *scene) {
	tx := s.Fund(1)
	_, err := s.Reader.Receipt(s.t.Context(), tx)
	require.ErrorIs(s.t, err, chain.ErrPending)
	s.Mine()
	r, err := s.Reader.Receipt(s.t.Context(), tx)
	require.NoError(s.t, err)
	require.Equal(s.t, "0.000001", r.Change(s.Wallet).String())
	balance, err := s.Reader.Balance(s.t.Context(), s.Wallet, r.Block)
	require.NoError(s.t, err)
	require.EqualValues(s.t, 10_000_001, balance)
	_, err = s.Reader.Balance(s.t.Context(), s.Wallet, r.Block+1)
	require.Error(s.t, err, "a node that lags gives no balance")
}

func batch(s *scene) {
	_, err := s.Send(s.t.Context(), spend.Request{Key: "k", Payee: s.payee(0), Source: "x402"})
	require.ErrorContains(s.t, err, "takes no source")
	holds, err := s.send(20)
	require.NoError(s.t, err)
	require.Equal(s.t, 1, s.pauses)
	for n, h := range holds {
		require.Equal(s.t, holds[0].Block, h.Block)
		require.True(s.t, h.Fee.IsPositive())
		s.paidOnce(n)
	}
}

func repeat(s *scene) {
	first := s.sendUnmined(1)[0].Attempts[0]
	require.NoError(s.t, s.Subject.Rail.Broadcast(s.t.Context(), first), "while it waits")
	for range 2 {
		holds, err := s.send(1)
		require.NoError(s.t, err)
		require.Equal(s.t, first.ID, holds[0].Tx)
	}
	require.NoError(s.t, s.Subject.Rail.Broadcast(s.t.Context(), first), "once it is mined")
	s.paidOnce(0)
}

func dropped(s *scene) {
	before := s.sendUnmined(2)
	s.Drop()
	after, err := s.Resume(s.t.Context())
	require.NoError(s.t, err)
	require.Equal(s.t, before[1].Attempts[0].ID, after[1].Tx)
	s.paidOnce(0, 1)
}

func stuck(s *scene) {
	start := s.now
	s.pause = func() {
		if s.now.Sub(start) > 15*time.Second {
			s.Mine()
		}
	}
	holds, err := s.send(1)
	require.NoError(s.t, err)
	tries := holds[0].Attempts
	require.Len(s.t, tries, 2)
	require.Equal(s.t, *tries[0].Nonce, *tries[1].Nonce)
	require.Equal(s.t, tries[1].ID, holds[0].Tx)
	s.paidOnce(0)
}

func nonceTaken(s *scene) {
	s.sendUnmined(2)
	s.Drop()
	s.UseNonce()
	for range 11 {
		s.Mine()
	}
	holds, err := s.Resume(s.t.Context())
	require.NoError(s.t, err)
	require.Len(s.t, holds[0].Attempts, 2)
	require.True(s.t, holds[0].Attempts[0].Dead)
	require.Len(s.t, holds[1].Attempts, 1)
	s.paidOnce(0, 1)
}

func gap(s *scene) {
	s.UseNonce()
	require.EqualValues(s.t, 1, *s.sendUnmined(1)[0].Attempts[0].Nonce)
	s.Drop()
	_, err := s.Resume(s.t.Context())
	require.NoError(s.t, err)
	s.paidOnce(0)
}

func blacklisted(s *scene) {
	s.Blacklist(s.payee(0), true)
	s.Mine()
	holds, err := s.send(2)
	require.ErrorIs(s.t, err, chain.ErrRejected)
	require.Equal(s.t, spend.Reserved, holds[0].State)
	require.Contains(s.t, holds[0].Note, "blacklisted")
	s.paidOnce(1)
	s.Blacklist(s.payee(0), false)
	s.Mine()
	_, err = s.Resume(s.t.Context())
	require.NoError(s.t, err)
	s.paidOnce(0, 1)
}

func reverted(s *scene) {
	s.sendUnmined(1)
	s.Drop()
	s.Blacklist(s.payee(0), true)
	s.Mine()
	holds, err := s.send(1)
	require.ErrorIs(s.t, err, spend.ErrNotPaid)
	require.Equal(s.t, spend.Reverted, holds[0].State)
	require.True(s.t, holds[0].Fee.IsPositive())
	spendable := func() string {
		_, err := s.Resume(s.t.Context())
		require.NoError(s.t, err)
		standing, err := s.Standing(s.t.Context(), "")
		require.NoError(s.t, err)
		return s.Policy.Spendable(standing).String()
	}
	require.Equal(s.t, "9.75", spendable(), "until no reorg can undo the revert")
	for range 70 {
		s.Mine()
	}
	require.Equal(s.t, "10", spendable())
}

func stopped(s *scene) {
	s.sendUnmined(1)
	s.Mine()
	s.sendUnmined(2)
	s.Drop()
	require.NoError(s.t, s.books.Switch.Stop(s.t.Context(), "stop"))
	_, err := s.Resume(s.t.Context())
	require.ErrorContains(s.t, err, "kill-switch")
	_, err = s.Release(s.t.Context(), "1")
	require.ErrorIs(s.t, err, spend.ErrOpen, "its bytes are out there")
	s.paidOnce(0)
	balance, err := s.Reader.Balance(s.t.Context(), s.payee(1), 0)
	require.NoError(s.t, err)
	require.Zero(s.t, balance)
}
