package server_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/apitest"
	"github.com/wakepurse/wakepurse/server"
)

const (
	token    = "the-agents-token"
	ownerKey = "owners-api-key"
	owner    = "0x0101010101010101010101010101010101010101"
	merchant = "0x5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e"
	customer = "0xc0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0"

	cent    chain.Units = 10_000
	capital             = 100 * cent
)

var usdc = decimal.RequireFromString

// stand is a server whose purse has 1 USDC and a cap of 0.05 an hour. Its upstream
// "shop" is the seller's /api, who asks a cent.
type stand struct {
	*apitest.Client
	t       *testing.T
	purse   *wakepurse.Purse
	network *sandbox.Chain
	seller  *sandbox.Seller
	server  *server.Server
	shopURL string
	log     lockedBuffer
	elapsed atomic.Int64

	mu       sync.Mutex
	upstream http.Handler    // by default the seller
	received []*http.Request // by the upstream
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func newStand(t *testing.T, changes ...func(*wakepurse.Parts, *server.Options)) *stand {
	s := &stand{t: t}
	s.network = &sandbox.Chain{Now: s.now}
	s.seller = s.network.Seller(merchant, cent)
	s.upstream = s.seller
	shop := httptest.NewServer(http.HandlerFunc(s.serveUpstream))
	t.Cleanup(shop.Close)
	s.shopURL = shop.URL

	logger := slog.New(slog.NewTextHandler(&s.log, nil))
	parts := wakepurse.Parts{
		Policy: guard.Policy{WindowCap: decimal.NewNullDecimal(usdc("0.05")), Window: time.Hour}, OwnWallets: []string{owner}, Now: s.now, Logger: logger,
	}
	options := server.Options{Token: token, Upstreams: map[string]string{"shop": shop.URL + "/api?key=" + ownerKey}, Logger: logger}
	for _, change := range changes {
		change(&parts, &options)
	}
	var err error
	s.purse, err = wakepurse.Sandbox(s.network, parts)
	require.NoError(t, err)
	s.network.Pay(owner, s.purse.Wallet(), capital)
	_, err = s.purse.AddCapital(t.Context(), capital.USDC(), "")
	require.NoError(t, err)
	s.server, err = server.New(s.purse, options)
	require.NoError(t, err)
	front := httptest.NewServer(s.server)
	t.Cleanup(front.Close)
	s.Client = apitest.New(t, front.URL, token)
	return s
}

func (s *stand) now() time.Time { return time.Unix(1_800_000_000, s.elapsed.Load()) }

func (s *stand) pass(d time.Duration) {
	s.elapsed.Add(int64(d))
	s.network.Mine()
}

func (s *stand) serveUpstream(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.received = append(s.received, r.Clone(r.Context()))
	upstream := s.upstream
	s.mu.Unlock()
	upstream.ServeHTTP(w, r)
}

func (s *stand) setUpstream(h http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.upstream = h
}

// afterPayment has the seller charge as usual, and deliver then answer.
func (s *stand) afterPayment(deliver http.HandlerFunc) {
	s.setUpstream(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Payment-Signature") == "" {
			s.seller.ServeHTTP(w, r)
			return
		}
		s.seller.ServeHTTP(httptest.NewRecorder(), r)
		deliver(w, r)
	})
}

func (s *stand) requests() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.received
}

// lost is what has left the wallet, according to the chain.
func (s *stand) lost() chain.Units {
	balance, err := s.network.Balance(s.t.Context(), s.purse.Wallet(), 0)
	require.NoError(s.t, err)
	return capital - balance
}

func (s *stand) status(field string) string { return s.Want("", "GET /v1/status", "").Field(field) }

func (s *stand) wake() {
	_, err := s.purse.Wake(s.t.Context(), wakepurse.WakeOptions{})
	require.NoError(s.t, err)
}
