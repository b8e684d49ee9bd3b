package x402

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/grace"
	"github.com/wakepurse/wakepurse/internal/x402wire"
	"github.com/wakepurse/wakepurse/ledger"
)

const (
	// checkWait is how long a caller is kept waiting for the token's word, and
	// checkGrace what is left of that once it has given up. A wake does the rest.
	checkWait  = 5 * time.Second
	checkGrace = time.Second
)

// purchase is one request of a caller's, through all its redirects.
type purchase struct {
	*transport
	key         string // empty if the caller gave none
	digest      []byte // of the request, if it has a key
	unbound     error  // why it has a key and no digest
	paymentSent bool

	mu   sync.Mutex // a body may end on any goroutine
	hold spend.Hold
}

func (t *transport) newPurchase(req *http.Request) *purchase {
	key, _ := req.Context().Value(keyKey{}).(string)
	return &purchase{transport: t, key: cmp.Or(key, req.Header.Get("Idempotency-Key"))}
}

func purchaseOf(reply *http.Response) *purchase {
	if reply == nil || reply.Request == nil {
		return nil
	}
	p, _ := reply.Request.Context().Value(purchaseKey{}).(*purchase)
	return p
}

func (p *purchase) latestHold() spend.Hold {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.hold
}

// remember keeps h for the caller, and so without its signature.
func (p *purchase) remember(h spend.Hold) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if h.Key != "" {
		p.hold = h.WithoutSignedBytes()
	}
}

// recall looks the request's key up before the seller is asked. It fails only if
// the key has a hold that rules the request out: with books that cannot be read, a
// free request still goes, and one that takes a payment is refused later.
func (p *purchase) recall(req *http.Request) error {
	if p.key == "" {
		return nil
	}
	if !canRepeat(req) {
		p.unbound = errBodyTooLarge
		return nil
	}
	p.digest, p.unbound = digest(req)
	if err := rewind(req); err != nil {
		return err
	}
	return p.lookUp(req.Context())
}

// lookUp remembers the key's hold, and fails if that rules the request out.
func (p *purchase) lookUp(ctx context.Context) error {
	hold, err := p.check(ctx, p.key, spend.SellerSaid{})
	boundToAnother := len(hold.Data) > 0 && !bytes.Equal(hold.Data, p.digest) // a rebuilt hold has no digest
	switch {
	case errors.Is(err, spend.ErrKeyReused), boundToAnother:
		return &Error{Reason: KeyReused, Err: fmt.Errorf("%s: %w", p.key, spend.ErrKeyReused)}
	case hold.Key != "" && !hold.Open():
		return p.fail(hold.Ended())
	}
	return nil
}

// check asks the token, and books what it shows as paid, even while the host shuts down.
func (p *purchase) check(caller context.Context, key string, said spend.SellerSaid) (spend.Hold, error) {
	extended, endGrace := grace.Extend(caller, checkGrace)
	defer endGrace()
	ctx, cancel := context.WithTimeout(extended, checkWait)
	defer cancel()
	hold, err := p.payer.CheckPurchase(ctx, key, said)
	p.remember(hold)
	return hold, err
}

var errBodyTooLarge = &spend.RefusedError{Verdict: guard.Verdict{
	Reason: BodyTooLarge, Detail: fmt.Sprintf("the request's body is over %d MiB and has no GetBody, so it cannot be sent again with a payment", maxKeptBytes>>20),
}}

// pay sends req again, with a payment for the offer.
func (p *purchase) pay(req *http.Request, offer x402wire.Offer) (*http.Response, error) {
	if !canRepeat(req) {
		return nil, p.fail(errBodyTooLarge)
	}
	if p.unbound != nil {
		return nil, p.fail(p.unbound)
	}
	paid, err := again(req)
	if err != nil {
		return nil, p.fail(fmt.Errorf("read the request's body again: %w", err))
	}
	header, err := p.authorize(req, offer)
	if err != nil {
		closeBody(paid)
		return nil, err
	}
	paid.Header.Set(offer.Version.PaymentHeader(), header)
	p.paymentSent = true

	ctx, key := req.Context(), p.latestHold().Key
	reply, err := p.Base.RoundTrip(paid)
	if err != nil {
		_, _ = p.check(ctx, key, spend.SellerSaid{Problem: "the seller's reply was lost"})
		return nil, p.noReply(err)
	}
	reply.Request = req // which has no payment for a caller to log, or a redirect to copy
	said := sellerSaid(reply)
	check := func() { _, _ = p.check(ctx, key, said) } // on a failure the hold stays open
	if said.Tx != "" || said.Problem != "" || reply.StatusCode == http.StatusSwitchingProtocols {
		check()
	} else {
		reply.Body = watch(reply.Body, check) // the seller may settle while it streams
	}
	if hold := p.latestHold(); reply.StatusCode == http.StatusPaymentRequired && hold.State == spend.Settled {
		// Another copy of the request came first: a racing one, or one that net/http
		// sent before its connection broke.
		reply.Body.Close()
		return nil, p.fail(fmt.Errorf("%w, and this reply is not the one that was paid for", hold.Ended()))
	}
	return reply, nil
}

