package spend

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/nonces"
)

// The reasons for which [Engine.Sign] refuses, besides those of the policy.
const (
	// NotSignable is anything but a payment from the wallet, in its token, that can
	// be used now and expires within an hour.
	NotSignable guard.Reason = "not-signable"
	// NonceTaken is a nonce that has a hold, that the token has used, or that is
	// kept for the engine's own payments.
	NonceTaken guard.Reason = "nonce-taken"
)

// Draft is an EIP-3009 TransferWithAuthorization that another program drew up, such
// as an x402 client. Hex digits may be in either case.
type Draft struct {
	// These are its EIP-712 domain.
	Token         chain.Token
	Name, Version string

	From, To string
	Value    chain.Units
	chain.Authorization

	// Source is the earning source that it serves, if any. It is not signed.
	Source string
}

// Sign reserves a purchase for d and signs it. When the error is nil both are
// durable, and only the token closes the hold. Nothing in d is trusted.
//
// A nonce is signed once. The token would take a second authorization in place of
// the first, so whoever could choose a known nonce could cancel a UBI share, or pay
// a large amount under a small hold.
func (e *Engine) Sign(ctx context.Context, d Draft) (signature []byte, _ Hold, _ error) {
	rail, ok := e.Rail.(chain.PurchaseRail)
	if !ok {
		return nil, Hold{}, errNoPurchaseRail
	}
	d.Nonce = strings.ToLower(d.Nonce)
	r, err := e.requestOf(d, rail.Token())
	if err != nil {
		return nil, Hold{}, err
	}
	// The node is asked first, so that its failure leaves no hold.
	if err := checkOnChain(ctx, rail, d); err != nil {
		return nil, Hold{}, err
	}
	hold, isNew, err := e.admitPurchase(ctx, r, d.Authorization)
	if errors.Is(err, ErrKeyReused) || err == nil && !isNew {
		err = nonceTaken("it was presented before")
	}
	if err != nil {
		return nil, Hold{}, err
	}
	hold, err = e.signPurchase(ctx, rail, hold)
	if err := cmp.Or(err, hold.Ended()); err != nil {
		return nil, hold, err
	}
	return hold.Attempts[0].Raw, hold, nil
}

// requestOf checks all of d that needs no node.
func (e *Engine) requestOf(d Draft, token chain.Token) (Request, error) {
	payee, err := chain.ParseAddress(d.To)
	switch {
	case d.Token.ChainID != token.ChainID || !strings.EqualFold(d.Token.Address, token.Address):
		err = notSignable("only the token %s on chain %d is signed for", token.Address, token.ChainID)
	case !strings.EqualFold(d.From, e.Account.Wallet):
		err = notSignable("it must be from the wallet %s", e.Account.Wallet)
	case err != nil:
		err = notSignable("its payee is %v", err)
	case payee == e.Account.Wallet:
		err = notSignable("it pays the wallet itself")
	case d.Value == 0:
		err = notSignable("its value is 0")
	case !isNonce(d.Nonce):
		err = notSignable("its nonce must be 0x and 64 hex digits")
	case debt.IsKept(d.Nonce):
		err = nonceTaken("it is kept for wakepurse's own payments")
	}
	if err != nil {
		return Request{}, err
	}
	r := Request{Key: debt.DraftPrefix + d.Nonce, Amount: d.Value.USDC(), Payee: payee, Source: d.Source, Task: "signed for an x402 client"}
	if err := r.Validate(); err != nil {
		return Request{}, notSignable("%v", err)
	}
	return r, e.checkCostly(r)
}

func isNonce(text string) bool {
	digits, hasPrefix := strings.CutPrefix(text, "0x")
	bytes, err := hex.DecodeString(digits)
	return hasPrefix && err == nil && len(bytes) == 32
}

func checkOnChain(ctx context.Context, rail chain.PurchaseRail, d Draft) error {
	terms, err := rail.Terms(ctx)
	switch {
	case err != nil:
		return err
	case d.Name != terms.Name || d.Version != terms.Version:
		return notSignable("the token's domain has the name %q and the version %q", terms.Name, terms.Version)
	case d.ValidAfter < 0 || d.ValidAfter > terms.Now.Unix():
		return notSignable("its validAfter must have passed")
	case !d.ValidBefore.After(terms.Now):
		return notSignable("it has expired: the time is %s", terms.Now.Format(time.RFC3339))
	case d.ValidBefore.After(terms.Now.Add(nonces.MaxLifetime)):
		return notSignable("it must expire within an hour: the time is %s", terms.Now.Format(time.RFC3339))
	}
	answers := rail.Trace(ctx, []chain.Purchase{{Authorization: d.Authorization}})
	switch {
	case len(answers) != 1:
		return fmt.Errorf("the rail gave %d answers about one purchase", len(answers))
	case answers[0].Err != nil:
		return answers[0].Err
	case answers[0].Outcome != chain.Absent:
		return nonceTaken("the token has used it")
	}
	return nil
}

func notSignable(format string, args ...any) error {
	return &RefusedError{guard.Verdict{Reason: NotSignable, Detail: "the authorization is not signed: " + fmt.Sprintf(format, args...)}}
}

func nonceTaken(why string) error {
	return &RefusedError{guard.Verdict{Reason: NonceTaken, Detail: "that nonce is not signed, since " + why + "; choose a new one at random"}}
}
