package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/nonces"
)

// Rail sends from wallet. It is a [chain.PurchaseRail] too.
func (c *Chain) Rail(wallet string) chain.Rail { return rail{c, strings.ToLower(wallet)} }

type rail struct {
	c      *Chain
	wallet string
}

func (r rail) Sign(ctx context.Context, order chain.Order) (chain.Attempt, error) {
	t, err := r.draft(ctx, order)
	if err != nil {
		return chain.Attempt{}, err
	}
	defer r.c.lock()()
	head := r.c.headBlock(chain.Latest)
	t.Fee = r.c.minFee + 1
	_, used := r.c.used[authorizationID{r.wallet, order.TokenNonce}]
	switch {
	case order.Replaces != nil:
		old, err := decode(order.Replaces.Raw)
		if err != nil {
			return chain.Attempt{}, err
		}
		t.Fee = max(t.Fee, old.Fee+1)
	case used:
		return nonces.AlreadyUsed(order.TokenNonce, head), nil
	case r.c.blocked[t.From] || r.c.blocked[t.To]:
		return chain.Attempt{}, fmt.Errorf("%w: account is blacklisted", chain.ErrRejected)
	case r.c.balances[t.From] < t.Amount:
		return chain.Attempt{}, fmt.Errorf("%w: transfer amount exceeds balance", chain.ErrRejected)
	}
	attempt := chain.Attempt{Nonce: new(t.Nonce)}
	if order.TokenNonce != "" && !r.c.Plain {
		attempt.Authorization = nonces.Authorization(order.TokenNonce, head)
		t.TokenNonce = order.TokenNonce
		t.ValidBefore = attempt.Authorization.ValidBefore.Unix()
	}
	attempt.ID = t.id()
	attempt.Raw = t.encode()
	return attempt, nil
}

func (r rail) draft(ctx context.Context, order chain.Order) (transaction, error) {
	t, err := r.transfer(order.Payee, order.Amount)
	if err != nil {
		return t, err
	}
	t.Nonce, err = nonces.Pick(ctx, r, order)
	return t, err
}

func (r rail) transfer(payee string, amount decimal.Decimal) (transaction, error) {
	to, err := chain.ParseAddress(payee)
	if err != nil {
		return transaction{}, fmt.Errorf("%w: the payee is %w", chain.ErrRejected, err)
	}
	units, err := chain.ToUnits(amount)
	if err != nil {
		return transaction{}, fmt.Errorf("%w: %w", chain.ErrRejected, err)
	}
	return transaction{Sender: r.wallet, From: r.wallet, To: to, Amount: units}, nil
}

func (r rail) Broadcast(_ context.Context, a chain.Attempt) error {
	t, err := decode(a.Raw)
	if err != nil {
		return err
	}
	defer r.c.lock()()
	if t.Nonce < r.c.tip().nonces[t.Sender] || slices.Contains(r.c.waiting, t) {
		return nil // a probe will say which transaction has the nonce
	}
	if slices.ContainsFunc(r.c.waiting, func(w transaction) bool { return t.sharesNonce(w) && w.Fee >= t.Fee }) {
		return fmt.Errorf("%w: another transaction waits at its nonce", chain.ErrBusy)
	}
	r.c.waiting = slices.DeleteFunc(r.c.waiting, t.sharesNonce)
	r.c.submit(t)
	return nil
}

// Receipt lets an engine see whether the income behind a UBI share is still there.
func (r rail) Receipt(ctx context.Context, tx string) (chain.Receipt, error) {
	return r.c.Receipt(ctx, tx)
}

func (r rail) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	return nonces.Probe(ctx, r, cmp.Or(r.c.Finality, chain.Latest), payments)
}

// The rest implements nonces.Node.

func (r rail) Head(_ context.Context, level chain.Finality) (nonces.Block, error) {
	defer r.c.lock()()
	return r.c.headBlock(level), nil
}

func (c *Chain) headBlock(level chain.Finality) nonces.Block {
	number := c.head(level)
	return nonces.Block{Number: number, Time: c.blocks[number].time}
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
		if t.Sender == r.wallet && t.Nonce == nonce {
			return t.hash, nil
		}
	}
	return "", nil
}

func (r rail) Used(_ context.Context, block uint64, tokenNonce string) (bool, error) {
	defer r.c.lock()()
	u, used := r.c.used[authorizationID{r.wallet, tokenNonce}]
	return used && uint64(u.block) <= block, nil
}

func (r rail) UseOf(_ context.Context, _ uint64, tokenNonce string) (nonces.Use, error) {
	defer r.c.lock()()
	u := r.c.used[authorizationID{r.wallet, tokenNonce}]
	receipt, err := r.c.receipt(u.tx, chain.Latest)
	return nonces.Use{Tx: u.tx, Receipt: receipt, Amount: decimal.NewNullDecimal(u.amount.USDC())}, err
}

func (r rail) UseIn(ctx context.Context, tx, tokenNonce string) (nonces.Use, error) {
	use, err := r.UseOf(ctx, 0, tokenNonce)
	if err == nil && use.Tx != tx {
		return nonces.Use{}, fmt.Errorf("transaction %s does not use the nonce", tx)
	}
	return use, err
}
