package chaintest

import (
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/spend"
)

var ofAuthorizations = tests{
	"a debt that was paid from lost books is found":  found,
	"a nonce taken by another program needs no wait": displaced,
	"a stranger submits the authorization first":     relayed,
	"a reverted authorization stays usable":          revertedThenRelayed,
	"an expired one is renewed at its nonce":         renewed,
	"an expired one that still waits is replaced":    renewedWhileWaiting,
	"only an expiry that is final frees the hold":    lapsed,
}

func found(s *scene) {
	first, err := s.send(1)
	require.NoError(s.t, err)
	require.False(s.t, first[0].FoundOnChain)
	s.loseBooks()
	s.Policy.Window = time.Hour

	again, err := s.Send(s.t.Context(), spend.Request{Key: "0", Payee: s.payee(0), Amount: decimal.NewFromInt(3)})
	require.NoError(s.t, err)
	require.True(s.t, again[0].FoundOnChain)
	require.Equal(s.t, first[0].Tx, again[0].Tx)
	require.Equal(s.t, "0.25", again[0].Cost.String(), "the log's amount, and not today's")
	s.finalize()
	s.resume()
	require.Equal(s.t, "0.25", s.standing().InWindow.String())
	require.Equal(s.t, "0.25", s.standing().Paid.String())
	s.paidOnce(0)
}

func displaced(s *scene) {
	s.sendUnmined(2)
	s.Drop()
	s.UseNonce()
	s.Mine()
	tries := s.resume()[0].Attempts
	require.Len(s.t, tries, 2)
	require.Equal(s.t, tries[0].Authorization.Nonce, tries[1].Authorization.Nonce)
	s.paidOnce(0, 1)
}

func relayed(s *scene) {
	signed := s.sendUnmined(2)
	s.Drop()
	s.Relay(signed[0].Attempts[0])
	s.Mine()
	holds := s.resume() // the second waits behind the first's unused nonce, until that is filled
	require.True(s.t, holds[0].FoundOnChain)
	require.False(s.t, holds[0].AmountUnknown)
	require.False(s.t, holds[1].FoundOnChain)
	s.paidOnce(0, 1)
	require.Equal(s.t, "0.5", s.standing().Paid.String())
}

func revertedThenRelayed(s *scene) {
	signed := s.sendUnmined(1)[0].Attempts[0]
	s.Drop()
	s.Blacklist(s.payee(0), true)
	s.Mine()
	_, err := s.send(1)
	require.ErrorContains(s.t, err, "reverted, and its authorization can be used until")
	s.finalize()
	_, err = s.Resume(s.t.Context())
	require.ErrorContains(s.t, err, "blacklisted")
	_, err = s.Release(s.t.Context(), "0")
	require.ErrorIs(s.t, err, spend.ErrOpen)
	require.Equal(s.t, "0.25", s.standing().Held.String())

	s.Blacklist(s.payee(0), false)
	s.Mine()
	s.Relay(signed)
	s.Mine()
	require.Equal(s.t, spend.Settled, s.resume()[0].State)
	s.paidOnce(0)
}

func renewed(s *scene) {
	s.sendUnmined(2)
	s.Drop()
	s.PassTime(time.Hour)
	s.finalize()
	for n, h := range s.resume() {
		first, second := h.Attempts[0], h.Attempts[1]
		require.Len(s.t, h.Attempts, 2)
		require.EqualValues(s.t, n, *second.Nonce)
		require.Equal(s.t, first.Authorization.Nonce, second.Authorization.Nonce)
		require.Equal(s.t, second.ID, h.Tx)
	}
	s.paidOnce(0, 1)
}

func renewedWhileWaiting(s *scene) {
	first := s.sendUnmined(1)[0].Attempts[0]
	s.Drop()
	s.PassTime(time.Hour)
	s.Mine()
	require.NoError(s.t, s.Subject.Rail.Broadcast(s.t.Context(), first))
	hold := s.resume()[0]
	require.Len(s.t, hold.Attempts, 2)
	require.Equal(s.t, *first.Nonce, *hold.Attempts[1].Nonce)
	s.paidOnce(0)
}

func lapsed(s *scene) {
	signed := s.sendUnmined(1)[0].Attempts[0]
	s.Drop()
	require.NoError(s.t, s.books.Switch.Stop(s.t.Context(), "stop"))
	s.PassTime(time.Hour) // which no authorization outlives
	s.Mine()
	_, err := s.Resume(s.t.Context())
	require.ErrorContains(s.t, err, "can be used until "+signed.Authorization.ValidBefore.Format(time.RFC3339))
	_, err = s.Release(s.t.Context(), "0")
	require.ErrorIs(s.t, err, spend.ErrOpen)

	s.finalize()
	require.NoError(s.t, s.Observe(s.t.Context()))
	_, err = s.Release(s.t.Context(), "0")
	require.NoError(s.t, err)
	s.Relay(signed)
	s.Mine()
	balance, err := s.Reader.Balance(s.t.Context(), s.payee(0), 0)
	require.NoError(s.t, err)
	require.Zero(s.t, balance)

	require.NoError(s.t, s.books.Switch.Resume(s.t.Context()))
	next, err := s.Send(s.t.Context(), spend.Request{Key: "next", Payee: s.payee(1), Amount: decimal.RequireFromString("0.25")})
	require.NoError(s.t, err)
	require.Equal(s.t, *signed.Nonce, *next[0].Attempts[0].Nonce, "it leaves no gap")
}
