package crashsim_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/internal/crashsim"
	"github.com/wakepurse/wakepurse/internal/nonces"
	"github.com/wakepurse/wakepurse/internal/x402wire"
)

// Each schedule also buys from three shops by x402, under one key each. Beside the
// payout and one call, the cap has room for only two of the purchases.
const (
	shops                   = 3
	usualPrice  chain.Units = 40_000
	raisedPrice chain.Units = 50_000
)

// shop is a seller, and every payment that has reached it.
type shop struct {
	*sandbox.Seller
	address    string
	payments   []*http.Request
	signatures map[string]bool
}

func (s *schedule) openShops() {
	for n := range shops {
		address := fmt.Sprintf("0x5e%038d", n)
		s.shops = append(s.shops, &shop{Seller: s.chain.Seller(address, usualPrice), address: address, signatures: map[string]bool{}})
	}
}

// meanwhileInAShop is what a seller does between the agent's steps.
func (s *schedule) meanwhileInAShop() {
	shop := s.shops[s.random(shops)]
	switch n := s.random(4); {
	case n == 0:
		shop.SetPrice([]chain.Units{usualPrice, raisedPrice}[s.random(2)])
	case n == 1 && shop.payments != nil:
		shop.takeAgain(shop.payments[s.random(len(shop.payments))])
	default:
		shop.SettleLate()
	}
}

func (shop *shop) takeAgain(payment *http.Request) {
	if reply, err := shop.RoundTrip(payment); err == nil {
		reply.Body.Close()
	}
}

// shopsTakeAll has each seller submit whatever it has.
func (s *schedule) shopsTakeAll() {
	for _, shop := range s.shops {
		shop.SettleLate()
		for _, payment := range shop.payments {
			shop.takeAgain(payment)
		}
	}
	s.mine(4)
}

// wire is the network between a process and the shops.
type wire struct {
	s *schedule
	p *crashsim.Process
}

func (w wire) RoundTrip(req *http.Request) (*http.Response, error) {
	return crashsim.Call(w.p, "seller", func() (*http.Response, error) { return w.s.deliver(req) }, nil)
}

func (s *schedule) deliver(req *http.Request) (*http.Response, error) {
	n, _ := strconv.Atoi(strings.TrimPrefix(req.URL.Path, "/"))
	shop := s.shops[n]
	payment, unpaid := x402wire.Decode[x402wire.Payment](req.Header.Get(x402wire.V2.PaymentHeader()))
	if unpaid != nil {
		return shop.RoundTrip(req)
	}
	shop.payments = append(shop.payments, req)
	shop.signatures[payment.Payload.Signature] = true
	if s.random(3) == 0 {
		shop.Next(sandbox.KeepPayment)
	}
	defer s.mine(s.random(2))
	return shop.RoundTrip(req)
}

func (s *schedule) buy(p process) {
	if p.m.Calm {
		return
	}
	n := s.random(shops)
	key := fmt.Sprint("goods/", n)
	if s.flaw == forgetsTheKey {
		key += fmt.Sprint("/", s.random(1<<30))
	}
	req, _ := http.NewRequestWithContext(x402.WithKey(s.ctx, key), http.MethodGet, fmt.Sprint("http://shop.example/", n), nil)
	transport := p.Transport(x402.Options{Max: decimal.NewNullDecimal(raisedPrice.USDC()), Base: p.wire})
	if reply, err := transport.RoundTrip(req); err == nil {
		reply.Body.Close()
	}
}

// buyingRail puts faults before each call, and runs the real reasoning on a faulty node.
type buyingRail struct {
	chain.PurchaseRail
	p     *crashsim.Process
	node  nonces.Node
	level chain.Finality
}

func (r buyingRail) Expiry(ctx context.Context) (time.Time, error) {
	return crashsim.Call(r.p, "expiry", func() (time.Time, error) { return r.PurchaseRail.Expiry(ctx) }, nil)
}

func (r buyingRail) Authorize(ctx context.Context, payee string, amount decimal.Decimal, a chain.Authorization) ([]byte, error) {
	return crashsim.Call(r.p, "authorize", func() ([]byte, error) { return r.PurchaseRail.Authorize(ctx, payee, amount, a) }, nil)
}

func (r buyingRail) Trace(ctx context.Context, purchases []chain.Purchase) []chain.Evidence {
	return nonces.Trace(ctx, r.node, cmp.Or(r.level, chain.Latest), purchases)
}

// bought is all that the shops have been paid.
func (s *schedule) bought() (total chain.Units) {
	for _, shop := range s.shops {
		total += s.balance(shop.address)
	}
	return total
}

func (s *schedule) checkBoughtOnce() error {
	for n, shop := range s.shops {
		if paid := s.balance(shop.address); paid > raisedPrice {
			return fmt.Errorf("%w: shop %d has %d", errPaidTwice, n, paid)
		}
		if s.mishap == noMishap && s.flaw == noFlaw && len(shop.signatures) > 1 {
			return fmt.Errorf("shop %d got %d authorizations for one key", n, len(shop.signatures))
		}
	}
	return nil
}

// bookedPurchases is what p's books must have as the cost of purchases. Books that
// are whole, and the wallet's only ones, have all that the shops were paid. Another
// machine's have those that they know of.
func (s *schedule) bookedPurchases(p process) (cost decimal.Decimal, _ error) {
	if s.mishap != twoMachines {
		return s.bought().USDC(), nil
	}
	holds, err := p.Holds(s.ctx, false)
	for _, h := range holds {
		if h.Kind != spend.Purchase || h.State != spend.Settled {
			continue
		}
		if s.balance(h.Payee) == 0 {
			return cost, fmt.Errorf("%s is booked, and was not paid", h.Key)
		}
		cost = cost.Add(h.Cost)
	}
	return cost, err
}
