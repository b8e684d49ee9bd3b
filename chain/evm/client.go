package evm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/nonces"
	"github.com/wakepurse/wakepurse/internal/web"
)

// knownUSDC is Circle's token on Base and on Base Sepolia.
var knownUSDC = map[uint64]string{
	chain.Base: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
	84532:      "0x036CbD53842c5426634e7929541eC2318f3dCF7e",
}

const (
	maxReplyBytes = 64 << 20 // a full block is a few MiB
	maxLogsBytes  = 8 << 20  // about 12,000 logs; a range with more is asked for in parts
)

// Config says which node and token to use. Only URL is required.
type Config struct {
	URL      string
	ChainID  uint64         // default Base
	Token    string         // default USDC on Base or Base Sepolia
	Finality chain.Finality // default latest
}

// Client is one node. It implements [chain.Reader] and [chain.History], and is safe for concurrent use.
type Client struct {
	config Config
	token  common.Address
	rpc    *rpc.Client
	// logsRPC is for ranges of a wallet's logs. It tries once, since some nodes refuse
	// a range as if they were throttling.
	logsRPC *rpc.Client
	// The chain id matched, and the token answered as one.
	checked, tokenChecked atomic.Bool
	// The token's EIP-712 domain and its hash, once it has given them.
	domain    atomic.Pointer[Domain]
	separator atomic.Pointer[common.Hash]
	outage    atomic.Pointer[outage]
	// overdue is how far the node's answers have fallen behind fairPace.
	overdue   atomic.Int64
	noOldLogs atomic.Bool
}

// New checks the config, and calls nothing yet.
func New(c Config) (*Client, error) {
	c.ChainID, c.Finality = cmp.Or(c.ChainID, chain.Base), cmp.Or(c.Finality, chain.Latest)
	if c.Finality != chain.Latest && c.Finality != chain.Safe && c.Finality != chain.Finalized {
		return nil, fmt.Errorf("finality %q is none of latest, safe and finalized", c.Finality)
	}
	token, err := chain.ParseAddress(cmp.Or(c.Token, knownUSDC[c.ChainID]))
	if err != nil {
		return nil, fmt.Errorf("the USDC address for chain %d is %w", c.ChainID, err)
	}
	if err := web.CheckURL(c.URL); err != nil {
		return nil, fmt.Errorf("the RPC URL is %w", err)
	}
	client := &Client{config: c, token: common.HexToAddress(token)}
	// Every call is safe to repeat: sending the same signed bytes is too.
	client.rpc, err = dial(c.URL, web.Options{Timeout: callLimit, Retries: 3, Idempotent: true}, maxReplyBytes)
	if err == nil {
		client.logsRPC, err = dial(c.URL, web.Options{Timeout: callLimit}, maxLogsBytes)
	}
	if err != nil {
		return nil, errors.New(web.Scrub(web.Redact(err).Error(), c.URL))
	}
	return client, nil
}

func dial(url string, options web.Options, limit int64) (*rpc.Client, error) {
	return rpc.DialOptions(context.Background(), url, rpc.WithHTTPClient(web.Limit(web.NewClient(options), limit)))
}

// header is the part of a block that is needed.
type header struct {
	Number  *hexutil.Uint64 `json:"number"`
	Time    hexutil.Uint64  `json:"timestamp"`
	Hash    common.Hash     `json:"hash"`
	BaseFee *hexutil.Big    `json:"baseFeePerGas"`
}

func (c *Client) header(ctx context.Context, block string) (header, error) {
	h, err := must[header](ctx, c, "eth_getBlockByNumber", block, false)
	if err == nil && h.Number == nil {
		err = fmt.Errorf("block %s has no number", block)
	}
	return h, err
}

func (h header) block() nonces.Block {
	return nonces.Block{Number: uint64(*h.Number), Time: time.Unix(int64(h.Time), 0)}
}

func (c *Client) head(ctx context.Context, level chain.Finality) (nonces.Block, error) {
	head, err := c.Head(ctx, level)
	return nonces.Block{Number: head.Number, Time: head.Time}, err
}

// Finalized is the number of the newest block that no reorg can undo. Without a
// node that knows it, no transfer ever leaves the window of a cap.
func (c *Client) Finalized(ctx context.Context) (uint64, error) {
	head, err := c.head(ctx, chain.Finalized)
	return head.Number, err
}
