package solana

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	sol "github.com/gagliardetto/solana-go"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// recentSlots is how far back every node knows statuses without its history.
const recentSlots = 300

type status struct {
	Slot  uint64         `json:"slot"`
	Err   jsontext.Value `json:"err"`
	Level string         `json:"confirmationStatus"`
}

// statuses has no minContextSlot, and its slot is of the processed level.
func (c *Client) statuses(ctx context.Context, ids []string, history bool) (atSlot[[]*status], error) {
	return call(ctx, c, "getSignatureStatuses", func(reply atSlot[[]*status]) error {
		if len(reply.Value) != len(ids) {
			return fmt.Errorf("%d answers about %d signatures", len(reply.Value), len(ids))
		}
		return nil
	}, ids, options{SearchHistory: history})
}

// Probe gives the evidence on each payment. A confirmed block counts as final.
func (r *Rail) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	evidence := make([]chain.Evidence, len(payments))
	for i, attempts := range payments {
		// A payment is signed anew only once it is dead, so one attempt lives.
		var err error
		if len(attempts) != 1 {
			err = fmt.Errorf("a payment has %d live transactions", len(attempts))
		} else {
			evidence[i], err = r.probe(ctx, attempts[0])
		}
		if err != nil {
			evidence[i] = chain.Evidence{Outcome: chain.Unknown, Err: err}
		}
	}
	return evidence
}

func (r *Rail) probe(ctx context.Context, a chain.Attempt) (chain.Evidence, error) {
	signedAt, wire, err := unpack(a)
	if err != nil {
		return chain.Evidence{}, err
	}
	e, _, err := r.look(ctx, a.ID, wire, false)
	if err != nil || e.Outcome != chain.Absent {
		return e, err
	}
	// One reply gives the height and its slot, so both are of the same node. The
	// status is asked for after it: the other way round, the transaction could
	// land in between.
	tip, err := call[struct {
		Slot   uint64 `json:"absoluteSlot"`
		Height uint64 `json:"blockHeight"`
	}](ctx, r.Client, "getEpochInfo", nil, options{Commitment: "finalized"})
	if err != nil || tip.Height <= a.Expiry {
		return e, err
	}
	e, slot, err := r.look(ctx, a.ID, wire, true)
	if err != nil || e.Outcome != chain.Absent || slot < tip.Slot || tip.Slot == 0 {
		return e, err
	}
	if slot >= signedAt+recentSlots {
		if first, err := r.Client.FirstSlot(ctx); err != nil {
			return e, err
		} else if first > signedAt {
			return e, errPruned
		}
	}
	r.Client.NotBefore(tip.Slot)
	return r.searchWallet(ctx, a.ID, wire, signedAt)
}

// searchWallet looks for an expired transaction among the wallet's own. A node
// whose history store fails gives no status, just as for one that never landed,
// but it refuses to list.
func (r *Rail) searchWallet(ctx context.Context, id string, wire []byte, signedAt uint64) (chain.Evidence, error) {
	const pageSize, maxPages = 1000, 20
	before := ""
	for range maxPages {
		page, err := r.Client.Mentions(ctx, r.Key.PublicKey(), before, "", pageSize)
		if err != nil {
			return chain.Evidence{}, err
		}
		if i := slices.IndexFunc(page, func(m Mention) bool { return m.Signature == id }); i >= 0 {
			return landed(id, wire, page[i].Slot, page[i].Err), nil
		}
		if len(page) < pageSize || page[pageSize-1].Slot < signedAt {
			return chain.Evidence{Outcome: chain.Dead, Detail: "its blockhash expired before it landed"}, nil
		}
		before = page[len(page)-1].Signature
	}
	return chain.Evidence{}, fmt.Errorf("the wallet's newest %d transactions do not reach back to this one", pageSize*maxPages)
}

var errPruned = errors.New("the node's history does not reach back to this transaction; resume against an RPC address with full history")

// look reads one status, and the slot that the answering node had reached.
func (r *Rail) look(ctx context.Context, id string, wire []byte, history bool) (chain.Evidence, uint64, error) {
	reply, err := r.Client.statuses(ctx, []string{id}, history)
	if err != nil {
		return chain.Evidence{}, 0, err
	}
	s := reply.Value[0]
	switch {
	case s == nil:
		return chain.Evidence{Outcome: chain.Absent}, reply.Context.Slot, nil
	case s.Level != confirmed && s.Level != "finalized":
		// It may be rolled back, and will usually be confirmed within a second,
		// so it is waited for like one that is absent. Slot 0 proves nothing.
		return chain.Evidence{Outcome: chain.Absent}, 0, nil
	}
	r.Client.NotBefore(s.Slot)
	return landed(id, wire, s.Slot, s.Err), reply.Context.Slot, nil
}

// landed is the evidence on a transaction in a confirmed block.
func landed(id string, wire []byte, slot uint64, failure jsontext.Value) chain.Evidence {
	e := chain.Evidence{Outcome: chain.Confirmed, ID: id, Block: slot, Final: true, Fee: decimal.NewFromUint64(uint64(feeOf(wire)))}
	if failed(failure) {
		e.Outcome, e.Detail = chain.Reverted, "it failed on chain with "+safetext.Clip(safetext.Line(string(failure)), 200)
	}
	return e
}

// feeOf is what one of our transactions costs, by the price that it states.
func feeOf(wire []byte) chain.Lamports {
	tx, err := sol.TransactionFromBytes(wire)
	if err != nil {
		return signatureFee
	}
	for _, in := range tx.Message.Instructions {
		if program, _ := tx.Message.Program(in.ProgramIDIndex); program == sol.ComputeBudget && len(in.Data) == 9 {
			_, fee := Priority{MicroLamports: binary.LittleEndian.Uint64(in.Data[1:]), Max: math.MaxUint64}.price()
			return signatureFee + fee
		}
	}
	return signatureFee
}
