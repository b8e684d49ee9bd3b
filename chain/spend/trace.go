package spend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
)

// traceBatch is how many purchases are asked about before the answers are stored.
const traceBatch = 200

// SellerSaid is what came back for a purchase. None of it closes a hold.
type SellerSaid struct {
	// Tx is the transaction that the seller says paid it.
	Tx string
	// Problem becomes the hold's Note, if it stays open.
	Problem string
}

// CheckPurchase asks the token about one purchase, and books its cost if it is
// paid. It returns the hold as it then stands, even with an error. It sends
// nothing, so it runs under the kill switch too.
func (e *Engine) CheckPurchase(ctx context.Context, key string, said SellerSaid) (Hold, error) {
	holds, err := e.Holds(ctx, key)
	hold, known := holds[key]
	switch {
	case err != nil:
		return Hold{}, err
	case !known:
		return Hold{}, fmt.Errorf("%s: %w", key, ErrNoHold)
	case hold.Kind != Purchase:
		return Hold{}, fmt.Errorf("%s: %w", key, ErrKeyReused)
	case !hold.Open():
		return hold, nil
	}
	return e.checkPurchase(ctx, hold, said)
}

func (e *Engine) checkPurchase(ctx context.Context, h Hold, said SellerSaid) (Hold, error) {
	traces, err := e.trace(ctx, []Hold{h}, said)
	if err != nil {
		return h, err
	}
	changed, err := e.storeTraces(ctx, traces)
	if len(changed) > 0 {
		h = changed[0]
	}
	return h, cmp.Or(err, traces[0].evidence.Err)
}

// checkPurchases is CheckPurchase for all that are not final, oldest first. It
// counts those that are final now.
func (e *Engine) checkPurchases(ctx context.Context) (final int, _ error) {
	v, err := e.Store.Read(ctx, Query{Account: e.Account, Unfinished: true})
	if err != nil {
		return 0, err
	}
	return e.checkPurchasesIn(ctx, v)
}

func (e *Engine) checkPurchasesIn(ctx context.Context, unfinished View) (final int, _ error) {
	purchases := slices.DeleteFunc(slices.Collect(maps.Values(unfinished.Holds)), func(h Hold) bool { return h.Kind != Purchase })
	slices.SortFunc(purchases, func(a, b Hold) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Key, b.Key))
	})
	var unanswered error
	for batch := range slices.Chunk(purchases, traceBatch) {
		traces, err := e.trace(ctx, batch, SellerSaid{})
		if err != nil {
			return final, err
		}
		changed, err := e.storeTraces(ctx, traces)
		final += len(slices.DeleteFunc(changed, func(h Hold) bool { return !h.Final }))
		if err != nil {
			return final, err
		}
		for _, t := range traces {
			if t.hold.Open() && t.evidence.Err != nil && unanswered == nil {
				unanswered = fmt.Errorf("%s: %w: %w", t.hold.Key, ErrOpen, t.evidence.Err)
			}
		}
	}
	return final, unanswered
}

// trace is what was learned about one purchase.
type trace struct {
	hold     Hold // as it was before
	said     SellerSaid
	evidence chain.Evidence
}

func (e *Engine) trace(ctx context.Context, holds []Hold, said SellerSaid) ([]trace, error) {
	rail, ok := e.Rail.(chain.PurchaseRail)
	if !ok {
		return nil, errNoPurchaseRail
	}
	said.Tx, _ = ledger.TxHash(said.Tx)
	asked := make([]chain.Purchase, len(holds))
	for i, h := range holds {
		if !h.authorized() {
			return nil, fmt.Errorf("%s: the store did not keep its authorization", h.Key)
		}
		a := h.Attempts[0]
		asked[i] = chain.Purchase{Authorization: *a.Authorization, Tx: cmp.Or(h.Tx, said.Tx, a.ID), PaidIn: h.Block, JustPaid: said.Tx != ""}
	}
	answers := rail.Trace(ctx, asked)
	if len(answers) != len(asked) {
		return nil, fmt.Errorf("the rail gave %d answers about %d purchases", len(answers), len(asked))
	}
	traces := make([]trace, len(holds))
	for i, h := range holds {
		traces[i] = trace{h, said, answers[i]}
	}
	return traces, nil
}

