package solana

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	sol "github.com/gagliardetto/solana-go"

	"github.com/wakepurse/wakepurse/chain"
)

const (
	maxTransactionBytes = 1232
	signatureFee        = 5000
	// unitLimit is the compute that a transaction with a priority fee asks for.
	unitLimit = 200_000

	// PriorityBytes is the room that a priority fee takes in a transaction.
	PriorityBytes = 52
)

// Plan is one transaction, before it is signed.
type Plan struct {
	Instructions []sol.Instruction
	// Pays is what the instructions move from the wallet to each payee.
	Pays map[sol.PublicKey]chain.Lamports
	// Following is how many more transactions the wallet must afford the fees of.
	Following int
}

// Priority is a fee for quicker inclusion. Its zero value is none.
type Priority struct {
	MicroLamports uint64         // for each compute unit
	Max           chain.Lamports // for each transaction; the price is lowered to fit
}

// price is for each unit, and fee for a transaction, rounded up.
func (p Priority) price() (price uint64, fee chain.Lamports) {
	const unitsPerLamport = 1_000_000 / unitLimit
	high, most := bits.Mul64(uint64(p.Max), unitsPerLamport)
	if price = p.MicroLamports; high == 0 {
		price = min(price, most)
	}
	return price, chain.Lamports(price/unitsPerLamport + min(price%unitsPerLamport, 1))
}

// Rail is a [chain.Rail] for the legacy transactions of one wallet.
type Rail struct {
	Client   *Client
	Key      sol.PrivateKey
	Priority Priority
	// Plan turns an order into instructions. It runs before every signature, so
	// it can return chain.ErrRejected for an order that has gone stale.
	Plan func(context.Context, chain.Order) (Plan, error)
}

// An attempt's Raw is a format version, the slot of its blockhash, and the
// transaction. The slot says how far back history must reach to rule it out.
const (
	rawVersion = 1
	rawHeader  = 9
)

func unpack(a chain.Attempt) (slot uint64, wire []byte, err error) {
	if len(a.Raw) <= rawHeader || a.Raw[0] != rawVersion {
		return 0, nil, fmt.Errorf("transaction %s is not stored in a form that this wakepurse knows", a.ID)
	}
	return binary.LittleEndian.Uint64(a.Raw[1:]), a.Raw[rawHeader:], nil
}

// Sign checks the order and the balances, and signs on a fresh blockhash.
func (r *Rail) Sign(ctx context.Context, order chain.Order) (chain.Attempt, error) {
	if order.Replaces != nil {
		return chain.Attempt{}, fmt.Errorf("%w: a Solana transaction cannot be replaced", chain.ErrRejected)
	}
	plan, err := r.Plan(ctx, order)
	if err != nil {
		return chain.Attempt{}, err
	}
	if err := r.affordable(ctx, plan); err != nil {
		return chain.Attempt{}, err
	}
	latest, err := callAt[struct {
		Blockhash string `json:"blockhash"`
		Expiry    uint64 `json:"lastValidBlockHeight"`
	}](ctx, r.Client, "getLatestBlockhash", r.Client.fresh())
	if err != nil {
		return chain.Attempt{}, err
	}
	blockhash, err := sol.HashFromBase58(latest.Value.Blockhash)
	if err != nil || latest.Value.Expiry == 0 {
		return chain.Attempt{}, errors.New("getLatestBlockhash: the reply lacks a blockhash or its expiry")
	}
	id, wire, err := r.sign(slices.Concat(r.budget(), plan.Instructions), blockhash)
	if err == nil && len(wire) > maxTransactionBytes { // it was planned with no priority fee
		id, wire, err = r.sign(plan.Instructions, blockhash)
	}
	if err == nil && len(wire) > maxTransactionBytes {
		err = fmt.Errorf("the transaction has %d bytes, and the limit is %d", len(wire), maxTransactionBytes)
	}
	if err != nil {
		return chain.Attempt{}, fmt.Errorf("%w: %w", chain.ErrRejected, err)
	}
	// The same instructions on the same blockhash are the same transaction, and
	// the earlier one's success would pass for this one's.
	known, err := r.Client.statuses(ctx, []string{id}, false)
	if err != nil {
		return chain.Attempt{}, err
	}
	if known.Value[0] != nil {
		return chain.Attempt{}, errors.New("an identical transaction has just landed; waiting for a new blockhash")
	}
	raw := binary.LittleEndian.AppendUint64([]byte{rawVersion}, latest.Context.Slot)
	return chain.Attempt{ID: id, Raw: append(raw, wire...), Expiry: latest.Value.Expiry}, nil
}

