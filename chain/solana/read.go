package solana

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	sol "github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/chain"
)

// ErrNotFound means the node has no such account or transaction.
var ErrNotFound = errors.New("the node does not have it")

// Account is an account's content at a slot.
type Account struct {
	Owner string
	Data  []byte
	Slot  uint64
}

// Account reads an account.
func (c *Client) Account(ctx context.Context, key sol.PublicKey) (Account, error) {
	o := c.fresh()
	o.Encoding = "base64"
	reply, err := callAt[*struct {
		Owner string    `json:"owner"`
		Data  [2]string `json:"data"`
	}](ctx, c, "getAccountInfo", o, key.String())
	if err != nil {
		return Account{}, err
	}
	if reply.Value == nil {
		return Account{}, fmt.Errorf("account %s: %w", key, ErrNotFound)
	}
	data, err := base64.StdEncoding.DecodeString(reply.Value.Data[0])
	return Account{reply.Value.Owner, data, reply.Context.Slot}, err
}

func present(n *uint64) error {
	if n == nil {
		return errors.New("the reply has no figure")
	}
	return nil
}

func (c *Client) number(ctx context.Context, method string, params ...any) (uint64, error) {
	n, err := call(ctx, c, method, present, params...)
	if err != nil {
		return 0, err
	}
	return *n, nil
}

// Balance reads a wallet's SOL.
func (c *Client) Balance(ctx context.Context, key sol.PublicKey) (chain.Lamports, error) {
	reply, err := callAt[*uint64](ctx, c, "getBalance", c.fresh(), key.String())
	if err == nil {
		err = present(reply.Value)
	}
	if err != nil {
		return 0, err
	}
	return chain.Lamports(*reply.Value), nil
}

// FirstSlot is the oldest slot of which the node has the transactions.
func (c *Client) FirstSlot(ctx context.Context) (uint64, error) {
	return c.number(ctx, "getFirstAvailableBlock")
}

// Mention is a transaction that names an address, whatever it did.
type Mention struct {
	Signature string         `json:"signature"`
	Slot      uint64         `json:"slot"`
	BlockTime int64          `json:"blockTime"` // zero if unknown
	Err       jsontext.Value `json:"err"`
}

// Failed reports whether the transaction changed nothing.
func (m Mention) Failed() bool { return failed(m.Err) }

func failed(err jsontext.Value) bool { return len(err) > 0 && err.Kind() != 'n' }

// Mentions lists up to limit transactions, newest first, that are older than
// before and newer than until. Either may be empty. If the node does not know
// until, the list goes on as if it were empty.
func (c *Client) Mentions(ctx context.Context, key sol.PublicKey, before, until string, limit int) ([]Mention, error) {
	o := c.fresh()
	o.Before, o.Until, o.Limit = before, until, limit
	page, err := call(ctx, c, "getSignaturesForAddress", func(page []Mention) error {
		if page == nil || slices.ContainsFunc(page, func(m Mention) bool { return !IsBase58(m.Signature) }) {
			return errors.New("the reply is not a list of signatures")
		}
		return nil
	}, key.String(), o)
	if until != "" && hasCode(err, codeUnknownSignature) {
		return c.Mentions(ctx, key, before, "", limit)
	}
	return page, err
}

// IsBase58 reports whether text could be a key or a signature.
func IsBase58(text string) bool {
	if text == "" || len(text) > base58.EncodedMaxLen64 {
		return false
	}
	_, err := base58.Decode(text)
	return err == nil
}

// Transaction is a landed transaction of any version up to 1.
type Transaction struct {
	Failed    bool
	BlockTime int64    // zero if unknown
	Logs      []string // nil if the node kept none

	body jsontext.Value
	meta transactionMeta
}

type compiled struct {
	Program  int    `json:"programIdIndex"`
	Accounts []int  `json:"accounts"`
	Data     string `json:"data"`
}

type transactionMeta struct {
	Err   jsontext.Value `json:"err"`
	Logs  []string       `json:"logMessages"`
	Inner []struct {
		Index        int        `json:"index"`
		Instructions []compiled `json:"instructions"`
	} `json:"innerInstructions"`
	Loaded struct {
		Writable []string `json:"writable"`
		Readonly []string `json:"readonly"`
	} `json:"loadedAddresses"`
}

// Transaction reads a transaction, or returns ErrNotFound.
func (c *Client) Transaction(ctx context.Context, signature string) (Transaction, error) {
	reply, err := call[struct {
		BlockTime int64            `json:"blockTime"`
		Meta      *transactionMeta `json:"meta"`
		Body      jsontext.Value   `json:"transaction"`
	}](ctx, c, "getTransaction", nil, signature, options{Commitment: confirmed, Encoding: "json", MaxVersion: 1})
	if err != nil {
		return Transaction{}, err
	}
	if reply.Meta == nil {
		return Transaction{}, fmt.Errorf("transaction %s: %w", signature, ErrNotFound)
	}
	return Transaction{failed(reply.Meta.Err), reply.BlockTime, reply.Meta.Logs, reply.Body, *reply.Meta}, nil
}

// Call is one instruction that ran.
type Call struct {
	Accounts []string
	Data     []byte
}

// Calls lists the instructions of one program in the order that they ran,
// those that other programs made included.
func (t Transaction) Calls(program sol.PublicKey) ([]Call, error) {
	var body struct {
		Message struct {
			Keys         []string   `json:"accountKeys"`
			Instructions []compiled `json:"instructions"`
		} `json:"message"`
	}
	if err := json.Unmarshal(t.body, &body); err != nil || len(body.Message.Instructions) == 0 || t.meta.Inner == nil {
		return nil, errors.New("the node did not give all of the transaction's instructions")
	}
	keys := slices.Concat(body.Message.Keys, t.meta.Loaded.Writable, t.meta.Loaded.Readonly)
	var ran []compiled
	for i, top := range body.Message.Instructions {
		ran = append(ran, top)
		for _, inner := range t.meta.Inner {
			if inner.Index == i {
				ran = append(ran, inner.Instructions...)
			}
		}
	}
	var calls []Call
	for _, in := range ran {
		if slices.ContainsFunc(append(in.Accounts, in.Program), func(i int) bool { return i < 0 || i >= len(keys) }) {
			return nil, errors.New("an instruction names an account that the transaction lacks")
		}
		if keys[in.Program] != program.String() || in.Data == "" {
			continue
		}
		data, err := base58.Decode(in.Data)
		if err != nil {
			return nil, err
		}
		call := Call{Data: data}
		for _, i := range in.Accounts {
			call.Accounts = append(call.Accounts, keys[i])
		}
		calls = append(calls, call)
	}
	return calls, nil
}
