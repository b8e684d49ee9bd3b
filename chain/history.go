package chain

import (
	"context"
	"errors"
	"time"
)

// Errors of a [History] that are the node's own answer, and no failure to reach it.
var (
	ErrNoState    = errors.New("the node does not keep that block's state")
	ErrNoFinality = errors.New("the node does not know what is final")
)

// History is a [Reader] that also shows a wallet's past, which reconciling needs.
type History interface {
	// Head is the newest block of a level, or ErrNoFinality.
	Head(ctx context.Context, level Finality) (Block, error)
	// BlockAt is the block that has that number now.
	BlockAt(ctx context.Context, number uint64) (Block, error)
	// BalanceAt is a wallet's USDC after a block, or ErrNoState.
	BalanceAt(ctx context.Context, wallet string, block uint64) (Units, error)
	// Mined is the receipt in a block of any level, or ErrPending.
	Mined(ctx context.Context, tx string) (Receipt, error)
	// Transfers lists a wallet's transfers in the blocks from first to last, in the
	// chain's order. Nodes refuse ranges that they find too wide, each in its own
	// way, and some answer with nothing for blocks that they have pruned.
	Transfers(ctx context.Context, wallet string, direction Direction, first, last uint64) ([]Logged, error)
}

// Block is a place in the chain.
type Block struct {
	Number uint64    `json:"number"`
	Hash   string    `json:"hash"`
	Time   time.Time `json:"time"`
}

// Direction is which way money moved, as a wallet sees it.
type Direction string

// The directions.
const (
	In  Direction = "in"
	Out Direction = "out"
)

// Logged is a Transfer as the token's log shows it, and so without its Nonce.
type Logged struct {
	Transfer
	Tx    string
	Block uint64
	Time  time.Time // zero if the node does not say
}
