package spend

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
)

// withEvidence is h after the chain gave evidence, and whether that changed it.
func (h Hold) withEvidence(f finding, now time.Time) (Hold, bool) {
	was := h
	switch f.Outcome {
	case chain.Confirmed:
		h = h.paid(f.Evidence, now)
	case chain.Reverted:
		h = h.landed(Reverted, decimal.Decimal{}, f.Evidence, now)
	case chain.Cancelled:
		h = h.reopened(Reserved, f.Detail).released(now)
	case chain.Dead:
		h = h.dead(f.Evidence)
	case chain.Absent:
		h = h.absent(f)
	}
	if h.Final {
		h = h.withoutRaw()
	}
	moved := h.Tx != was.Tx || h.Block != was.Block || len(h.live()) != len(was.live())
	restated := !h.Open() && (h.Note != was.Note || !h.Cost.Equal(was.Cost))
	return h, h.State != was.State || h.Final || moved || restated
}

// paid is h with its money gone.
func (h Hold) paid(e chain.Evidence, now time.Time) Hold {
	paidByLive := slices.ContainsFunc(h.live(), func(a chain.Attempt) bool { return a.ID == e.ID })
	if _, hasNonce := h.nonce(); hasNonce && !paidByLive {
		h = h.retired() // which frees its nonce
	}
	if e.ID == "" && h.State == Settled { // this node knows less than the one before
		h.Final = e.Final
		h.Note = e.Detail
		return h
	}
	cost := h.Amount
	if e.Amount.Valid {
		cost = e.Amount.Decimal
	}
	h = h.landed(Settled, cost, e, now)
	h.FoundOnChain = e.Found
	h.AmountUnknown = e.Found && !e.Amount.Valid
	return h
}

// dead is h with nothing left that can pay. An authorization that has expired
// keeps its transaction's nonce if that is still free, so that the next one takes
// its place and leaves no gap.
func (h Hold) dead(e chain.Evidence) Hold {
	h = h.reopened(Reserved, e.Detail)
	if h.authorized() && e.Replaceable {
		return h
	}
	return h.retired()
}

// absent is h with nothing paid as of the finding's block.
func (h Hold) absent(f finding) Hold {
	switch {
	case !h.Open() && f.Block < h.Block:
		return h // the node only lags
	case !h.Open():
		h = h.reopened(Signed, "a reorg took its transaction out of the chain")
	case f.ofRetired:
		h = h.reopened(Signed, "a reorg freed the nonce of a transaction that had been taken for dead")
	}
	if !h.authorized() || f.Replaceable {
		return h
	}
	h = h.retired()
	if h.fillsGap() { // its authorization moves nothing, and is not worth waiting out
		h.State = Reserved
	}
	return h
}

// landed is h with its transaction in the block that e names.
func (h Hold) landed(state State, cost decimal.Decimal, e chain.Evidence, now time.Time) Hold {
	if state != h.State || e.Block != h.Block {
		h.ClosedAt = now
	}
	h.State = state
	h.Cost = cost
	h.Tx = e.ID
	h.Block = e.Block
	h.Fee = e.Fee
	h.Final = e.Final
	h.Note = e.Detail
	return h
}

// reopened is h open again, with no transaction in any block.
func (h Hold) reopened(state State, note string) Hold {
	h.State = state
	h.Note = note
	h.Cost = decimal.Decimal{}
	h.Tx = ""
	h.Block = 0
	h.Fee = decimal.Decimal{}
	h.FoundOnChain = false
	h.AmountUnknown = false
	h.ClosedAt = time.Time{}
	return h
}

// WithoutSignedBytes is h as it may be shown. Its signed bytes would let anyone
// submit the payment, and its Data means nothing to a reader.
func (h Hold) WithoutSignedBytes() Hold {
	h.Data = nil
	return h.withoutRaw()
}

// withoutRaw is h without the signed bytes, which are never sent again.
func (h Hold) withoutRaw() Hold {
	h.Attempts = slices.Clone(h.Attempts)
	for i := range h.Attempts {
		h.Attempts[i].Raw = nil
	}
	return h
}

// stillLive says what of a Signed hold cannot be recalled.
func (h Hold) stillLive() string {
	if until := h.LiveUntil(); !until.IsZero() {
		return "its authorization can be used until " + until.UTC().Format(time.RFC3339)
	}
	return "its transaction may still land"
}
