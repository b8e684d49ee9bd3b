package evm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/web"
)

var _ chain.History = (*Client)(nil)

func (h header) place() chain.Block {
	return chain.Block{Number: uint64(*h.Number), Hash: h.Hash.Hex(), Time: time.Unix(int64(h.Time), 0).UTC()}
}

// Head implements [chain.History].
func (c *Client) Head(ctx context.Context, level chain.Finality) (chain.Block, error) {
	h, err := c.header(ctx, string(level))
	_, refused := errors.AsType[nodeError](err)
	if level != chain.Latest && (refused || errors.Is(err, errNoResult)) {
		err = fmt.Errorf("%w: %s gives no %s block (%w)", chain.ErrNoFinality, web.Host(c.config.URL), level, err)
	}
	if err != nil {
		return chain.Block{}, err
	}
	return h.place(), nil
}

// BlockAt implements [chain.History].
func (c *Client) BlockAt(ctx context.Context, number uint64) (chain.Block, error) {
	h, err := c.header(ctx, hexutil.EncodeUint64(number))
	if err != nil {
		return chain.Block{}, err
	}
	return h.place(), nil
}

// BalanceAt implements [chain.History]. Nodes word a lack of old state in many ways,
// so any refusal is taken for one.
func (c *Client) BalanceAt(ctx context.Context, wallet string, block uint64) (chain.Units, error) {
	balance, err := c.balanceIn(ctx, wallet, hexutil.EncodeUint64(block))
	if _, refused := errors.AsType[nodeError](err); refused {
		err = fmt.Errorf("%w: %w", chain.ErrNoState, err)
	}
	return balance, err
}

// Mined implements [chain.History].
func (c *Client) Mined(ctx context.Context, tx string) (chain.Receipt, error) {
	raw, err := c.rawReceipt(ctx, tx)
	if err != nil {
		return chain.Receipt{}, err
	}
	return c.decode(raw)
}

// Transfers implements [chain.History].
func (c *Client) Transfers(ctx context.Context, wallet string, direction chain.Direction, first, last uint64) ([]chain.Logged, error) {
	const method = "eth_getLogs"
	party := []common.Hash{common.BytesToHash(common.HexToAddress(wallet).Bytes())}
	filter := logFilter{From: hexutil.Uint64(first), To: hexutil.Uint64(last), Address: c.token, Topics: [][]common.Hash{{transferTopic}, party}}
	if direction == chain.In {
		filter.Topics = [][]common.Hash{{transferTopic}, nil, party}
	}
	if err := c.checkChain(ctx); err != nil {
		return nil, err
	}
	var logs []rawLog
	if err := c.logsRPC.CallContext(ctx, &logs, method, filter); err != nil {
		return nil, c.explain(method, err)
	}
	var all []chain.Logged
	for _, log := range logs {
		inRange := uint64(log.Block) >= first && uint64(log.Block) <= last
		if !log.isTransferOf(c.token) || log.Topics[len(filter.Topics)-1] != party[0] || !inRange {
			return nil, fmt.Errorf("%s: the node gave a log that was not asked for", method)
		}
		t, err := log.transfer()
		if err != nil {
			return nil, err
		}
		logged := chain.Logged{Transfer: t, Tx: log.Tx.Hex(), Block: uint64(log.Block)}
		if log.Time > 0 {
			logged.Time = time.Unix(int64(log.Time), 0)
		}
		all = append(all, logged)
	}
	return all, nil
}
