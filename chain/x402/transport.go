package x402

import (
	"context"
	"net/http"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/x402wire"
)

// Payer is what a transport pays from. A Purse has one.
type Payer interface {
	// Wallet fails if nothing can be paid.
	Wallet() (Wallet, error)
	// These are as on [spend.Engine].
	Authorize(ctx context.Context, r spend.Request) (spend.Hold, error)
	CheckPurchase(ctx context.Context, key string, said spend.SellerSaid) (spend.Hold, error)
}

// Wallet is what a transport needs to know to judge an offer.
type Wallet struct {
	Address   string // in lower case
	Token     chain.Token
	MaxSingle decimal.NullDecimal // of the policy
}

// NewTransport is a transport that pays. It is safe for concurrent use.
func NewTransport(payer Payer, options Options) http.RoundTripper {
	if options.Base == nil {
		options.Base = http.DefaultTransport
	}
	return &transport{payer, options}
}

type transport struct {
	payer Payer
	Options
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if carriesPayment(req) { // someone else pays for it, so paying too would pay twice
		return t.Base.RoundTrip(req)
	}
	p := purchaseOf(req.Response) // which is set if this follows a redirect
	isFirst := p == nil
	if isFirst {
		p = t.newPurchase(req)
	}
	req, err := repeatable(req.WithContext(context.WithValue(req.Context(), purchaseKey{}, p)))
	if err != nil {
		return nil, err
	}
	if isFirst {
		if err := p.recall(req); err != nil {
			closeBody(req)
			return nil, err
		}
	}

	reply, err := t.Base.RoundTrip(req)
	if err != nil && p.paymentSent { // the goods were behind a redirect
		return nil, p.noReply(err)
	}
	if err != nil {
		return nil, err
	}
	reply.Request = req
	// After a payment, a redirect to another seller gets neither that one nor a second.
	if reply.StatusCode != http.StatusPaymentRequired || p.paymentSent {
		return reply, nil
	}
	offer, isOffer, err := readOffer(reply)
	if !isOffer {
		return reply, nil
	}
	reply.Body.Close()
	if err != nil {
		return nil, p.refuse(BadOffer, "the seller's offer cannot be read: "+err.Error())
	}
	return p.pay(req, offer)
}

// CloseIdleConnections is what http.Client's method of that name calls.
func (t *transport) CloseIdleConnections() {
	(&http.Client{Transport: t.Base}).CloseIdleConnections()
}

// carriesPayment reports whether req has a payment header, or was redirected from a
// request that had one.
func carriesPayment(req *http.Request) bool {
	if from := req.Response; from != nil && from.Request != nil && carriesPayment(from.Request) {
		return true
	}
	return slices.ContainsFunc(x402wire.Versions, func(v x402wire.Version) bool { return req.Header.Get(v.PaymentHeader()) != "" })
}
