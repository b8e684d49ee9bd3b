// Package nonces is the reasoning that every chain with account nonces shares:
// which nonce to take, and what became of a transaction. The EVM adapter and
// the sandbox both use it, so the crash simulation tests the real logic.
package nonces

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wakepurse/wakepurse/chain"
)

// Node is one wallet's view of a chain. Each call may reach a different node
// of a pool, and any of them may lag.
type Node interface {
	Head(ctx context.Context, level chain.Finality) (uint64, error)
	// Count is how many nonces the wallet had used as of a block.
	Count(ctx context.Context, block uint64) (uint64, error)
	// PendingCount also counts waiting transactions, up to the first gap.
	PendingCount(ctx context.Context) (uint64, error)
	// Mined is the receipt in any block, or chain.ErrPending.
	Mined(ctx context.Context, tx string) (chain.Receipt, error)
	// Canonical reports whether the receipt's block is in the chain.
	Canonical(ctx context.Context, r chain.Receipt) (bool, error)
	// Spender is the transaction in a block that used the wallet's nonce, or "".
	Spender(ctx context.Context, block, nonce uint64) (string, error)
}

// Pick is the nonce for an order: the lowest that neither the chain nor the
// journal knows to be in use.
func Pick(ctx context.Context, node Node, order chain.Order) (uint64, error) {
	if order.Replaces != nil {
		return *order.Replaces.Nonce, nil
	}
	nonce, err := node.PendingCount(ctx)
	nonce = max(nonce, order.MinNonce)
	for i, _ := slices.BinarySearch(order.Taken, nonce); i < len(order.Taken) && order.Taken[i] == nonce; i++ {
		nonce++
	}
	return nonce, err
}

// Probe implements chain.Rail's Probe, believing blocks of the given level.
func Probe(ctx context.Context, node Node, level chain.Finality, payments [][]chain.Attempt) []chain.Evidence {
	p := prober{node: node, level: level, heads: map[chain.Finality]head{}}
	all := make([]chain.Evidence, len(payments))
	for i, attempts := range payments {
		// Nothing lands ahead of a lower nonce, and a node that fails once is
		// not asked 200 times.
		if i > 0 && (all[i-1].Outcome == chain.Absent || p.failed) {
			all[i] = all[i-1]
			continue
		}
		evidence, err := p.probe(ctx, attempts)
		if all[i] = evidence; err != nil {
			all[i], p.failed = chain.Evidence{Err: err}, true
		}
	}
	return all
}

type head struct {
	block uint64
	err   error
}

type prober struct {
	node   Node
	level  chain.Finality
	heads  map[chain.Finality]head
	failed bool
}

func (p *prober) head(ctx context.Context, level chain.Finality) (uint64, error) {
	h, known := p.heads[level]
	if !known {
		h.block, h.err = p.node.Head(ctx, level)
		p.heads[level] = h
	}
	return h.block, h.err
}

// reached reports whether the receipt is in the chain at the given level.
func (p *prober) reached(ctx context.Context, r chain.Receipt, level chain.Finality) (bool, error) {
	if level == chain.Latest {
		return true, nil
	}
	if head, err := p.head(ctx, level); err != nil || r.Block > head {
		return false, err
	}
	return p.node.Canonical(ctx, r)
}

func (p *prober) probe(ctx context.Context, attempts []chain.Attempt) (chain.Evidence, error) {
	for _, a := range slices.Backward(attempts) {
		r, err := p.node.Mined(ctx, a.ID)
		if errors.Is(err, chain.ErrPending) {
			continue
		}
		if err != nil {
			return chain.Evidence{}, err
		}
		return p.landed(ctx, a.ID, r)
	}
	if attempts[0].Nonce == nil {
		return chain.Evidence{}, fmt.Errorf("transaction %s has no nonce in the journal", attempts[0].ID)
	}
	nonce := *attempts[0].Nonce
	latest, err := p.head(ctx, chain.Latest)
	if err != nil {
		return chain.Evidence{}, err
	}
	count, err := p.node.Count(ctx, latest)
	if err != nil {
		return chain.Evidence{}, err
	}
	if count > nonce {
		return p.taken(ctx, nonce, attempts), nil
	}
	absent := chain.Evidence{Outcome: chain.Absent, Block: latest, Replaceable: true}
	if count < nonce {
		pending, err := p.node.PendingCount(ctx)
		absent.Gap = err == nil && pending < nonce
	}
	return absent, nil
}

func (p *prober) landed(ctx context.Context, id string, r chain.Receipt) (chain.Evidence, error) {
	e := chain.Evidence{Outcome: chain.Included, ID: id, Block: r.Block, Fee: r.Fee}
	if ok, err := p.reached(ctx, r, p.level); !ok {
		return e, err
	}
	e.Outcome = chain.Confirmed
	if !r.Success {
		e.Outcome, e.Detail = chain.Reverted, "the transaction reverted"
	}
	if e.Final = p.level == chain.Finalized; !e.Final {
		e.Final, _ = p.reached(ctx, r, chain.Finalized) // with no answer it is just watched for longer
	}
	return e, nil
}

// taken looks at a nonce that is used while none of our attempts has a
// receipt. That alone proves nothing, because the node that had no receipt may
// lag behind the one that gave the count. The proof is the other transaction.
func (p *prober) taken(ctx context.Context, nonce uint64, attempts []chain.Attempt) chain.Evidence {
	unknown := func(err error) chain.Evidence {
		return chain.Evidence{Err: fmt.Errorf("nonce %d is used, and finding by what needs a node with that block's state: %w", nonce, err)}
	}
	high, err := p.head(ctx, p.level)
	if err != nil {
		return unknown(err)
	}
	if count, err := p.node.Count(ctx, high); err != nil {
		return unknown(err)
	} else if count <= nonce {
		return chain.Evidence{} // used in a block that is not believed yet
	}
	block, err := p.firstUse(ctx, nonce, high)
	if err != nil {
		return unknown(err)
	}
	other, err := p.node.Spender(ctx, block, nonce)
	if err != nil {
		return unknown(err)
	}
	if other == "" || slices.ContainsFunc(attempts, func(a chain.Attempt) bool { return a.ID == other }) {
		return chain.Evidence{}
	}
	return chain.Evidence{Outcome: chain.Dead, Block: block, Detail: fmt.Sprintf("nonce %d went to transaction %s", nonce, other)}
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
			low, bracketed = at, true
		}
	}
	return high, nil
}
