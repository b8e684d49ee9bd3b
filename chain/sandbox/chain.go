// Package sandbox is a chain, and a set of books, in memory. It is what
// `wakepurse wake --sandbox` runs on, and the double for an embedder's tests:
// it passes the same contract tests as the EVM adapter, and fails on cue.
//
// Nothing here is real money, and nothing is signed with a key.
package sandbox

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
)

// ChainID is the id under which a sandbox's holds are kept. No real chain has it.
const ChainID = 0

// Chain is an EVM-like chain with one token. It implements [chain.Reader] and
// [chain.History]. Set its fields before its first use; the zero Chain mines each transaction at
// once, and is final at once.
type Chain struct {
	// Manual leaves transactions waiting until Mine.
	Manual bool
	// Depth is how many blocks are not yet final, and so open to Reorg.
	Depth int
	// Finality is what Receipt and the rails believe. The default is latest.
	Finality chain.Finality
	// Plain makes the token one without EIP-3009, so that rails send plain transfers.
	Plain bool
	// Now dates the blocks. By default time stands still, and no authorization expires.
	Now func() time.Time

	mu       sync.Mutex
	blocks   []block
	balances map[string]chain.Units // after the last block
	minedIn  map[string]int         // the block of each transaction
	used     map[authorizationID]use
	final    int // the highest block that was ever final
	waiting  []transaction
	blocked  map[string]bool
	minFee   uint64
	serial   int
}

type block struct {
	hash   string
	time   time.Time
	txs    []mined
	nonces map[string]uint64      // after it
	undo   map[string]chain.Units // the balances that it changed, as they were
}

type mined struct {
	transaction
	hash      string
	transfers []chain.Transfer // none if it reverted
}

func (c *Chain) now() time.Time {
	if c.Now == nil {
		return time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return c.Now().Truncate(time.Second)
}

// lock takes the mutex, and makes block 0 on first use.
func (c *Chain) lock() (unlock func()) {
	c.mu.Lock()
	if c.blocks == nil {
		c.blocks = []block{{time: c.now(), nonces: map[string]uint64{}}}
		c.used = map[authorizationID]use{}
		c.balances, c.minedIn, c.blocked = map[string]chain.Units{}, map[string]int{}, map[string]bool{}
	}
	return c.mu.Unlock
}

func (c *Chain) tip() block { return c.blocks[len(c.blocks)-1] }

func (c *Chain) pendingCount(wallet string) uint64 {
	nonce := c.tip().nonces[wallet]
	for slices.ContainsFunc(c.waiting, func(t transaction) bool { return t.Sender == wallet && t.Nonce == nonce }) {
		nonce++
	}
	return nonce
}

// Pay has from pay to, with funds from outside, and returns the transaction's
// hash. It uses from's next nonce, as another program with that key would.
func (c *Chain) Pay(from, to string, amount chain.Units) string {
	defer c.lock()()
	from, to = strings.ToLower(from), strings.ToLower(to)
	c.serial++
	t := transaction{Sender: from, From: from, To: to, Amount: amount, Nonce: c.pendingCount(from), Fee: 1<<32 + uint64(c.serial), Outside: true}
	c.submit(t)
	return t.id()
}

func (c *Chain) submit(t transaction) {
	c.waiting = append(c.waiting, t)
	if !c.Manual {
		c.mine()
	}
}

// Mine makes a block of every waiting transaction that can run.
func (c *Chain) Mine() {
	defer c.lock()()
	c.mine()
}

func (c *Chain) mine() {
	c.serial++
	b := block{hash: fmt.Sprintf("0x%064x", c.serial), time: c.now(), nonces: maps.Clone(c.tip().nonces), undo: map[string]chain.Units{}}
	for {
		i := slices.IndexFunc(c.waiting, func(t transaction) bool { return t.Nonce == b.nonces[t.Sender] && t.Fee >= c.minFee })
		if i < 0 {
			break
		}
		t := c.waiting[i]
		b.nonces[t.Sender]++
		b.txs = append(b.txs, c.run(t, b))
		c.minedIn[t.id()] = len(c.blocks)
		c.waiting = slices.DeleteFunc(c.waiting, t.sharesNonce)
	}
	c.blocks = append(c.blocks, b)
	c.final = max(c.final, len(c.blocks)-1-c.Depth)
}

// Drop makes the nodes forget every waiting transaction.
func (c *Chain) Drop() {
	defer c.lock()()
	c.waiting = nil
}

// Reorg replaces the blocks that are not final with empty ones. Their
// transactions are waiting again.
func (c *Chain) Reorg() { c.ReorgLast(math.MaxInt) }

// ReorgLast is Reorg for at most so many of the newest blocks.
func (c *Chain) ReorgLast(blocks int) {
	defer c.lock()()
	kept := max(c.final+1, len(c.blocks)-max(blocks, 0))
	undone, waiting := slices.Clone(c.blocks[kept:]), c.waiting
	c.blocks, c.waiting = c.blocks[:kept], nil
	maps.DeleteFunc(c.used, func(_ authorizationID, u use) bool { return u.block >= kept })
	for _, b := range slices.Backward(undone) {
		maps.Copy(c.balances, b.undo)
	}
	for _, b := range undone {
		c.mine()
		for _, t := range b.txs {
			delete(c.minedIn, t.hash)
			waiting = append(waiting, t.transaction)
		}
	}
	c.waiting = waiting
}

// Blacklist makes transfers to and from wallet revert, or stops that.
func (c *Chain) Blacklist(wallet string, blocked bool) {
	defer c.lock()()
	c.blocked[strings.ToLower(wallet)] = blocked
}

// SetFee is the least fee that a block takes from now on.
func (c *Chain) SetFee(fee uint64) {
	defer c.lock()()
	c.minFee = fee
}

func (c *Chain) head(level chain.Finality) uint64 {
	if level == chain.Latest || level == "" {
		return uint64(len(c.blocks) - 1)
	}
	return uint64(c.final)
}

func (c *Chain) receipt(tx string, level chain.Finality) (chain.Receipt, error) {
	tx = strings.ToLower(tx)
	number, found := c.minedIn[tx]
	if !found || uint64(number) > c.head(level) {
		return chain.Receipt{}, chain.ErrPending
	}
	b := c.blocks[number]
	t := b.txs[slices.IndexFunc(b.txs, func(t mined) bool { return t.hash == tx })]
	return chain.Receipt{
		Success: t.transfers != nil, Block: uint64(number), BlockHash: b.hash, Fee: decimal.NewFromUint64(t.Fee),
		Transfers: slices.Clone(t.transfers), Sender: t.Sender,
	}, nil
}

// Receipt implements [chain.Reader].
func (c *Chain) Receipt(_ context.Context, tx string) (chain.Receipt, error) {
	defer c.lock()()
	return c.receipt(tx, c.Finality)
}

// Balance implements [chain.Reader].
func (c *Chain) Balance(_ context.Context, wallet string, notBefore uint64) (chain.Units, error) {
	defer c.lock()()
	if head := c.head(chain.Latest); head < notBefore {
		return 0, fmt.Errorf("the chain is at block %d, before block %d", head, notBefore)
	}
	return c.balances[strings.ToLower(wallet)], nil
}
