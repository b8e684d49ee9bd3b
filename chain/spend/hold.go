package spend

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
)

// Bounds on a request, far above real use.
const (
	maxNameBytes = 256
	maxDataBytes = 16 << 10
)

// Request is a spend that someone wants to make.
type Request struct {
	// Key names the purpose, such as "invoice/17". Ask again with the same key
	// after any failure: that is what makes a retry safe.
	Key string `json:"key"`
	// Amount is in whole units of the asset. For a call it is the most that
	// the call may cost.
	Amount decimal.Decimal `json:"amount"`
	Payee  string          `json:"payee,omitempty"`
	// Source is the earning source that a call serves. Without one it is the
	// wallet's alone, as a transfer always is.
	Source string `json:"source,omitempty"`
	Task   string `json:"task,omitempty"`
	Data   []byte `json:"data,omitempty"` // for the rail
	// Deadline, if set, is when a transfer stops being worth signing. One that
	// has no live transaction then is released; one that has a nonce may still
	// be repriced. It is not compared on a repeat.
	Deadline time.Time `json:"deadline,omitzero"`
}

// Validate says why no hold could be made of r, whatever the policy.
func (r Request) Validate() error {
	for _, name := range []string{r.Key, r.Payee, r.Source} {
		if len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("a key, payee or source is text of at most %d bytes, with no control codes", maxNameBytes)
		}
	}
	switch {
	case strings.TrimSpace(r.Key) == "":
		return errors.New("a request needs a key")
	case len(r.Task)+len(r.Data) > maxDataBytes || !utf8.ValidString(r.Task):
		return fmt.Errorf("%s: the task must be UTF-8, and with the data at most %d bytes", r.Key, maxDataBytes)
	case ledger.CheckAmount(r.Amount) != nil || r.Amount.IsNegative():
		return fmt.Errorf("%s: the amount is negative or out of range", r.Key)
	}
	return nil
}

// same reports whether o is a repeat of r.
func (r Request) same(o Request) bool {
	samePayment := r.Amount.Equal(o.Amount) && r.Payee == o.Payee && bytes.Equal(r.Data, o.Data)
	samePurpose := r.Source == o.Source && r.Task == o.Task
	return samePayment && samePurpose
}

// Kind says who moves the money of a hold.
type Kind string

// The kinds of hold.
const (
	Call     Kind = "call"     // the host does, and the cost goes into the ledger
	Transfer Kind = "transfer" // the engine does, as a payout that the ledger does not show
	Adopted  Kind = "adopted"  // another tool did, and it counts like a Transfer
	Purchase Kind = "purchase" // the payee does, with our authorization, and the cost goes into the ledger
	// Missing stands for money that the wallet lacks, and that the books cannot
	// explain. It stays Reserved until they can, and only reconciling changes it.
	Missing Kind = "missing"
)

// InLedger reports whether a settled hold of this kind has its cost in the ledger.
// Any other is a payout.
func (k Kind) InLedger() bool { return k == Call || k == Purchase }

// State is how far a hold has come.
type State string

// The states of a hold. The first two are open.
const (
	Reserved State = "reserved" // nothing that was signed for it can pay
	Signed   State = "signed"   // something may, or may have
	Settled  State = "settled"  // the money left
	Reverted State = "reverted" // a plain transfer failed, and only its fee was paid
	Released State = "released" // given up, with nothing paid
)

// Hold is a request and what became of it.
type Hold struct {
	chain.Account
	Request
	Kind  Kind  `json:"kind"`
	State State `json:"state"`
	// Final means the hold never changes again. Before that, a reorg can take
	// a Settled or Reverted transfer back to Signed.
	Final     bool      `json:"final"`
	CreatedAt time.Time `json:"created_at"`
	ClosedAt  time.Time `json:"closed_at,omitzero"`

	Cost  decimal.Decimal `json:"cost,omitzero"` // what left, once Settled
	Tx    string          `json:"tx,omitempty"`  // the transaction that paid, if it is known
	Block uint64          `json:"block,omitzero"`
	Fee   decimal.Decimal `json:"fee,omitzero"` // in the chain's smallest unit
	// FoundOnChain means that the token shows the debt as paid, by no transaction
	// of these books. Unless a log showed what was paid, AmountUnknown is set too,
	// and the Cost is taken to be the Amount.
	FoundOnChain  bool `json:"found_on_chain,omitzero"`
	AmountUnknown bool `json:"amount_unknown,omitzero"`
	// Note is the last thing that went wrong.
	Note string `json:"note,omitempty"`
	// Attempts is every transaction ever signed for the hold.
	Attempts []chain.Attempt `json:"attempts,omitempty"`
}

// Open reports whether the money may yet leave.
func (h Hold) Open() bool { return h.State == Reserved || h.State == Signed }

