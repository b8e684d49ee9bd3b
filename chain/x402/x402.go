package x402

import (
	"context"
	"net/http"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
)

// Options says how a transport pays.
type Options struct {
	// Max is the most that one request may cost, in USDC. Nothing is paid without
	// it, [WithMax] or the policy's MaxSingle. The lowest of the three applies.
	Max decimal.NullDecimal
	// Source is the earning source that purchases serve. Without one their cost is
	// the wallet's alone.
	Source string
	// Base sends the requests. The default is http.DefaultTransport. It sees the
	// payment header, so it must neither log headers nor follow redirects.
	Base http.RoundTripper
}

// The keys of a request's context.
type (
	keyKey      struct{}
	maxKey      struct{}
	purchaseKey struct{}
)

// WithKey names the purchase that a request with this context makes. A repeat of
// the request sends the same authorization again, or fails with [AlreadyPaid]. The
// key is bound to the request's method, URL and body.
func WithKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, keyKey{}, key)
}

// WithMax sets the most that a request with this context may cost, in USDC.
func WithMax(ctx context.Context, usdc decimal.Decimal) context.Context {
	return context.WithValue(ctx, maxKey{}, usdc)
}

// HoldOf is the purchase that was made for a reply, if any. If the reply has neither
// a receipt nor an error status, the token is asked only when its body ends. A hold
// that is still open after that is left to a wake.
func HoldOf(reply *http.Response) (hold spend.Hold, found bool) {
	p := purchaseOf(reply)
	if p == nil {
		return spend.Hold{}, false
	}
	hold = p.latestHold()
	return hold, hold.Key != ""
}

// The reasons of an [Error], besides those of package guard.
const (
	BadOffer       guard.Reason = "bad-offer"        // it cannot be read
	NoPayableOffer guard.Reason = "no-payable-offer" // another scheme, chain or token
	NoMax          guard.Reason = "no-max"           // nothing limits what one request may cost
	BodyTooLarge   guard.Reason = "body-too-large"   // it could not be kept, to be sent again
	AlreadyPaid    guard.Reason = "already-paid"     // under this key
	KeyReused      guard.Reason = "key-reused"       // for another request
	KeyUsedUp      guard.Reason = "key-used-up"      // its purchase ended unpaid
	NoReply        guard.Reason = "no-reply"         // the payment was sent, and may be paid
)

// Error is why a request that takes a payment has no reply.
type Error struct {
	Reason guard.Reason
	// Hold is that of the request's key. It is zero if nothing was ever reserved.
	Hold spend.Hold
	// Err is a [*spend.RefusedError] if the request was refused.
	Err error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }
