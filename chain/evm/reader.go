package evm

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/ledger"
)

var (
	transferTopic     = common.HexToHash("0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef")
	transferSelector  = []byte{0xa9, 0x05, 0x9c, 0xbb}
	balanceOfSelector = []byte{0x70, 0xa0, 0x82, 0x31}
)

// rawReceipt has pointers where "absent" must not pass for zero. go-ethereum's
// own type drops the L1 fee and demands fields that some nodes leave out.
type rawReceipt struct {
	Tx          *common.Hash    `json:"transactionHash"`
	From        *common.Address `json:"from"`
	Status      *hexutil.Uint64 `json:"status"`
	BlockNumber *hexutil.Uint64 `json:"blockNumber"`
	BlockHash   *common.Hash    `json:"blockHash"`
	Logs        *[]rawLog       `json:"logs"`

	GasUsed             *hexutil.Big `json:"gasUsed"`
	GasPrice            *hexutil.Big `json:"effectiveGasPrice"`
	L1Fee               *hexutil.Big `json:"l1Fee"`
	OperatorFeeScalar   *hexutil.Big `json:"operatorFeeScalar"`
	OperatorFeeConstant *hexutil.Big `json:"operatorFeeConstant"`
}

type rawLog struct {
	Address common.Address `json:"address"`
	Topics  []common.Hash  `json:"topics"`
	Data    hexutil.Bytes  `json:"data"`
	Removed bool           `json:"removed"`
	Tx      common.Hash    `json:"transactionHash"`
	Block   hexutil.Uint64 `json:"blockNumber"`
	Time    hexutil.Uint64 `json:"blockTimestamp"` // which only newer nodes give
}

func (l rawLog) isTransferOf(token common.Address) bool {
	return l.Address == token && len(l.Topics) == 3 && l.Topics[0] == transferTopic
}

func wei(n *hexutil.Big) decimal.Decimal {
	if n == nil {
		return decimal.Zero
	}
	return decimal.NewFromBigInt(n.ToInt(), 0)
}

// fee is gas, the L1 fee and the operator's fee, which since the Jovian
// upgrade is gas × scalar × 100 + constant.
func (r rawReceipt) fee() decimal.Decimal {
	perGas := wei(r.GasPrice).Add(wei(r.OperatorFeeScalar).Shift(2))
	return wei(r.GasUsed).Mul(perGas).Add(wei(r.L1Fee)).Add(wei(r.OperatorFeeConstant))
}

func lower(a common.Address) string { return hexutil.Encode(a[:]) }

func units(word []byte) (chain.Units, error) {
	n := new(big.Int).SetBytes(word)
	if len(word) != 32 || !n.IsUint64() {
		return 0, errors.New("the amount is not one that USDC can hold; check the token's address")
	}
	return chain.Units(n.Uint64()), nil
}

func (c *Client) rawReceipt(ctx context.Context, tx string) (*rawReceipt, error) {
	hash, ok := ledger.TxHash(tx)
	if !ok {
		return nil, errors.New("the transaction is not a hash of 64 hex digits")
	}
	raw, err := call[*rawReceipt](ctx, c, "eth_getTransactionReceipt", hash)
	switch {
	case err != nil:
		return nil, err
	case raw == nil, raw.BlockNumber == nil, raw.BlockHash != nil && *raw.BlockHash == common.Hash{}:
		return nil, chain.ErrPending // a zero hash is a preconfirmation
	case raw.Tx != nil && raw.Tx.Hex() != hash:
		return nil, fmt.Errorf("the node answered with the receipt of another transaction, %s", raw.Tx.Hex())
	case raw.Status == nil || *raw.Status > 1 || *raw.Status == 1 && raw.Logs == nil:
		return nil, errors.New("the node's receipt has no status or no logs")
	}
	return raw, nil
}