// authorize gives the payment header, once its hold and its signature are durable.
func (p *purchase) authorize(req *http.Request, offer x402wire.Offer) (header string, _ error) {
	wallet, err := p.payer.Wallet()
	if err != nil {
		return "", p.fail(err)
	}
	choices, err := offer.Choices(wallet.Token, wallet.Address)
	if err != nil {
		return "", p.refuse(NoPayableOffer, "the seller's offer cannot be paid: "+err.Error())
	}
	choice := choices[0]
	request := spend.Request{Key: p.key, Amount: choice.Price.USDC(), Payee: choice.Payee, Source: p.Source, Task: resource(req), Data: p.digest}
	before := p.latestHold()
	if before.Open() { // it keeps its terms, whatever the price is now
		request.Amount = before.Amount
		request.Payee = before.Payee
		choice = choices[max(0, slices.IndexFunc(choices, func(c x402wire.Choice) bool {
			return c.Payee == before.Payee && c.Price.USDC().Equal(before.Amount)
		}))]
	}
	if err := p.checkMax(req.Context(), request.Amount, wallet); err != nil {
		return "", err
	}
	hold, err := p.payer.Authorize(req.Context(), request)
	p.remember(hold)
	if errors.Is(err, spend.ErrKeyReused) && before.Key == "" {
		// A racing copy of the request may have come first, and been asked another price.
		if err := p.lookUp(req.Context()); err != nil {
			return "", err
		}
		if p.latestHold().Open() {
			return p.authorize(req, offer)
		}
	}
	if err != nil {
		return "", p.fail(err)
	}
	payload, err := payloadOf(hold)
	if err == nil {
		header, err = x402wire.Encode(offer.Payment(choice, payload))
	}
	if err != nil {
		return "", p.fail(err)
	}
	return header, nil
}

func payloadOf(h spend.Hold) (x402wire.Payload, error) {
	value, err := chain.ToUnits(h.Amount)
	signed := h.Attempts[0]
	return x402wire.Payload{
		Signature: fmt.Sprintf("0x%x", signed.Raw),
		Authorization: x402wire.Authorization{
			From: h.Wallet, To: h.Payee, Value: value, ValidBefore: signed.Authorization.ValidBefore.Unix(), Nonce: signed.Authorization.Nonce,
		},
	}, err
}

// checkMax applies the caller's limits on one request. The guard applies the policy's.
func (p *purchase) checkMax(ctx context.Context, price decimal.Decimal, wallet Wallet) error {
	var limits []decimal.Decimal
	if limit, isSet := ctx.Value(maxKey{}).(decimal.Decimal); isSet {
		limits = append(limits, limit)
	}
	if p.Max.Valid {
		limits = append(limits, p.Max.Decimal)
	}
	if limits == nil && !wallet.MaxSingle.Valid {
		return p.fail(&spend.RefusedError{Verdict: guard.Verdict{
			Reason: NoMax, Detail: fmt.Sprintf("the seller asks %s USDC, and no limit is set on what one request may cost", price),
			Remedy: "pass --max USDC, or set spend.max_single_usdc",
		}})
	}
	for _, limit := range limits {
		if err := ledger.CheckAmount(limit); err != nil {
			return p.fail(fmt.Errorf("the most for one request is %w", err))
		}
		if price.GreaterThan(limit) {
			return p.refuse(guard.OverSingleLimit, fmt.Sprintf("the seller asks %s USDC, and the most for this request is %s", price, limit))
		}
	}
	return nil
}
