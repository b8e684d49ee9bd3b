package nonces

import (
	"context"
	"errors"
	"time"

	"github.com/wakepurse/wakepurse/chain"
)

// PurchaseLifetime is how long a seller has to submit an authorization. One that
// it keeps is held in full for that long, and then until a block is finalized.
const PurchaseLifetime = 5 * time.Minute

// Trace implements chain.PurchaseRail's Trace, believing blocks of the given level.
func Trace(ctx context.Context, node Node, level chain.Finality, purchases []chain.Purchase) []chain.Evidence {
	return askAboutEach(ctx, purchases, newProber(node, level).purchase)
}

func (p *prober) purchase(ctx context.Context, purchase chain.Purchase) (chain.Evidence, error) {
	if purchase.PaidIn > 0 {
		finalized, err := p.head(ctx, chain.Finalized)
		if errors.Is(err, chain.ErrNoFinality) {
			return chain.Evidence{Outcome: chain.Confirmed, Detail: neverFinal(err)}, nil
		}
		if err != nil || finalized.Number < purchase.PaidIn {
			return chain.Evidence{}, err
		}
	}
	if purchase.Tx != "" {
		// A receipt that shows the use needs neither logs nor old state.
		use, err := p.node.UseIn(ctx, purchase.Tx, purchase.Nonce)
		switch {
		case err != nil:
		case purchase.JustPaid && p.level == chain.Latest && !use.Cancelled:
			return chain.Evidence{Outcome: chain.Confirmed, ID: use.Tx, Block: use.Receipt.Block, Amount: use.Amount}, nil
		default:
			return p.usedByAnother(ctx, use)
		}
	}
	// It is like an authorization of ours whose transaction is no longer sent.
	return p.authorization(ctx, []chain.Attempt{{Authorization: &purchase.Authorization, Dead: true}})
}
