// Package nonces is the reasoning that every chain with account nonces shares:
// which nonce to take, and what became of a plain transfer or an authorization.
// The EVM adapter and the sandbox both use it, so the crash simulation tests the
// real logic.
package nonces

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
)

// An authorization is signed to last Lifetime from the latest block, and none of
// ours, from any machine, ever lasts longer than MaxLifetime.
const (
	Lifetime    = 50 * time.Minute
	MaxLifetime = time.Hour
)

// Block is a place in the chain.
type Block struct {
	Number uint64
	Time   time.Time
}

// Use is what the token's log says of a nonce.
type Use struct {
	Tx        string
	Receipt   chain.Receipt
	Amount    decimal.NullDecimal
	Cancelled bool
}

// Node is one wallet's view of a chain. Each call may reach a different node
// of a pool, and any of them may lag.
type Node interface {
	// Head gives ErrNoSuchLevel if the node says that it has no block of that level.
	Head(ctx context.Context, level chain.Finality) (Block, error)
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

	// Used is the token's word on a nonce of the wallet's authorizations, as of a block.
	Used(ctx context.Context, block uint64, tokenNonce string) (bool, error)
	// UseOf looks in the logs up to a block. It fails if it finds none.
	UseOf(ctx context.Context, block uint64, tokenNonce string) (Use, error)
	// UseIn looks in the receipt of one transaction, and fails likewise.
	UseIn(ctx context.Context, tx, tokenNonce string) (Use, error)
}

// ErrNoSuchLevel is a node's own answer, and not a failure to reach it.
var ErrNoSuchLevel = errors.New("the node does not know what is final")

// Authorization is one that is signed at the given head.
func Authorization(tokenNonce string, head Block) *chain.Authorization {
	return &chain.Authorization{Nonce: tokenNonce, ValidBefore: head.Time.Add(Lifetime).UTC()}
}

// AlreadyUsed is what a rail gives in place of a signature for a nonce that the
// token has used. Should a reorg undo that use, the authorization behind it is
// usable again, for as long as any of ours can be.
func AlreadyUsed(tokenNonce string, head Block) chain.Attempt {
	return chain.Attempt{Authorization: &chain.Authorization{Nonce: tokenNonce, ValidBefore: head.Time.Add(MaxLifetime).UTC()}}
}

// Expired reports whether a would most likely be too late for the next blocks.
func Expired(a *chain.Authorization, head Block) bool {
	return !head.Time.Add(time.Minute).Before(a.ValidBefore)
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
