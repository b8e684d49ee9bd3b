package nonces

import (
	"context"
	"fmt"
	"slices"

	"github.com/wakepurse/wakepurse/chain"
)

// plain probes transfers that share one nonce of the wallet. Nothing but that
// nonce keeps a second one from paying too.
func (p *prober) plain(ctx context.Context, attempts []chain.Attempt) (chain.Evidence, error) {
	if attempts[0].Nonce == nil {
		return chain.Evidence{}, fmt.Errorf("transaction %s has no nonce in the journal", attempts[0].ID)
	}
	nonce := *attempts[0].Nonce
	if p.waiting != nil && nonce >= p.counts[p.waiting.Block] {
		return *p.waiting, nil
	}
	id, receipt, err := p.minedOf(ctx, attempts, anyReceipt)
	if err != nil {
		return chain.Evidence{}, err
	}
	if id != "" {
		return p.landed(ctx, id, receipt)
	}
	waiting, err := p.waitingAt(ctx, nonce)
	if err != nil {
		return chain.Evidence{}, err
	}
	if waiting != nil {
		return *waiting, nil
	}
	e, err := p.taken(ctx, nonce, attempts)
	if err != nil {
		e.Err = fmt.Errorf("nonce %d is used, and finding by what needs a node with that block's state: %w", nonce, err)
	}
	return e, nil
}

// taken looks at a nonce that is used while none of the attempts has a receipt.
// That alone proves nothing, because the node that had no receipt may lag behind
// the one that gave the count. The proof is the other transaction, in a
// finalized block: until then a reorg could put ours back.
func (p *prober) taken(ctx context.Context, nonce uint64, attempts []chain.Attempt) (chain.Evidence, error) {
	finalized, err := p.head(ctx, chain.Finalized)
	if err != nil {
		return chain.Evidence{}, err
	}
	count, err := p.count(ctx, finalized.Number)
	if err != nil {
		return chain.Evidence{}, err
	}
	final := count > nonce
	high := finalized
	if !final {
		high = p.heads[chain.Latest].Block
	}
	block, err := p.firstUse(ctx, nonce, high.Number)
	if err != nil {
		return chain.Evidence{}, err
	}
	other, err := p.node.Spender(ctx, block, nonce)
	if err != nil || other == "" || isAmong(other, attempts) {
		return chain.Evidence{}, err
	}
	detail := fmt.Sprintf("nonce %d went to transaction %s", nonce, other)
	if !final {
		return chain.Evidence{Outcome: chain.Included, Block: block, Detail: detail + ", and it is signed anew once that is finalized"}, nil
	}
	return chain.Evidence{Outcome: chain.Dead, Block: block, Detail: detail}, nil
}

func isAmong(tx string, attempts []chain.Attempt) bool {
	return slices.ContainsFunc(attempts, func(a chain.Attempt) bool { return a.ID == tx })
}

// firstUse is the first block, up to high, in which nonce is used. It steps
// back in doubling strides, so a recent use needs only recent state.
func (p *prober) firstUse(ctx context.Context, nonce, high uint64) (uint64, error) {
	var low uint64 // once bracketed, a block in which the nonce is free
	bracketed := false
	for stride := uint64(1); high-low > 1; stride *= 2 {
		at := low + (high-low)/2
		if !bracketed {
			at = high - min(stride, high-1)
		}
		count, err := p.node.Count(ctx, at)
		if err != nil {
			return 0, err
		}
		if count > nonce {
			high = at
		} else {
			low = at
			bracketed = true
		}
	}
	return high, nil
}