func (c *Client) decode(raw *rawReceipt) (chain.Receipt, error) {
	r := chain.Receipt{Success: *raw.Status == 1, Block: uint64(*raw.BlockNumber), Fee: raw.fee()}
	if raw.BlockHash != nil {
		r.BlockHash = raw.BlockHash.Hex()
	}
	if !r.Success {
		return r, nil
	}
	if raw.From != nil {
		r.Sender = lower(*raw.From)
	}
	var previous rawLog
	for _, log := range *raw.Logs {
		if log.isTransferOf(c.token) {
			t, err := log.transfer()
			if err != nil {
				return chain.Receipt{}, err
			}
			if previous.isUseOf(c.token) && previous.Topics[1] == log.Topics[1] { // the token logs the use, and then its transfer
				t.Nonce = previous.Topics[2].Hex()
			}
			r.Transfers = append(r.Transfers, t)
		}
		previous = log
	}
	return r, nil
}

var usedTopic = keccak(usedEvent)

func (l rawLog) isUseOf(token common.Address) bool {
	return l.Address == token && len(l.Topics) == 3 && l.Topics[0] == usedTopic
}

// transfer reads a log that isTransferOf the token.
func (l rawLog) transfer() (chain.Transfer, error) {
	if l.Removed {
		return chain.Transfer{}, fmt.Errorf("%w: a reorg removed its logs", chain.ErrPending)
	}
	amount, err := units(l.Data)
	if err != nil {
		return chain.Transfer{}, fmt.Errorf("a Transfer log: %w", err)
	}
	from, to := common.BytesToAddress(l.Topics[1][:]), common.BytesToAddress(l.Topics[2][:])
	return chain.Transfer{From: lower(from), To: lower(to), Amount: amount}, nil
}

func (c *Client) canonical(ctx context.Context, r chain.Receipt) (bool, error) {
	h, err := c.header(ctx, hexutil.EncodeUint64(r.Block))
	return err == nil && strings.EqualFold(h.Hash.Hex(), r.BlockHash), err
}

// Receipt implements [chain.Reader], at the configured finality.
func (c *Client) Receipt(ctx context.Context, tx string) (chain.Receipt, error) {
	r, err := c.Mined(ctx, tx)
	if err != nil || c.config.Finality == chain.Latest {
		return r, err
	}
	head, err := c.head(ctx, c.config.Finality)
	if err != nil {
		return chain.Receipt{}, err
	}
	if r.Block > head.Number {
		return chain.Receipt{}, fmt.Errorf("%w: it is in block %d, and the %s block is %d", chain.ErrPending, r.Block, c.config.Finality, head.Number)
	}
	if ok, err := c.canonical(ctx, r); err != nil {
		return chain.Receipt{}, err
	} else if !ok {
		return chain.Receipt{}, fmt.Errorf("%w: its block was reorged away", chain.ErrPending)
	}
	return r, nil
}

// message is a call of the token.
type message struct {
	From *common.Address `json:"from,omitempty"`
	To   common.Address  `json:"to"`
	Data hexutil.Bytes   `json:"data"`
}

func calldata(selector []byte, words ...[]byte) []byte {
	data := append([]byte(nil), selector...)
	for _, word := range words {
		data = append(data, common.LeftPadBytes(word, 32)...)
	}
	return data
}

// Balance implements [chain.Reader].
func (c *Client) Balance(ctx context.Context, wallet string, notBefore uint64) (chain.Units, error) {
	block := string(chain.Latest)
	if notBefore > 0 {
		head, err := c.head(ctx, chain.Latest)
		if err != nil {
			return 0, err
		}
		// Asked for by number, a block that the node lacks is an error.
		block = hexutil.EncodeUint64(max(head.Number, notBefore))
	}
	return c.balanceIn(ctx, wallet, block)
}

func (c *Client) balanceIn(ctx context.Context, wallet, block string) (chain.Units, error) {
	address, err := chain.ParseAddress(wallet)
	if err != nil {
		return 0, fmt.Errorf("the wallet is %w", err)
	}
	word, err := must[hexutil.Bytes](ctx, c, "eth_call", message{To: c.token, Data: calldata(balanceOfSelector, common.FromHex(address))}, block)
	if err != nil {
		return 0, err
	}
	balance, err := units(word)
	if err != nil {
		return 0, fmt.Errorf("balanceOf at %s: %w", c.token, err)
	}
	return balance, nil
}

// GasBalance is a wallet's ether, in wei.
func (c *Client) GasBalance(ctx context.Context, wallet string) (decimal.Decimal, error) {
	balance, err := must[hexutil.Big](ctx, c, "eth_getBalance", wallet, string(chain.Latest))
	return wei(&balance), err
}
