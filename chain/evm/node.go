package evm

import (
	"context"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/nonces"
)

// node implements nonces.Node for one wallet.
type node struct {
	*Client
	wallet common.Address
}

func (n node) Head(ctx context.Context, level chain.Finality) (nonces.Block, error) {
	return n.head(ctx, level)
}

func (n node) Count(ctx context.Context, block uint64) (uint64, error) {
	count, err := must[hexutil.Uint64](ctx, n.Client, "eth_getTransactionCount", n.wallet, hexutil.Uint64(block))
	return uint64(count), err
}

func (n node) PendingCount(ctx context.Context) (uint64, error) {
	count, err := must[hexutil.Uint64](ctx, n.Client, "eth_getTransactionCount", n.wallet, "pending")
	return uint64(count), err
}

func (n node) Canonical(ctx context.Context, r chain.Receipt) (bool, error) {
	return n.canonical(ctx, r)
}

// rawTransaction is the little that every type of transaction has, Base's
// deposits (0x7e) included.
type rawTransaction struct {
	Hash           common.Hash                  `json:"hash"`
	From           common.Address               `json:"from"`
	Nonce          *hexutil.Uint64              `json:"nonce"`
	Authorizations []types.SetCodeAuthorization `json:"authorizationList"`
}

func (n node) Spender(ctx context.Context, block, nonce uint64) (string, error) {
	b, err := must[struct {
		Transactions []rawTransaction `json:"transactions"`
	}](ctx, n.Client, "eth_getBlockByNumber", hexutil.Uint64(block), true)
	if err != nil {
		return "", err
	}
	for _, tx := range b.Transactions {
		if tx.From == n.wallet && tx.Nonce != nil && uint64(*tx.Nonce) == nonce {
			return tx.Hash.Hex(), nil
		}
	}
	// An EIP-7702 delegation uses a nonce too. It is looked at second, because
	// one that lost the nonce to a transaction is still in the block.
	for _, tx := range b.Transactions {
		for _, auth := range tx.Authorizations {
			if auth.Nonce != nonce {
				continue
			}
			if authority, err := auth.Authority(); err == nil && authority == n.wallet {
				return tx.Hash.Hex(), nil
			}
		}
	}
	return "", nil
}
