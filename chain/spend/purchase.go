package spend

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/grace"
)

// ErrPaid means that the purchase under a key is paid, and is not paid again.
var ErrPaid = errors.New("it was paid already")

var errNoPurchaseRail = errors.New("a purchase needs a rail that signs authorizations, such as evm's or the sandbox's")

// releaseGrace is how long Authorize still tries to release a hold that it could
// not sign for, once its context has ended.
const releaseGrace = 2 * time.Second

// Authorize reserves a purchase and signs the authorization that pays it. When the
// error is nil both are durable, and the hold's one attempt may go to the payee:
// its Raw is the signature. From then on only the token closes the hold, through
// [Engine.CheckPurchase] or [Engine.Resume].
//
// A repeat of r gets the same authorization, or else [ErrPaid] or [ErrNotPaid]. If
// r has no key, it gets a new one.
func (e *Engine) Authorize(ctx context.Context, r Request) (Hold, error) {
	rail, ok := e.Rail.(chain.PurchaseRail)
	if !ok {
		return Hold{}, errNoPurchaseRail
	}
	keyIsNew := r.Key == ""
	if keyIsNew {
		r.Key = "x402/" + strings.ToLower(rand.Text())
	}
	hold, err := e.reservePurchase(ctx, rail, r)
	if err != nil {
		return Hold{}, err
	}
	if !keyIsNew && hold.State == Reserved {
		// Books that were lost, or another machine's, may have paid under this key.
		// With no answer it is safe to go on, since the token takes the nonce once.
		hold, _ = e.checkPurchase(ctx, hold, SellerSaid{})
	}
	if hold.Open() {
		hold, err = e.signPurchase(ctx, rail, hold)
	}
	return hold, cmp.Or(err, hold.Ended())
}

// Ended is nil while a purchase is open. After that it is [ErrPaid] or [ErrNotPaid].
func (h Hold) Ended() error {
	switch {
	case h.Open():
		return nil
	case h.State == Settled:
		return fmt.Errorf("%s: %w: %s %s to %s", h.Key, ErrPaid, h.Cost, h.Asset, h.Payee)
	}
	return fmt.Errorf("%s: %w: its hold was released, so buying it now takes a new key", h.Key, ErrNotPaid)
}

// reservePurchase gives the hold of r's key, new or not.
func (e *Engine) reservePurchase(ctx context.Context, rail chain.PurchaseRail, r Request) (Hold, error) {
	if err := e.checkCostly(r); err != nil {
		return Hold{}, err
	}
	// The node is asked first, so that its failure leaves no hold and uses up no key.
	expiry, err := rail.Expiry(ctx)
	if err != nil {
		return Hold{}, err
	}
	terms := chain.Authorization{Nonce: debt.PurchaseNonce(r.Key), ValidBefore: expiry}
	hold, _, err := e.admitPurchase(ctx, r, terms)
	return hold, err
}

// admitPurchase is storePurchase, once earlier purchases that have expired or left
// the window no longer count against it.
func (e *Engine) admitPurchase(ctx context.Context, r Request, terms chain.Authorization) (hold Hold, isNew bool, err error) {
	hold, isNew, err = e.storePurchase(ctx, r, terms)
	if !mayBeFreed(err) {
		return hold, isNew, err
	}
	if closed, _ := e.checkPurchases(ctx); closed == 0 {
		return hold, isNew, err
	}
	return e.storePurchase(ctx, r, terms)
}

// mayBeFreed reports whether err is a refusal that closing other holds could lift.
func mayBeFreed(err error) bool {
	refusal, refused := errors.AsType[*RefusedError](err)
	countHolds := []guard.Reason{guard.OverWindowCap, guard.OverPayeeCap, guard.OverSourceCap, guard.OverLossLimit, guard.BelowReserve}
	return refused && slices.Contains(countHolds, refusal.Verdict.Reason)
}

// storePurchase stores a new hold with the terms of its authorization, which
// never change. So the token closes it even if a crash comes before the signature.
func (e *Engine) storePurchase(ctx context.Context, r Request, terms chain.Authorization) (hold Hold, isNew bool, _ error) {
	q, err := e.admissionQuery([]Request{r})
	if err != nil {
		return hold, false, err
	}
	err = e.Store.Update(ctx, q, func(v View) (Change, error) {
		hold = v.Holds[r.Key]
		fresh, err := e.admit(v, Purchase, []Request{r})
		isNew = len(fresh) > 0
		if !isNew {
			return Change{}, err
		}
		hold = fresh[0]
		hold.Attempts = []chain.Attempt{{Authorization: &terms, Dead: true}} // we send no transaction
		return Change{Holds: []Hold{hold}}, nil
	})
	if err == nil && hold.Open() && !hold.authorized() {
		err = fmt.Errorf("%s: the store did not keep its authorization", r.Key)
	}
	return hold, isNew, err
}

// signPurchase signs for a hold that has no signature yet. If that fails, or the
// signature may not be stored, nothing has left and the hold is released.
func (e *Engine) signPurchase(ctx context.Context, rail chain.PurchaseRail, h Hold) (Hold, error) {
	if h.State == Signed {
		return e.storeSignature(ctx, h, nil)
	}
	signature, err := rail.Authorize(ctx, h.Payee, h.Amount, *h.Attempts[0].Authorization)
	if err == nil {
		h, err = e.storeSignature(ctx, h, signature)
	}
	if err == nil {
		return h, nil
	}
	ctx, cancel := grace.Extend(ctx, releaseGrace)
	defer cancel()
	if released, releaseErr := e.Release(ctx, h.Key); releaseErr == nil {
		h = released
	}
	return h, err
}

// storeSignature gives h as it is stored, which has another process's signature if
// that came first. It refuses under the kill switch, so that nothing is sent.
func (e *Engine) storeSignature(ctx context.Context, h Hold, signature []byte) (Hold, error) {
	q := e.withStanding(e.query(h.Key), "")
	q.Unbooked = true // the ledger is not needed
	var stored Hold
	err := e.Store.Update(ctx, q, func(v View) (Change, error) {
		var known bool
		stored, known = v.Holds[h.Key]
		if !known {
			return Change{}, fmt.Errorf("%s: %w", h.Key, ErrNoHold)
		}
		if verdict := switchVerdict(v); stored.Open() && !verdict.Allowed {
			return Change{}, &RefusedError{verdict}
		}
		if stored.State != Reserved || signature == nil {
			return Change{}, nil
		}
		stored.State = Signed
		stored.Attempts = slices.Clone(h.Attempts)
		stored.Attempts[0].Raw = signature
		stored.Attempts[0].SignedAt = v.Now
		return Change{Holds: []Hold{stored}}, nil
	})
	if err != nil {
		return h, err
	}
	return stored, nil
}
