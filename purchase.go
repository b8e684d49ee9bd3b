package wakepurse

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
)

// Transport pays x402 sellers from the Purse, under every policy. Give it to any
// HTTP client; package x402 says how it behaves. A request that takes no payment
// passes through, whatever state the books are in.
//
// A purchase leaves the cap's window only once a wake has seen its block finalized,
// or a later purchase has run into a limit. So wake the Purse regularly.
func (p *Purse) Transport(options x402.Options) http.RoundTripper {
	return x402.NewTransport(buyer{p}, options)
}

// buyer is the Purse as an x402.Payer.
type buyer struct{ *Purse }

func (b buyer) Wallet() (x402.Wallet, error) {
	e, err := b.sender()
	if err != nil {
		return x402.Wallet{}, err
	}
	rail, buys := e.Rail.(chain.PurchaseRail)
	if !buys {
		return x402.Wallet{}, fmt.Errorf("%w to a chain.PurchaseRail, such as evm's", missingPart("Rail"))
	}
	return x402.Wallet{Address: e.Account.Wallet, Token: rail.Token(), MaxSingle: e.Policy.MaxSingle}, nil
}

func (b buyer) Authorize(ctx context.Context, request spend.Request) (spend.Hold, error) {
	return b.purchase(ctx, request.Key, func(e *spend.Engine) (spend.Hold, error) { return e.Authorize(ctx, request) })
}

// purchase runs reserveAndSign on books that are up to date, and logs what came of it.
func (p *Purse) purchase(ctx context.Context, key string, reserveAndSign func(*spend.Engine) (spend.Hold, error)) (spend.Hold, error) {
	e, err := p.sender()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return spend.Hold{}, err
	}
	if err := p.prepareToReserve(ctx, e); err != nil {
		return spend.Hold{}, err
	}
	hold, err := reserveAndSign(e)
	if hold.Key == "" {
		p.explainRefusal(ctx, err)
		p.parts.Logger.InfoContext(ctx, "refused", "key", key, "reason", verdictOf(err).Reason)
	} else {
		p.logHold(ctx, hold)
	}
	return hold, err
}

func (b buyer) CheckPurchase(ctx context.Context, key string, said spend.SellerSaid) (spend.Hold, error) {
	e, err := b.sender()
	if err != nil {
		return spend.Hold{}, err
	}
	hold, err := e.CheckPurchase(ctx, key, said)
	if hold.Key != "" {
		b.logHold(ctx, hold)
	}
	if hold.Key != "" && err != nil {
		b.warn(ctx, fmt.Sprintf("purchase %s is left for the next wake: %v", key, err))
	}
	return hold, err
}
