package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/nonces"
)

// Rail sends from wallet.
func (c *Chain) Rail(wallet string) chain.Rail { return rail{c, strings.ToLower(wallet)} }

type rail struct {
	c      *Chain
	wallet string
}

func decode(raw []byte) (t transaction, err error) {
	_, err = fmt.Sscanln(string(raw), &t.From, &t.To, &t.Amount, &t.Nonce, &t.Fee, &t.Outside)
	return t, err
}

func (r rail) Sign(ctx context.Context, order chain.Order) (chain.Attempt, error) {
	t := transaction{From: r.wallet}
	var err error
	if t.To, err = chain.ParseAddress(order.Payee); err != nil {
		return chain.Attempt{}, fmt.Errorf("%w: the payee is %w", chain.ErrRejected, err)
	}
	if t.Amount, err = chain.ToUnits(order.Amount); err != nil {
		return chain.Attempt{}, fmt.Errorf("%w: %w", chain.ErrRejected, err)
	}
	if t.Nonce, err = nonces.Pick(ctx, r, order); err != nil {
		return chain.Attempt{}, err
	}
	defer r.c.lock()()
	switch t.Fee = r.c.minFee + 1; {
	case order.Replaces != nil:
		old, err := decode(order.Replaces.Raw)
		if err != nil {
			return chain.Attempt{}, err
		}
		t.Fee = max(t.Fee, old.Fee+1)
	case r.c.blocked[t.From] || r.c.blocked[t.To]:
		return chain.Attempt{}, fmt.Errorf("%w: account is blacklisted", chain.ErrRejected)
	case r.c.balances[t.From] < t.Amount:
		return chain.Attempt{}, fmt.Errorf("%w: transfer amount exceeds balance", chain.ErrRejected)
	}
	return chain.Attempt{ID: t.id(), Raw: t.encode(), Nonce: new(t.Nonce)}, nil
}

func (r rail) Broadcast(_ context.Context, a chain.Attempt) error {
	t, err := decode(a.Raw)
	if err != nil {
		return err
	}
	defer r.c.lock()()
	rival := func(w transaction) bool { return w.From == t.From && w.Nonce == t.Nonce }
	if t.Nonce < r.c.tip().nonces[t.From] || slices.ContainsFunc(r.c.waiting, func(w transaction) bool { return rival(w) && w.Fee >= t.Fee }) {
		return nil // a probe will say which transaction has the nonce
	}
	r.c.waiting = slices.DeleteFunc(r.c.waiting, rival)
	r.c.submit(t)
	return nil
}

func (r rail) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	return nonces.Probe(ctx, r, cmp.Or(r.c.Finality, chain.Latest), payments)
}

// The rest implements nonces.Node.

func (r rail) Head(_ context.Context, level chain.Finality) (uint64, error) {
	defer r.c.lock()()
	return r.c.head(level), nil
}

func (r rail) Count(_ context.Context, block uint64) (uint64, error) {
	defer r.c.lock()()
	return r.c.blocks[block].nonces[r.wallet], nil
}

func (r rail) PendingCount(context.Context) (uint64, error) {
	defer r.c.lock()()
	return r.c.pendingCount(r.wallet), nil
}

func (r rail) Mined(_ context.Context, tx string) (chain.Receipt, error) {
	defer r.c.lock()()
	return r.c.receipt(tx, chain.Latest)
}

func (r rail) Canonical(_ context.Context, receipt chain.Receipt) (bool, error) {
	defer r.c.lock()()
	return r.c.blocks[receipt.Block].hash == receipt.BlockHash, nil
}

func (r rail) Spender(_ context.Context, block, nonce uint64) (string, error) {
	defer r.c.lock()()
	for _, t := range r.c.blocks[block].txs {
		if t.From == r.wallet && t.Nonce == nonce {
			return t.hash, nil
		}
	}
	return "", nil
}
