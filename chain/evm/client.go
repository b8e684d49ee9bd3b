// Package evm reads and sends USDC on Base, or any EVM chain, over JSON-RPC.
//
// It checks the chain id before it believes anything, takes amounts only from
// the token's own Transfer logs, and never reads a failed call as a zero. It
// decodes no more of a block or receipt than it needs, so Base's deposit
// transactions and extra fee fields do not trip it. Errors name the node's host
// and no other part of its URL.
//
// This package links go-ethereum, whose library code is under the LGPL-3.0.
package evm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
)

// knownUSDC is Circle's token on Base and on Base Sepolia.
var knownUSDC = map[uint64]string{
	chain.Base: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
	84532:      "0x036CbD53842c5426634e7929541eC2318f3dCF7e",
}

const maxReplyBytes = 64 << 20 // a full block is a few MiB

// Config says which node and token to use. Only URL is required.
type Config struct {
	URL      string
	ChainID  uint64         // default Base
	Token    string         // default USDC on Base or Base Sepolia
	Finality chain.Finality // default latest
}

// Client is one node. It implements [chain.Reader], and is safe for concurrent use.
type Client struct {
	config Config
	token  common.Address
	rpc    *rpc.Client
	// The chain id matched, and the token answered as one.
	checked, tokenChecked atomic.Bool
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
	// Every call is safe to repeat: sending the same signed bytes is too.
	http := web.NewClient(web.Options{Timeout: 15 * time.Second, Retries: 3, Idempotent: true})
	client, err := rpc.DialOptions(context.Background(), c.URL, rpc.WithHTTPClient(web.Limit(http, maxReplyBytes)))
	if err != nil {
		return nil, errors.New(web.Scrub(web.Redact(err).Error(), c.URL))
	}
	return &Client{config: c, token: common.HexToAddress(token), rpc: client}, nil
}

// nodeError is the node's own refusal, as opposed to a failure to reach it.
type nodeError struct{ text string }

func (e nodeError) Error() string { return e.text }

// says reports whether err is a node's refusal with one of the phrases in it.
func says(err error, phrases ...string) bool {
	refusal, ok := errors.AsType[nodeError](err)
	for _, phrase := range phrases {
		if ok && strings.Contains(strings.ToLower(refusal.text), phrase) {
			return true
		}
	}
	return false
}

// call makes a request on the right chain. Its arguments are those of JSON-RPC.
func call[T any](ctx context.Context, c *Client, method string, args ...any) (result T, err error) {
	if !c.checked.Load() {
		id, err := request[*hexutil.Uint64](ctx, c, "eth_chainId")
		if err != nil {
			return result, err
		}
		if id == nil || uint64(*id) != c.config.ChainID {
			return result, fmt.Errorf("wrong chain: %s has chain id %d, not %d", web.Host(c.config.URL), *cmp.Or(id, new(hexutil.Uint64)), c.config.ChainID)
		}
		c.checked.Store(true)
	}
	return request[T](ctx, c, method, args...)
}

// must is call for a method whose null result is a failure, and not a zero.
func must[T any](ctx context.Context, c *Client, method string, args ...any) (T, error) {
	result, err := call[*T](ctx, c, method, args...)
	if err == nil && result == nil {
		err = fmt.Errorf("%s: %s gave no result", method, web.Host(c.config.URL))
	}
	if err != nil {
		return *new(T), err
	}
	return *result, nil
}

// request waits out throttling, which Base's nodes also report under HTTP 200.
func request[T any](ctx context.Context, c *Client, method string, args ...any) (result T, err error) {
	for pause := 200 * time.Millisecond; ; pause *= 2 {
		if err = c.rpc.CallContext(ctx, &result, method, args...); err == nil {
			return result, nil
		}
		if ctx.Err() != nil {
			return result, fmt.Errorf("%s: %w", method, ctx.Err())
		}
		text := method + ": " + safetext.Line(safetext.Clip(web.Scrub(web.Redact(err).Error(), c.config.URL), 300))
		coded, answered := errors.AsType[rpc.Error](err)
		if !answered {
			return result, errors.New(text)
		}
		err = nodeError{text}
		if coded.ErrorCode() != -32016 && coded.ErrorCode() != -32005 && !says(err, "rate limit", "indexing is in progress") {
			return result, err
		}
		if pause > 4*time.Second {
			return result, errors.New(text)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// header is the part of a block that is needed.
type header struct {
	Number  *hexutil.Uint64 `json:"number"`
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

func (c *Client) head(ctx context.Context, level chain.Finality) (uint64, error) {
	h, err := c.header(ctx, string(level))
	if err != nil {
		return 0, err
	}
	return uint64(*h.Number), nil
}