// storeTraces returns the holds that the traces change, as they are now. Each one
// that needs a ledger line is a Change of its own, and the rest share one.
func (e *Engine) storeTraces(ctx context.Context, traces []trace) (changed []Hold, failures error) {
	var groups [][]trace
	var withoutLine []trace
	for _, t := range traces {
		switch after, line := t.apply(t.hold, time.Time{}); {
		case line != nil:
			groups = append(groups, []trace{t})
		case purchaseChanged(t.hold, after):
			withoutLine = append(withoutLine, t)
		}
	}
	if withoutLine != nil {
		groups = append(groups, withoutLine)
	}
	for _, group := range groups {
		holds, err := e.storeTogether(ctx, group)
		if err != nil {
			return changed, err
		}
		changed = append(changed, holds...)
	}
	return changed, nil
}

var errSecondLine = errors.New("other processes have moved these purchases on; try again")

// storeTogether applies the traces to the holds as they are under the lock. A
// purchase has one authorization for good, so evidence is never about another.
func (e *Engine) storeTogether(ctx context.Context, traces []trace) (holds []Hold, _ error) {
	q := e.query()
	for _, t := range traces {
		q.Keys = append(q.Keys, t.hold.Key)
	}
	err := e.Store.Update(ctx, q, func(v View) (change Change, _ error) {
		holds = nil
		for _, t := range traces {
			before, known := v.Holds[t.hold.Key]
			if !known {
				return Change{}, fmt.Errorf("%s: %w", t.hold.Key, ErrNoHold)
			}
			after, line := t.apply(before, v.Now)
			if line != nil && change.Cost != nil {
				return Change{}, errSecondLine
			}
			if line != nil {
				complete, err := line.Complete(v.Now)
				if err != nil {
					return Change{}, err
				}
				change.Cost = &complete
			}
			if purchaseChanged(before, after) {
				change.Holds = append(change.Holds, after)
			}
			holds = append(holds, after)
		}
		return change, nil
	})
	return holds, err
}

func purchaseChanged(was, is Hold) bool {
	if was.Final {
		return false
	}
	moved := is.Tx != was.Tx || is.Block != was.Block || is.Attempts[0].ID != was.Attempts[0].ID
	return is.State != was.State || is.Final || is.Note != was.Note || moved
}

// apply is h after the trace, with the ledger line that this takes, if any.
//
// A booked cost stays booked through a reorg, since the authorization can still be
// used. It is taken back only when it never can be.
func (t trace) apply(h Hold, now time.Time) (Hold, *ledger.Entry) {
	e := t.evidence
	switch {
	case h.Final:
		return h, nil
	case e.Outcome == chain.Dead, e.Outcome == chain.Cancelled:
		var line *ledger.Entry
		if h.State == Settled {
			line = &ledger.Entry{
				Time:   h.ClosedAt, // as the cost's, so that the two leave the loss limit's window together
				Wallet: h.Wallet, Source: h.Source, Task: "undone by a reorg: " + h.Task, Cost: h.Cost.Neg(), FillID: debt.Undone(h.Key),
			}
		}
		return h.reopened(Reserved, e.Detail).released(now), line
	case h.State == Settled:
		return h.seenAgain(e), nil
	case e.Outcome == chain.Confirmed:
		h = h.bought(e, now)
		return h, new(h.CostLine())
	}
	h.Attempts = slices.Clone(h.Attempts)
	h.Attempts[0].ID = cmp.Or(e.ID, t.said.Tx, h.Attempts[0].ID)
	h.Note = cmp.Or(t.said.Problem, h.Note)
	if e.Outcome == chain.Included {
		h.Note = noteNotFinal
	}
	return h, nil
}

// bought is an open purchase whose authorization the token shows as used.
func (h Hold) bought(e chain.Evidence, now time.Time) Hold {
	h.FoundOnChain = h.State == Reserved
	h.AmountUnknown = h.FoundOnChain && !e.Amount.Valid
	cost := h.Amount
	if e.Amount.Valid {
		cost = e.Amount.Decimal
	}
	e.Fee = decimal.Decimal{} // the payee paid it
	return h.landed(Settled, cost, e, now).withoutRaw()
}

// seenAgain is a settled purchase after more evidence that leaves its cost booked.
func (h Hold) seenAgain(e chain.Evidence) Hold {
	switch {
	case e.Outcome == chain.Confirmed:
		h.Final = e.Final
		h.Note = e.Detail
		if e.ID != "" {
			h.Tx = e.ID
			h.Block = e.Block
		}
	case e.Outcome == chain.Absent && e.Block >= h.Block:
		h.Note = "a reorg took its payment out of the chain; its cost is taken back if the authorization expires unused"
	}
	return h
}
