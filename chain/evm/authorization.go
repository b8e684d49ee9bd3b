package evm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/nonces"
)

// The names of EIP-3009.
const (
	submitFunction = "transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,uint8,bytes32,bytes32)"
	stateFunction  = "authorizationState(address,bytes32)"
	usedEvent      = "AuthorizationUsed(address,bytes32)"
	cancelledEvent = "AuthorizationCanceled(address,bytes32)"
)

func keccak(name string) common.Hash  { return crypto.Keccak256Hash([]byte(name)) }
func selector(function string) []byte { return keccak(function).Bytes()[:4] }

var (
	errUsed       = errors.New("the token has used the nonce")
	errNoLog      = errors.New("no log shows the use of the nonce")
	errNoFunction = errors.New("the token has no EIP-3009")
)

// view calls a function of EIP-3009 that gives one word.
func (c *Client) view(ctx context.Context, block string, data []byte) (common.Hash, error) {
	word, err := must[hexutil.Bytes](ctx, c, "eth_call", message{To: c.token, Data: data}, block)
	if reverted(err) || err == nil && len(word) != common.HashLength {
		return common.Hash{}, errNoFunction
	}
	return common.BytesToHash(word), err
}

func (n node) Used(ctx context.Context, block uint64, tokenNonce string) (bool, error) {
	word, err := n.view(ctx, hexutil.EncodeUint64(block), calldata(selector(stateFunction), n.wallet[:], common.FromHex(tokenNonce)))
	return word != common.Hash{}, err
}

// checkUnused gives errUsed if the token has used the nonce, which matters even
// to a wallet that gets a plain transfer today. It reports whether the token
// keeps such nonces at all.
func (r *rail) checkUnused(ctx context.Context, head nonces.Block, tokenNonce string) (keepsNonces bool, _ error) {
	used, err := r.Used(ctx, head.Number, tokenNonce)
	switch {
	case used:
		return true, errUsed
	case errors.Is(err, errNoFunction):
		return false, nil
	}
	return true, err
}

// trial is the outcome of simulating an authorization of nothing to the wallet itself.
type trial struct {
	gas     uint64
	refusal string // why the token takes no authorization from the wallet
}

func (r *rail) tryAuthorizing(ctx context.Context, head nonces.Block) (trial, error) {
	authorization := nonces.Authorization(debt.TrialNonce(head.Time.Unix()), head)
	data, err := r.authorize(ctx, transfer{r.wallet, new(big.Int)}, *authorization)
	if errors.Is(err, errNoFunction) {
		return trial{refusal: errNoFunction.Error()}, nil
	}
	if err != nil {
		return trial{}, err
	}
	gas, err := r.estimate(ctx, data)
	if reverted(err) && !says(err, "expired", "is used", "paused", "blacklisted") {
		return trial{refusal: fmt.Sprintf("the token takes no authorization from this wallet (%v)", err)}, nil
	}
	return trial{gas: gas}, err
}

// authorize signs an authorization, and gives the call that submits it.
func (r *rail) authorize(ctx context.Context, t transfer, a chain.Authorization) ([]byte, error) {
	authorization := r.describe(t, a)
	signature, err := r.signAuthorization(ctx, authorization)
	if err != nil {
		return nil, err
	}
	return calldata(slices.Concat(selector(submitFunction), authorization.words()), signature[64:], signature[:32], signature[32:64]), nil
}

// WhyPlain says why the signer's payments go as plain transfers. It is empty if
// they go as EIP-3009 authorizations. It sends nothing.
func (c *Client) WhyPlain(ctx context.Context, signer Signer) (string, error) {
	head, err := c.head(ctx, chain.Latest)
	if err != nil {
		return "", err
	}
	r := &rail{node: node{c, common.HexToAddress(signer.Address())}, signer: signer}
	trial, err := r.tryAuthorizing(ctx, head)
	return trial.refusal, err
}

const (
	// recentBlocks is a range of logs that providers serve when they refuse a wider one.
	recentBlocks = 500
	// allLogsLimit is how long a search of the whole chain may take.
	allLogsLimit = 5 * time.Second
)

type logFilter struct {
	From    hexutil.Uint64  `json:"fromBlock"`
	To      hexutil.Uint64  `json:"toBlock"`
	Address common.Address  `json:"address"`
	Topics  [][]common.Hash `json:"topics"`
}

func (n node) UseOf(ctx context.Context, block uint64, tokenNonce string) (nonces.Use, error) {
	filter := logFilter{
		From: hexutil.Uint64(block - min(block, recentBlocks-1)), To: hexutil.Uint64(block), Address: n.token,
		Topics: [][]common.Hash{{keccak(usedEvent), keccak(cancelledEvent)}, {common.BytesToHash(n.wallet[:])}, {common.HexToHash(tokenNonce)}},
	}
	logs, err := must[[]rawLog](ctx, n.Client, "eth_getLogs", filter)
	if err == nil && len(logs) == 0 && filter.From > 0 {
		logs, err = n.allLogs(ctx, filter)
	}
	if err != nil {
		return nonces.Use{}, err
	}
	if len(logs) == 0 {
		return nonces.Use{}, errNoLog
	}
	return n.UseIn(ctx, logs[0].Tx.Hex(), tokenNonce)
}

// allLogs searches from the first block. Most nodes refuse that or take too long,
// and one that has is not asked again.
func (c *Client) allLogs(caller context.Context, filter logFilter) ([]rawLog, error) {
	if c.noOldLogs.Load() {
		return nil, errNoLog
	}
	ctx, cancel := context.WithTimeout(caller, allLogsLimit)
	defer cancel()
	filter.From = 0
	logs, err := must[[]rawLog](ctx, c, "eth_getLogs", filter)
	if err != nil && caller.Err() == nil {
		c.noOldLogs.Store(true)
	}
	return logs, err
}

// UseIn reads a transaction's use of a nonce. The token logs the transfer right
// after the use, and a transaction may submit many authorizations.
func (n node) UseIn(ctx context.Context, tx, tokenNonce string) (nonces.Use, error) {
	raw, err := n.rawReceipt(ctx, tx)
	if err != nil {
		return nonces.Use{}, err
	}
	receipt, err := n.decode(raw)
	if err != nil || !receipt.Success {
		return nonces.Use{}, cmp.Or(err, errNoLog)
	}
	logs := *raw.Logs
	i := slices.IndexFunc(logs, func(l rawLog) bool {
		return l.Address == n.token && len(l.Topics) == 3 && l.Topics[1] == common.BytesToHash(n.wallet[:]) && l.Topics[2] == common.HexToHash(tokenNonce)
	})
	if i < 0 {
		return nonces.Use{}, errNoLog
	}
	use := nonces.Use{Tx: tx, Receipt: receipt, Cancelled: logs[i].Topics[0] == keccak(cancelledEvent)}
	if !use.Cancelled && i+1 < len(logs) && logs[i+1].isTransferOf(n.token) {
		amount, err := units(logs[i+1].Data)
		use.Amount = decimal.NullDecimal{Decimal: amount.USDC(), Valid: err == nil}
	}
	return use, nil
}
