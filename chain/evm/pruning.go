package evm

import (
	"context"
	"errors"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/wakepurse/wakepurse/chain"
)

// ReceiptsSince is the time of the oldest block whose receipts the node keeps. A
// missing receipt from before then does not show a reorg. It is zero if the node
// keeps them all.
func (c *Client) ReceiptsSince(ctx context.Context) (time.Time, error) {
	latest, err := c.head(ctx, chain.Latest)
	if err != nil {
		return time.Time{}, err
	}
	// The search keeps pruned below kept. Block 0 has no receipts to lose.
	pruned, kept := uint64(0), latest.Number+1
	since := latest.Time
	for kept-pruned > 1 {
		middle := pruned + (kept-pruned)/2
		at, has, err := c.hasReceipts(ctx, middle)
		if err != nil {
			return time.Time{}, err
		}
		if has {
			kept = middle
			since = at
		} else {
			pruned = middle
		}
	}
	if pruned == 0 {
		return time.Time{}, nil
	}
	return since, nil
}

// hasReceipts asks for that of the block's first transaction. On Base every block has one.
func (c *Client) hasReceipts(ctx context.Context, number uint64) (blockTime time.Time, has bool, err error) {
	block, err := call[*struct {
		Time         hexutil.Uint64 `json:"timestamp"`
		Transactions []common.Hash  `json:"transactions"`
	}](ctx, c, "eth_getBlockByNumber", hexutil.Uint64(number), false)
	if err == nil && block != nil && len(block.Transactions) > 0 {
		_, err = c.rawReceipt(ctx, block.Transactions[0].Hex())
	}
	if errors.Is(err, chain.ErrPending) || says(err, "pruned") {
		return blockTime, false, nil
	}
	if err != nil || block == nil {
		return blockTime, false, err
	}
	return time.Unix(int64(block.Time), 0), true, nil
}