func (r *Rail) budget() []sol.Instruction {
	price, _ := r.Priority.price()
	if price == 0 {
		return nil
	}
	const setUnitLimit, setUnitPrice = 2, 3
	return []sol.Instruction{
		sol.NewInstruction(sol.ComputeBudget, nil, binary.LittleEndian.AppendUint32([]byte{setUnitLimit}, unitLimit)),
		sol.NewInstruction(sol.ComputeBudget, nil, binary.LittleEndian.AppendUint64([]byte{setUnitPrice}, price)),
	}
}

func (r *Rail) sign(instructions []sol.Instruction, blockhash sol.Hash) (id string, wire []byte, err error) {
	tx, err := sol.NewTransaction(instructions, blockhash, sol.TransactionPayer(r.Key.PublicKey()))
	if err != nil {
		return "", nil, err
	}
	signatures, err := tx.Sign(func(sol.PublicKey) *sol.PrivateKey { return &r.Key })
	if err != nil {
		return "", nil, err
	}
	wire, err = tx.MarshalBinary()
	return signatures[0].String(), wire, err
}

// Shortfall says why the wallet cannot pay for order, or "" if it can. It signs nothing.
func (r *Rail) Shortfall(ctx context.Context, order chain.Order) (string, error) {
	plan, err := r.Plan(ctx, order)
	if err != nil {
		return "", err
	}
	rent, err := r.rentMinimum(ctx)
	if err != nil {
		return "", err
	}
	return r.shortfall(ctx, plan, rent)
}

func (r *Rail) rentMinimum(ctx context.Context) (chain.Lamports, error) {
	minimum, err := r.Client.number(ctx, "getMinimumBalanceForRentExemption", 0)
	return chain.Lamports(minimum), err
}

func (r *Rail) shortfall(ctx context.Context, plan Plan, rent chain.Lamports) (string, error) {
	wallet := r.Key.PublicKey()
	balance, err := r.Client.Balance(ctx, wallet)
	if err != nil {
		return "", err
	}
	_, priority := r.Priority.price()
	need := (signatureFee + priority) * chain.Lamports(1+plan.Following)
	for _, amount := range plan.Pays {
		need += amount
	}
	if balance < need {
		return fmt.Sprintf("insufficient balance: wallet %s has %s SOL and needs %s SOL with fees; fund it", wallet, balance, need), nil
	}
	if left := balance - need + plan.Pays[wallet]; left < rent && (left > 0 || plan.Following > 0) {
		return fmt.Sprintf("wallet %s would be left with %s SOL, under the rent minimum of %s SOL; fund it", wallet, left, rent), nil
	}
	return "", nil
}

// affordable rejects what the runtime would: a wallet that is short, and any
// account left with something, but less than the rent minimum.
func (r *Rail) affordable(ctx context.Context, plan Plan) error {
	wallet := r.Key.PublicKey()
	rent, err := r.rentMinimum(ctx)
	if err != nil {
		return err
	}
	short, err := r.shortfall(ctx, plan, rent)
	if err != nil {
		return err
	}
	if short != "" {
		return fmt.Errorf("%w: %s", chain.ErrRejected, short)
	}
	for payee, amount := range plan.Pays {
		if payee == wallet || amount == 0 || amount >= rent {
			continue
		}
		has, err := r.Client.Balance(ctx, payee)
		if err != nil {
			return err
		}
		if has < rent-amount {
			return fmt.Errorf("%w: payee %s would be left with %s SOL, under the rent minimum of %s SOL; it must be paid more", chain.ErrRejected, payee, has+amount, rent)
		}
	}
	return nil
}

// Broadcast sends the stored bytes.
func (r *Rail) Broadcast(ctx context.Context, attempt chain.Attempt) error {
	slot, wire, err := unpack(attempt)
	if err != nil {
		return err
	}
	_, err = call[string](ctx, r.Client, "sendTransaction", nil, base64.StdEncoding.EncodeToString(wire),
		options{Encoding: "base64", Preflight: confirmed, MinContextSlot: r.Client.NotBefore(slot)})
	refusal, refused := errors.AsType[*rpcError](err)
	if !refused || refusal.Code != codePreflight {
		return err
	}
	says := func(code, words string) bool {
		return bytes.Contains(refusal.Data, []byte(`"`+code+`"`)) || bytes.Contains([]byte(refusal.Message), []byte(words))
	}
	switch {
	case says("AlreadyProcessed", "already been processed"):
		return nil
	case says("BlockhashNotFound", "Blockhash not found"): // it has expired, and Probe will soon prove that
		return fmt.Errorf("%w: %w", chain.ErrBusy, err)
	}
	return fmt.Errorf("%w: %w", chain.ErrRejected, err)
}
