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

const (
	// DefaultFeeCeiling is 5 gwei for each unit of gas, a thousand times Base's floor.
	DefaultFeeCeiling Wei = 5e9

	// A transfer to an empty balance takes about 20,000 gas more than one to a
	// balance in use, and the payee may empty it between estimate and block.
	gasMargin = 25_000
	maxGas    = 500_000 // several times any real transfer
)

// Rail sends USDC from the signer's wallet, at no more than feeCeiling for each
// unit of gas. Zero means DefaultFeeCeiling.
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

func rejected(format string, args ...any) error {
	return fmt.Errorf("%w: %w", chain.ErrRejected, fmt.Errorf(format, args...))
}

func (r *rail) Sign(ctx context.Context, order chain.Order) (chain.Attempt, error) {
	if r.signer == nil {
		return chain.Attempt{}, rejected("the wallet's key is not set")
	}
	tx, err := r.draft(ctx, order)
	if err == nil {
		err = r.price(ctx, tx)
	}
	if err != nil {
		return chain.Attempt{}, err
	}
	scheme := types.LatestSignerForChainID(tx.ChainID)
	unsigned := types.NewTx(tx)
	signature, err := r.signer.SignHash(ctx, scheme.Hash(unsigned))
	if err != nil {
		return chain.Attempt{}, err
	}
	if len(signature) != 65 {
		return chain.Attempt{}, rejected("the signer gave %d bytes, not 65", len(signature))
	}
	signed, err := unsigned.WithSignature(scheme, signature)
	if err != nil {
		return chain.Attempt{}, err
	}
	if from, err := types.Sender(scheme, signed); err != nil || from != r.wallet {
		return chain.Attempt{}, rejected("the signature is not that of wallet %s", r.wallet)
	}
	raw, err := signed.MarshalBinary()
	return chain.Attempt{ID: signed.Hash().Hex(), Raw: raw, Nonce: new(tx.Nonce)}, err
}

// draft is the transaction, with the least fees that it may have.
func (r *rail) draft(ctx context.Context, order chain.Order) (*types.DynamicFeeTx, error) {
	tx := &types.DynamicFeeTx{ChainID: new(big.Int).SetUint64(r.config.ChainID), To: &r.token, GasTipCap: new(big.Int), GasFeeCap: new(big.Int)}
	if order.Replaces != nil {
		var old types.Transaction
		if err := old.UnmarshalBinary(order.Replaces.Raw); err != nil {
			return nil, rejected("the journal's copy of %s: %w", order.Replaces.ID, err)
		}
		// Nodes want both fees 10% higher. An eighth more, plus one, always is.
		raise := func(fee *big.Int) *big.Int {
			return new(big.Int).Add(fee, new(big.Int).Add(new(big.Int).Rsh(fee, 3), big.NewInt(1)))
		}
		tx.To, tx.Nonce, tx.Gas, tx.Data = old.To(), old.Nonce(), old.Gas(), old.Data()
		tx.GasTipCap, tx.GasFeeCap = raise(old.GasTipCap()), raise(old.GasFeeCap())
		return tx, nil
	}
	payee, err := chain.ParseAddress(order.Payee)
	if err != nil {
		return nil, rejected("the payee is %w", err)
	}
	amount, err := chain.ToUnits(order.Amount)
	if err != nil {
		return nil, rejected("%w", err)
	}
	if err := r.checkToken(ctx); err != nil {
		return nil, err
	}
	tx.Data = calldata(transferSelector, common.FromHex(payee), new(big.Int).SetUint64(uint64(amount)).Bytes())
	gas, err := must[hexutil.Uint64](ctx, r.Client, "eth_estimateGas", message{From: &r.wallet, To: r.token, Data: tx.Data})
	if says(err, "revert", "blacklist", "insufficient funds", "exceeds allowance") {
		return nil, rejected("%w", err)
	} else if err != nil {
		return nil, err
	}
	if gas > maxGas {
		return nil, rejected("the node estimates %d gas for a transfer, and the limit is %d", gas, maxGas)
	}
	tx.Gas = uint64(gas) + max(uint64(gas)/5, gasMargin)
	tx.Nonce, err = nonces.Pick(ctx, r.node, order)
	return tx, err
}

// checkToken makes sure, once, that the token answers as one. A transfer to an
// address with no code succeeds, and would settle as paid.
func (r *rail) checkToken(ctx context.Context) error {
	if !r.tokenChecked.Load() {
		if _, err := r.Balance(ctx, lower(r.wallet), 0); err != nil {
			return err
		}
		r.tokenChecked.Store(true)
	}
	return nil
}

// price raises tx's fees to twice the base fee plus the tip, within the ceiling.
func (r *rail) price(ctx context.Context, tx *types.DynamicFeeTx) error {
	head, err := r.header(ctx, string(chain.Latest))
	if err != nil {
		return err
	}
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
	// "Nonce too low" is also the answer to our own mined transaction, and
	// "replacement underpriced" means another one waits at this nonce. Either
	// way a probe will find which of them landed.
	case says(err, "already known", "already imported", "known transaction", "nonce too low", "replacement"):
		return nil
	case says(err, "in-flight transaction limit", "txpool is full", "nonce too high", "gapped-nonce"):
		return fmt.Errorf("%w: %w", chain.ErrBusy, err)
	case says(err, "underpriced", "less than block base fee", "below minimum"):
		return fmt.Errorf("%w: %w", chain.ErrUnderpriced, err)
	case says(err, "insufficient funds"):
		return rejected("the wallet needs ether for gas: %w", err)
	}
	return err
}

func (r *rail) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	return nonces.Probe(ctx, r.node, r.config.Finality, payments)
}
