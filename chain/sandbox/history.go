package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/chain"
)

var _ chain.History = (*Chain)(nil)

// Head implements [chain.History].
func (c *Chain) Head(_ context.Context, level chain.Finality) (chain.Block, error) {
	defer c.lock()()
	return c.blockAt(c.head(level))
}

// BlockAt implements [chain.History].
func (c *Chain) BlockAt(_ context.Context, number uint64) (chain.Block, error) {
	defer c.lock()()
	return c.blockAt(number)
}

func (c *Chain) blockAt(number uint64) (chain.Block, error) {
	if head := c.head(chain.Latest); head < number {
		return chain.Block{}, fmt.Errorf("the chain is at block %d, before block %d", head, number)
	}
	b := c.blocks[number]
	return chain.Block{Number: number, Hash: b.hash, Time: b.time.UTC()}, nil
}

// BalanceAt implements [chain.History].
func (c *Chain) BalanceAt(_ context.Context, wallet string, number uint64) (chain.Units, error) {
	defer c.lock()()
	if _, err := c.blockAt(number); err != nil {
		return 0, err
	}
	wallet = strings.ToLower(wallet)
	balance := c.balances[wallet]
	for _, later := range slices.Backward(c.blocks[number+1:]) {
		if before, changed := later.undo[wallet]; changed {
			balance = before
		}
	}
	return balance, nil
}

// Mined implements [chain.History].
func (c *Chain) Mined(_ context.Context, tx string) (chain.Receipt, error) {
	defer c.lock()()
	return c.receipt(tx, chain.Latest)
}

// Transfers implements [chain.History].
func (c *Chain) Transfers(_ context.Context, wallet string, direction chain.Direction, first, last uint64) (logs []chain.Logged, _ error) {
	defer c.lock()()
	if _, err := c.blockAt(last); err != nil {
		return nil, err
	}
	wallet = strings.ToLower(wallet)
	for number := first; number <= last; number++ {
		b := c.blocks[number]
		for _, tx := range b.txs {
			for _, t := range tx.transfers {
				t.Nonce = ""
				if direction == chain.In && t.To == wallet || direction == chain.Out && t.From == wallet {
					logs = append(logs, chain.Logged{Transfer: t, Tx: tx.hash, Block: number, Time: b.time})
				}
			}
		}
	}
	return logs, nil
}
