// Package chain holds what the money packages need of a blockchain, in terms
// that fit any of them: a [Reader] proves money in, and a [Rail] carries money
// out.
//
// One rule runs through both: silence is not an answer. A failed call is an
// error and never a zero, and a transaction is gone only when the chain proves
// that it can no longer land.
//
// Package evm implements them for Base, package solana a Rail for Solana, and
// package sandbox both in memory.
package chain

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/shopspring/decimal"
)

// Base is the chain id of Base mainnet.
const Base = 8453

// Account is one asset in one wallet on one chain. Policies, holds and nonces
// are kept for each Account apart.
type Account struct {
	Chain  string `json:"chain"`
	Asset  string `json:"asset"`
	Wallet string `json:"wallet"`
}

// USDC is a wallet's USDC on an EVM chain, such as [Base].
func USDC(chainID uint64, wallet string) Account {
	return Account{Chain: fmt.Sprintf("eip155:%d", chainID), Asset: "USDC", Wallet: strings.ToLower(strings.TrimSpace(wallet))}
}

// SOL is a wallet's SOL on Solana.
func SOL(wallet string) Account { return Account{Chain: "solana", Asset: "SOL", Wallet: wallet} }

// Finality is how settled a block must be before it is believed.
type Finality string

// The levels of finality, from the quickest to the surest.
const (
	Latest    Finality = "latest"
	Safe      Finality = "safe"
	Finalized Finality = "finalized"
)

// ErrPending means a transaction is not in a block of the wanted finality. It
// may be waiting, unknown to the node or reorged away; it has not failed.
var ErrPending = errors.New("the transaction is pending or unknown")

// Reader looks up the USDC side of an EVM chain.
type Reader interface {
	// Receipt is the outcome of a transaction, or ErrPending.
	Receipt(ctx context.Context, tx string) (Receipt, error)
	// Balance is a wallet's USDC. A node that has not reached block notBefore
	// gives an error rather than an old figure.
	Balance(ctx context.Context, wallet string, notBefore uint64) (Units, error)
}

// Receipt is what a mined transaction did.
type Receipt struct {
	Success   bool
	Block     uint64
	BlockHash string
	// Transfers are from the token's own logs. The sender of the transaction
	// may be a relayer, so only these say who paid.
	Transfers []Transfer
	// Fee is all that the sender paid for gas, in wei, the L1 fee included.
	Fee decimal.Decimal
	// Sender submitted the transaction. It is in lower case, or empty if unknown.
	Sender string
}

// Transfer is one movement of USDC, between addresses in lower case.
type Transfer struct {
	From, To string
	Amount   Units
	// Nonce is that of the EIP-3009 authorization that made it, if one did.
	Nonce string
}

// Change is what r did to a wallet's USDC: all that came in, less all that
// went out. It is zero for a reverted transaction and for a self-payment.
func (r Receipt) Change(wallet string) decimal.Decimal {
	change := decimal.Zero
	for _, t := range r.Transfers {
		if r.Success && strings.EqualFold(t.To, wallet) {
			change = change.Add(t.Amount.USDC())
		}
		if r.Success && strings.EqualFold(t.From, wallet) {
			change = change.Sub(t.Amount.USDC())
		}
	}
	return change
}
