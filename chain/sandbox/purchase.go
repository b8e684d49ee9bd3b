package sandbox

import (
	"cmp"
	"context"
	"crypto/sha512"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/nonces"
)

// token is made up.
var token = chain.Token{ChainID: ChainID, Address: "0x5a4d0000000000000000000000000000000000c0"}

var _ chain.PurchaseRail = rail{}

func (r rail) Token() chain.Token { return token }

func (r rail) Expiry(ctx context.Context) (time.Time, error) {
	terms, err := r.Terms(ctx)
	if err != nil {
		return time.Time{}, err
	}
	return terms.Now.Add(nonces.PurchaseLifetime), nil
}

func (r rail) Terms(context.Context) (chain.Terms, error) {
	if r.c.Plain {
		return chain.Terms{}, fmt.Errorf("%w: the token has no EIP-3009", chain.ErrRejected)
	}
	return chain.Terms{Name: "USD Coin", Version: "2", Now: r.c.now().UTC()}, nil
}

func (r rail) Authorize(_ context.Context, payee string, amount decimal.Decimal, a chain.Authorization) ([]byte, error) {
	t, err := r.transfer(payee, amount)
	if err != nil {
		return nil, err
	}
	t.TokenNonce = a.Nonce
	t.ValidBefore = a.ValidBefore.Unix()
	return t.signature(), nil
}

// signature stands in for one: it takes no key, and changes with every field of
// the authorization.
func (t transaction) signature() []byte {
	const v = 27
	digest := sha512.Sum512(fmt.Appendln(nil, t.From, t.To, t.Amount, t.TokenNonce, t.ValidBefore))
	return append(digest[:], v)
}

func (r rail) Trace(ctx context.Context, purchases []chain.Purchase) []chain.Evidence {
	return nonces.Trace(ctx, r, cmp.Or(r.c.Finality, chain.Latest), purchases)
}
