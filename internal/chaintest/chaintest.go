// Package chaintest is the contract of a chain with nonces, which the sandbox
// and the EVM adapter both keep. It drives each through the real spend engine.
package chaintest

import (
	"context"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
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
	Relay      func(chain.Attempt) // a stranger submits its authorization
	PassTime   func(time.Duration) // before the next block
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

// finalize mines until all that is in a block now is final.
func (s *scene) finalize() {
	for range 70 {
		s.Mine()
	}
}

// loseBooks starts again with nothing but the wallet's capital.
func (s *scene) loseBooks() {
	s.books = sandbox.NewBooks(func() time.Time { return s.now })
	s.Store = s.books.Journal
	require.NoError(s.t, s.books.Ledger.Append(s.t.Context(), ledger.Entry{Wallet: s.Wallet, Net: decimal.NewFromInt(10), Capital: true}))
}

// resume is the holds that were open, after a Resume that closes them all.
func (s *scene) resume() []spend.Hold {
	s.t.Helper()
	holds, err := s.Resume(s.t.Context())
	require.NoError(s.t, err)
	return holds
}

func (s *scene) standing() guard.Standing {
	standing, err := s.Standing(s.t.Context(), "")
	require.NoError(s.t, err)
	return standing
}

type tests map[string]func(*scene)

var ofEveryRail = tests{
	"a receipt is pending until mined":         receipts,
	"a batch takes one block":                  batch,
	"a repeat pays nothing more":               repeat,
	"a dropped transaction is resent":          dropped,
	"a stuck one is repriced at its nonce":     stuck,
	"a gap left by another program is filled":  gap,
	"a blacklisted payee holds up nobody":      blacklisted,
	"the kill switch settles and does not pay": stopped,
}

var ofPlainTransfers = tests{
	"a nonce taken by another program must be final": nonceTaken,
	"a revert costs only the fee":                    reverted,
}

// Run runs the suite, on a new Subject for each test. plain says that their
// rails send plain transfers, and no authorizations.
func Run(t *testing.T, plain bool, create func(*testing.T) Subject) {
	all := maps.Clone(ofEveryRail)
	if plain {
		maps.Copy(all, ofPlainTransfers)
	} else {
		maps.Copy(all, ofAuthorizations)
	}
	for name, test := range all {
		t.Run(name, func(t *testing.T) {
			s := &scene{Subject: create(t), t: t, now: time.Unix(1_800_000_000, 0)}
			s.pause = s.Mine
			s.Engine = &spend.Engine{Account: chain.USDC(chain.Base, s.Wallet), Rail: s.Subject.Rail, Sleep: s.sleep}
			s.loseBooks()
			s.Fund(10_000_000)
			s.Mine()
			test(s)
		})
	}
}

func (s *scene) sleep(_ context.Context, d time.Duration) error {
	s.now = s.now.Add(d)
	s.pauses++
	s.pause()
	return nil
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
	require.ErrorContains(s.t, err, "signed anew once that is finalized")
	require.Len(s.t, holds[0].Attempts, 1)

	s.finalize()
	require.Equal(s.t, spend.Settled, holds[1].State)
	require.Len(s.t, holds[1].Attempts, 1)
	holds = s.resume()
	require.Len(s.t, holds[0].Attempts, 2)
	require.Nil(s.t, holds[0].Attempts[1].Authorization)
	require.True(s.t, holds[0].Attempts[0].Dead)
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
	s.resume()
	require.Equal(s.t, "9.75", s.Policy.Spendable(s.standing()).String(), "until no reorg can undo the revert")
	s.finalize()
	s.resume()
	require.Equal(s.t, "10", s.Policy.Spendable(s.standing()).String())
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
