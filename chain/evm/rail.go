package evm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/nonces"
)

// Wei is an amount of ether in its smallest unit.
type Wei uint64

// DefaultFeeCeiling is 5 gwei for each unit of gas, a thousand times Base's floor.
const DefaultFeeCeiling Wei = 5e9

// Rail sends USDC from the signer's wallet, at no more than feeCeiling for each
// unit of gas. Zero means DefaultFeeCeiling. It sends an EIP-3009 authorization
// wherever the token takes one from the wallet, and otherwise a plain transfer.
// It is a [chain.PurchaseRail] too.
func (c *Client) Rail(signer Signer, feeCeiling Wei) chain.Rail {
	return &rail{node{c, common.HexToAddress(signer.Address())}, signer, new(big.Int).SetUint64(uint64(cmp.Or(feeCeiling, DefaultFeeCeiling)))}
}

// Watch is a Rail with no key. It can resend and settle what was signed before.
func (c *Client) Watch(wallet string) chain.Rail {
	return &rail{node: node{c, common.HexToAddress(wallet)}}
}

type rail struct {
	node
	signer  Signer
	ceiling *big.Int
}

func (r *rail) needsGas() error {
	return rejected("the wallet needs ether for gas; send some ETH to %s", lower(r.wallet))
}

func rejected(format string, args ...any) error {
	return fmt.Errorf("%w: %w", chain.ErrRejected, fmt.Errorf(format, args...))
}

var errNoKey = rejected("the wallet's key is not set")

func (r *rail) Sign(ctx context.Context, order chain.Order) (chain.Attempt, error) {
	if r.signer == nil {
		return chain.Attempt{}, errNoKey
	}
	head, err := r.header(ctx, string(chain.Latest))
	if err != nil {
		return chain.Attempt{}, err
	}
	draft := r.draftNew
	if order.Replaces != nil {
		draft = r.draftReplacement
	}
	tx, authorization, err := draft(ctx, order, head)
	if errors.Is(err, errUsed) {
		return nonces.AlreadyUsed(order.TokenNonce, head.block()), nil
	}
	if err == nil {
		err = r.price(ctx, tx, head)
	}
	if err != nil {
		return chain.Attempt{}, err
	}
	scheme := types.LatestSignerForChainID(tx.ChainID)
	unsigned := types.NewTx(tx)
	signature, err := r.signHash(ctx, scheme.Hash(unsigned))
	if err != nil {
		return chain.Attempt{}, err
	}
	signed, err := unsigned.WithSignature(scheme, signature)
	if err != nil {
		return chain.Attempt{}, err
	}
	raw, err := signed.MarshalBinary()
	return chain.Attempt{ID: signed.Hash().Hex(), Raw: raw, Nonce: new(tx.Nonce), Authorization: authorization}, err
}

func (r *rail) signHash(ctx context.Context, hash common.Hash) ([]byte, error) {
	signature, err := r.signer.SignHash(ctx, hash)
	if err != nil {
		return nil, err
	}
	return r.checkSignature(signature, hash)
}

// price raises tx's fees to twice the base fee plus the tip, within the ceiling.
func (r *rail) price(ctx context.Context, tx *types.DynamicFeeTx, head header) error {
	if head.BaseFee == nil {
		return rejected("the chain has no EIP-1559 base fee")
	}
	suggested, err := must[hexutil.Big](ctx, r.Client, "eth_maxPriorityFeePerGas")
	if err != nil {
		return err
	}
	base := head.BaseFee.ToInt()
	if least := larger(base, tx.GasFeeCap); least.Cmp(r.ceiling) > 0 {
		return rejected("it needs a fee of %s wei per gas, over the ceiling of %s", least, r.ceiling)
	}
	tip := larger(tx.GasTipCap, suggested.ToInt())
	wanted := larger(tx.GasFeeCap, new(big.Int).Add(new(big.Int).Lsh(base, 1), tip))
	tx.GasFeeCap = smaller(wanted, r.ceiling)
	tx.GasTipCap = smaller(tip, tx.GasFeeCap)
	return nil
}

func larger(a, b *big.Int) *big.Int {
	if a.Cmp(b) < 0 {
		return b
	}
	return a
}

func smaller(a, b *big.Int) *big.Int {
	if a.Cmp(b) > 0 {
		return b
	}
	return a
}

func (r *rail) Broadcast(ctx context.Context, a chain.Attempt) error {
	if len(a.Raw) == 0 {
		return errors.New("there are no signed bytes to send")
	}
	_, err := call[*common.Hash](ctx, r.Client, "eth_sendRawTransaction", hexutil.Bytes(a.Raw))
	switch {
	// "Nonce too low" is also the answer to our own mined transaction. A probe
	// will find which one landed.
	case says(err, "already known", "already imported", "known transaction", "nonce too low"):
		return nil
	// Another transaction waits at this nonce. It may be another program's, which
	// Base's count of pending transactions does not show, so it is never outbid.
	case says(err, "replacement"):
		return fmt.Errorf("%w: another transaction waits at its nonce: %w", chain.ErrBusy, err)
	case says(err, "in-flight transaction limit", "txpool is full", "nonce too high", "gapped-nonce"):
		return fmt.Errorf("%w: %w", chain.ErrBusy, err)
	case says(err, "underpriced", "less than block base fee", "below minimum"):
		return fmt.Errorf("%w: %w", chain.ErrUnderpriced, err)
	case says(err, "insufficient funds"):
		return r.needsGas()
	}
	return err
}

func (r *rail) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	return nonces.Probe(ctx, r.node, r.config.Finality, payments)
}
