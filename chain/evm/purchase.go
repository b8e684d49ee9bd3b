package evm

import (
	"context"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/nonces"
)

var _ chain.PurchaseRail = (*rail)(nil)

func (r *rail) Token() chain.Token {
	return chain.Token{ChainID: r.config.ChainID, Address: lower(r.token)}
}

func (r *rail) Expiry(ctx context.Context) (time.Time, error) {
	now, err := r.timeToSign(ctx)
	if err != nil {
		return time.Time{}, err
	}
	return now.Add(nonces.PurchaseLifetime), nil
}

func (r *rail) Terms(ctx context.Context) (chain.Terms, error) {
	now, err := r.timeToSign(ctx)
	if err != nil {
		return chain.Terms{}, err
	}
	domain, err := r.wholeDomain(ctx)
	return chain.Terms{Name: domain.Name, Version: domain.Version, Now: now}, err
}

// timeToSign is the later of two clocks, since a seller checks an expiry by its own
// and the token by the chain's. It fails if the rail could not sign now.
func (r *rail) timeToSign(ctx context.Context) (time.Time, error) {
	if r.signer == nil {
		return time.Time{}, errNoKey
	}
	if _, err := r.domainSeparator(ctx); err != nil {
		return time.Time{}, err
	}
	head, err := r.head(ctx, chain.Latest)
	if err != nil {
		return time.Time{}, err
	}
	blockAge := max(0, time.Since(head.Time)).Truncate(time.Second)
	if blockAge+nonces.PurchaseLifetime > nonces.MaxLifetime {
		return time.Time{}, fmt.Errorf("the node's latest block is %s old, so the node is behind or this machine's clock is wrong", blockAge)
	}
	return head.Time.Add(blockAge).UTC(), nil
}

func (r *rail) Authorize(ctx context.Context, payee string, amount decimal.Decimal, a chain.Authorization) ([]byte, error) {
	if r.signer == nil {
		return nil, errNoKey
	}
	t, err := transferOf(chain.Order{Payee: payee, Amount: amount})
	if err != nil {
		return nil, err
	}
	return r.signAuthorization(ctx, r.describe(t, a))
}

func (r *rail) Trace(ctx context.Context, purchases []chain.Purchase) []chain.Evidence {
	return nonces.Trace(ctx, r.node, r.config.Finality, purchases)
}
