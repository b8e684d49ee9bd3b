package evm

import (
	"context"
	"errors"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/nonces"
)

const (
	// A transfer to an empty balance takes about 20,000 gas more than one to a
	// balance in use, and the payee may empty it between estimate and block.
	gasMargin = 25_000
	maxGas    = 500_000 // several times any real transfer
)

// transfer is an order in the token's terms.
type transfer struct {
	to    common.Address
	units *big.Int
}

func transferOf(order chain.Order) (transfer, error) {
	payee, err := chain.ParseAddress(order.Payee)
	if err != nil {
		return transfer{}, rejected("the payee is %w", err)
	}
	amount, err := chain.ToUnits(order.Amount)
	if err != nil {
		return transfer{}, rejected("%w", err)
	}
	return transfer{common.HexToAddress(payee), new(big.Int).SetUint64(uint64(amount))}, nil
}

func (r *rail) emptyDraft() *types.DynamicFeeTx {
	return &types.DynamicFeeTx{ChainID: new(big.Int).SetUint64(r.config.ChainID), To: &r.token, GasTipCap: new(big.Int), GasFeeCap: new(big.Int)}
}

// draftNew is a transaction at a free nonce, with no fees yet.
//
// The gas is estimated without the authorization itself. A node that saw that
// could submit it, and nothing may leave the process before the journal has it.
func (r *rail) draftNew(ctx context.Context, order chain.Order, head header) (*types.DynamicFeeTx, *chain.Authorization, error) {
	t, err := transferOf(order)
	if err != nil {
		return nil, nil, err
	}
	if err := r.checkToken(ctx); err != nil {
		return nil, nil, err
	}
	keepsNonces := false
	if order.TokenNonce != "" {
		keepsNonces, err = r.checkUnused(ctx, head.block(), order.TokenNonce)
		if err != nil {
			return nil, nil, err
		}
	}
	tx := r.emptyDraft()
	tx.Data = calldata(transferSelector, t.to[:], t.units.Bytes())
	gas, err := r.estimate(ctx, tx.Data)
	if reverted(err) || says(err, "blacklist", "insufficient funds", "exceeds allowance") {
		err = rejected("%w", err)
	}
	if err != nil {
		return nil, nil, err
	}

	trial := trial{refusal: "no authorization was asked for"}
	if order.TokenNonce != "" {
		trial, err = r.tryAuthorizing(ctx, head.block())
	}
	var authorization *chain.Authorization
	switch {
	case err != nil:
		return nil, nil, err
	case trial.refusal == "" && !keepsNonces: // a plain transfer might pay the debt again
		return nil, nil, errors.New("the token takes authorizations, but the node did not say whether this one is used")
	case trial.refusal == "":
		authorization = nonces.Authorization(order.TokenNonce, head.block())
		gas += trial.gas
	case order.AuthorizationOnly:
		return nil, nil, rejected("%s; a plain transfer has to wait until the earlier authorization has expired", trial.refusal)
	}
	if gas > maxGas {
		return nil, nil, rejected("the node estimates %d gas for a transfer, and the limit is %d", gas, maxGas)
	}
	tx.Gas = gas + max(gas/5, gasMargin)
	tx.Nonce, err = nonces.Pick(ctx, r.node, order)
	if err == nil && authorization != nil {
		tx.Data, err = r.authorize(ctx, t, *authorization)
	}
	return tx, authorization, err
}

// draftReplacement is the same payment at the same nonce, with the least fees
// that it may have. An authorization is signed afresh, so that it lasts.
func (r *rail) draftReplacement(ctx context.Context, order chain.Order, head header) (*types.DynamicFeeTx, *chain.Authorization, error) {
	var old types.Transaction
	if err := old.UnmarshalBinary(order.Replaces.Raw); err != nil {
		return nil, nil, rejected("the journal's copy of %s: %w", order.Replaces.ID, err)
	}
	tx := r.emptyDraft()
	tx.To, tx.Nonce, tx.Gas, tx.Data = old.To(), old.Nonce(), old.Gas(), old.Data()
	tx.GasTipCap, tx.GasFeeCap = raise(old.GasTipCap()), raise(old.GasFeeCap())
	if order.Replaces.Authorization == nil {
		return tx, nil, nil
	}
	if nonces.Expired(order.Replaces.Authorization, head.block()) {
		if err := r.prepareRenewal(ctx, tx, old.Hash(), head); err != nil {
			return nil, nil, err
		}
	}
	t, err := transferOf(order)
	if err != nil {
		return nil, nil, err
	}
	authorization := nonces.Authorization(order.Replaces.Authorization.Nonce, head.block())
	tx.Data, err = r.authorize(ctx, t, *authorization)
	return tx, authorization, err
}

// prepareRenewal is for a transaction that waited until its authorization expired.
// Its fees rise only if it is what the node has at that nonce: anything else there
// is another program's. A wallet that cannot pay the gas gets no new signature
// each hour.
func (r *rail) prepareRenewal(ctx context.Context, tx *types.DynamicFeeTx, old common.Hash, head header) error {
	waiting, err := call[*rawTransaction](ctx, r.Client, "eth_getTransactionByHash", old)
	if err != nil || waiting != nil {
		return err
	}
	tx.GasTipCap, tx.GasFeeCap = new(big.Int), new(big.Int)
	if err := r.price(ctx, tx, head); err != nil {
		return err
	}
	ether, err := r.GasBalance(ctx, lower(r.wallet))
	if err == nil && ether.BigInt().Cmp(types.NewTx(tx).Cost()) < 0 {
		return r.needsGas()
	}
	return err
}

// raise is a fee that replaces one. Nodes want 10% more, which an eighth plus one always is.
func raise(fee *big.Int) *big.Int {
	return new(big.Int).Add(fee, new(big.Int).Add(new(big.Int).Rsh(fee, 3), big.NewInt(1)))
}

func (r *rail) estimate(ctx context.Context, data []byte) (uint64, error) {
	gas, err := must[hexutil.Uint64](ctx, r.Client, "eth_estimateGas", message{From: &r.wallet, To: r.token, Data: data})
	return min(uint64(gas), 10*maxGas), err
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
