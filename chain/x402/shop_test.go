package x402_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
)

const (
	wallet   = "0xa0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0"
	merchant = "0x5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e"
	stranger = "0xc0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0"
	goodsURL = "http://seller.example/goods"

	cent    chain.Units = 10_000
	capital             = 100 * cent
	depth               = 3 // blocks that are not final
)

var usdc = decimal.RequireFromString

func limit(amount string) decimal.NullDecimal { return decimal.NewNullDecimal(usdc(amount)) }

// shop is a Purse with 1 USDC, and a seller who asks a cent.
type shop struct {
	*wakepurse.Purse
	t       *testing.T
	now     time.Time
	network *sandbox.Chain
	seller  *sandbox.Seller
	books   sandbox.Books
	policy  guard.Policy
	rail    *watchedRail
	options x402.Options
	log     bytes.Buffer

	mu       sync.Mutex
	payments []string // each header that left
}

// watchedRail counts signatures, and can refuse them.
type watchedRail struct {
	chain.Rail
	chain.PurchaseRail
	signed     atomic.Int64
	beforeSign func() error
	nodeDown   error
}

func (r *watchedRail) Expiry(ctx context.Context) (time.Time, error) {
	if r.nodeDown != nil {
		return time.Time{}, r.nodeDown
	}
	return r.PurchaseRail.Expiry(ctx)
}

func (r *watchedRail) Authorize(ctx context.Context, payee string, amount decimal.Decimal, a chain.Authorization) ([]byte, error) {
	if r.beforeSign != nil {
		if err := r.beforeSign(); err != nil {
			return nil, err
		}
	}
	r.signed.Add(1)
	return r.PurchaseRail.Authorize(ctx, payee, amount, a)
}

func (r *watchedRail) Trace(ctx context.Context, purchases []chain.Purchase) []chain.Evidence {
	answers := r.PurchaseRail.Trace(ctx, purchases)
	if r.nodeDown != nil {
		for i := range answers {
			answers[i] = chain.Evidence{Err: r.nodeDown}
		}
	}
	return answers
}

func newShop(t *testing.T, policy guard.Policy) *shop {
	s := &shop{t: t, now: time.Unix(1_800_000_000, 0), policy: policy}
	s.network = &sandbox.Chain{Depth: depth, Now: s.clock}
	s.network.Pay(stranger, wallet, capital)
	s.mine()
	s.seller = s.network.Seller(merchant, cent)
	rail := s.network.Rail(wallet)
	s.rail = &watchedRail{Rail: rail, PurchaseRail: rail.(chain.PurchaseRail)}
	s.options = x402.Options{Max: limit("0.05"), Base: s.seller}
	s.newBooks()
	return s
}

func (s *shop) clock() time.Time { return s.now }

// newBooks have the capital, and nothing else.
func (s *shop) newBooks() {
	s.books = sandbox.NewBooks(s.clock)
	require.NoError(s.t, s.books.Ledger.Append(s.t.Context(), ledger.Entry{Wallet: wallet, Net: capital.USDC(), Capital: true}))
	s.open()
}

func (s *shop) open() {
	var err error
	s.Purse, err = wakepurse.New(wakepurse.Parts{
		Wallet: wallet, Ledger: s.books.Ledger, Journal: s.books.Journal, Switch: s.books.Switch, Policy: s.policy,
		Reader: s.network, Rail: s.rail, Now: s.clock, Source: "x402", Logger: slog.New(slog.NewTextHandler(&s.log, nil)),
	})
	require.NoError(s.t, err)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func paymentOf(req *http.Request) string {
	return req.Header.Get("Payment-Signature") + req.Header.Get("X-Payment")
}

func (s *shop) client() *http.Client {
	options := s.options
	options.Base = roundTripper(func(req *http.Request) (*http.Response, error) {
		if payment := paymentOf(req); payment != "" {
			s.mu.Lock()
			s.payments = append(s.payments, payment)
			s.mu.Unlock()
		}
		return s.options.Base.RoundTrip(req)
	})
	return &http.Client{Transport: s.Transport(options)}
}

// bought is all that a caller learns of one request.
type bought struct {
	status int
	body   string
	hold   spend.Hold
	err    error
}

func (s *shop) request(key, method, url string, body io.Reader) *http.Request {
	req, err := http.NewRequestWithContext(x402.WithKey(s.t.Context(), key), method, url, body)
	require.NoError(s.t, err)
	return req
}

func (s *shop) buy(key string) bought { return s.do(s.request(key, http.MethodGet, goodsURL, nil)) }

func (s *shop) do(req *http.Request) bought {
	reply, err := s.client().Do(req)
	if err != nil {
		return bought{err: err}
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	hold, _ := x402.HoldOf(reply)
	return bought{reply.StatusCode, string(body), hold, err}
}

// failure wants b to have failed for the given reason, and gives the error's hold.
func (s *shop) failure(b bought, reason guard.Reason) spend.Hold {
	s.t.Helper()
	var failure *x402.Error
	require.ErrorAs(s.t, b.err, &failure)
	require.Equal(s.t, reason, failure.Reason, failure.Error())
	return failure.Hold
}

// mine makes final all that is in a block.
func (s *shop) mine() {
	for range depth + 1 {
		s.network.Mine()
	}
}

func (s *shop) wake() {
	s.t.Helper()
	_, err := s.FinishTransfers(s.t.Context())
	require.NoError(s.t, err)
}

func (s *shop) holds() []spend.Hold {
	holds, err := s.Holds(s.t.Context(), false)
	require.NoError(s.t, err)
	return holds
}

func (s *shop) costLines() (lines []ledger.Entry) {
	for line, err := range s.books.Ledger.Lines(s.t.Context()) {
		require.NoError(s.t, err)
		if !line.Entry.Capital {
			lines = append(lines, line.Entry)
		}
	}
	return lines
}

// endsHavingPaid lets every authorization expire, and then wants the books and the
// chain to agree on what left the wallet.
func (s *shop) endsHavingPaid(amount chain.Units) {
	s.t.Helper()
	s.now = s.now.Add(6 * time.Minute)
	s.mine()
	s.wake()
	s.seller.SettleLate()
	s.mine()

	balance, err := s.network.Balance(s.t.Context(), wallet, 0)
	require.NoError(s.t, err)
	require.Equal(s.t, capital-amount, balance)
	summary, err := s.books.Ledger.Summary(s.t.Context(), wallet, "")
	require.NoError(s.t, err)
	require.Equal(s.t, balance.USDC().String(), summary.Wallet.Net.String())
	for _, h := range s.holds() {
		require.True(s.t, h.Final, "%s is %s", h.Key, h.State)
	}
}

func (s *shop) requireNothingSigned() {
	s.t.Helper()
	require.Zero(s.t, s.rail.signed.Load())
	require.Empty(s.t, s.payments)
}