// noteNotFinal is how a journal records that a hold awaits finality. It reads as
// a sentence, but it is part of the stored format, and must never be reworded.
const noteNotFinal = "it is in a block that is not final enough yet"

// AwaitsFinality reports whether, when Send or Resume last left h open, all that
// was missing was the finality that the rail asks for.
func (h Hold) AwaitsFinality() bool { return h.State != Settled && h.Note == noteNotFinal }

// LiveUntil is when the last authorization of a Signed hold expires. Until then
// anyone who has seen it can submit it. It is zero for a plain transfer, which
// can land until its nonce is used.
func (h Hold) LiveUntil() (until time.Time) {
	if !h.authorized() {
		return until
	}
	for _, a := range h.Attempts {
		if a.Authorization.ValidBefore.After(until) {
			until = a.Authorization.ValidBefore
		}
	}
	return until
}

// authorized reports whether h has been signed, and only as an authorization. A
// plain transfer may follow authorizations that have expired, and never the reverse.
func (h Hold) authorized() bool {
	return len(h.Attempts) > 0 && h.Attempts[len(h.Attempts)-1].Authorization != nil
}

// share is the UBI share that h pays, if it pays one.
func (h Hold) share() (debt.Share, bool) { return debt.ShareOf(h.Key, h.Payee, h.Task) }

// live is the attempts that may still be sent.
func (h Hold) live() []chain.Attempt {
	return slices.DeleteFunc(slices.Clone(h.Attempts), func(a chain.Attempt) bool { return a.Dead })
}

// nonce is the one that the live attempts share.
func (h Hold) nonce() (uint64, bool) {
	if len(h.Attempts) == 0 {
		return 0, false
	}
	newest := h.Attempts[len(h.Attempts)-1]
	if newest.Dead || newest.Nonce == nil {
		return 0, false
	}
	return *newest.Nonce, true
}

// Usage is what one hold adds to its account's totals. A Store keeps the sums,
// so that a reservation costs the same however long the history is.
type Usage struct {
	Held decimal.Decimal // also summed for each source
	Paid decimal.Decimal
	// Floating counts against every window, because it is not yet known when,
	// or whether, it leaves for good.
	Floating decimal.Decimal
	// Spent counts against the windows that include the hold's ClosedAt. Only
	// a Final hold has it, or a NextNonce.
	Spent     decimal.Decimal
	NextNonce uint64
	Attempts  int64 // how many transactions were ever signed for the hold

	// Floating and Spent also count against the caps of this Payee and Source,
	// where they are not empty. They are a guard.PayeeKey and a ledger.SourceKey.
	Payee, Source string
	// IsLoss means that Floating and Spent also count against the loss limit: they
	// are not UBI, and the ledger does not show them.
	IsLoss bool
}

// Usage is h's share of the totals.
func (h Hold) Usage() Usage {
	var u Usage
	if h.Kind == Missing { // it is off what may be spent, and under no cap
		u.Held = h.Amount
		return u
	}
	if h.Kind != Purchase { // which takes no nonce of the wallet, so no transfer need know of it
		u.Attempts = int64(len(h.Attempts))
	}
	switch {
	case h.Open(), h.State == Reverted && !h.Final: // a reorg can make it succeed after all
		u.Held = h.Amount
		u.Floating = h.Amount
	case h.State == Settled && h.Final:
		u.Spent = h.Cost
	case h.State == Settled:
		u.Floating = h.Cost
	}
	if h.State == Settled && !h.Kind.InLedger() {
		u.Paid = h.Cost
	}
	if nonce, ok := h.nonce(); ok && h.Final {
		u.NextNonce = nonce + 1
	}
	u.Source = ledger.SourceKey(h.Source)
	if !h.isUBI() {
		booked := h.State == Settled && h.Kind.InLedger()
		u.IsLoss = !booked
		u.Payee = guard.PayeeKey(h.Payee)
	}
	return u
}

// isUBI reports whether h pays a UBI share, or is one that another tool paid.
func (h Hold) isUBI() bool {
	switch h.Kind {
	case Transfer:
		_, isShare := h.share()
		return isShare
	case Adopted:
		return strings.HasPrefix(h.Key, "ubi-ledger/")
	}
	return false
}

// closed is h ended for good in the given state.
func (h Hold) closed(state State, cost decimal.Decimal, now time.Time) Hold {
	h.State = state
	h.Cost = cost
	h.ClosedAt = now
	h.Final = true
	return h
}

// released is h given up. Any nonce that it still had is free for another hold.
func (h Hold) released(now time.Time) Hold {
	return h.retired().closed(Released, decimal.Decimal{}, now)
}

// retired is h with none of its transactions ever to be sent again.
func (h Hold) retired() Hold {
	h.Attempts = slices.Clone(h.Attempts)
	for i := range h.Attempts {
		h.Attempts[i].Dead = true
		h.Attempts[i].Raw = nil
	}
	return h
}
