package wakepurse

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/guard"
)

// The reasons of a [Refusal], besides those of packages guard, spend and x402.
const (
	BadRequest     guard.Reason = "bad-request"
	ReservedBefore guard.Reason = "reserved-before" // the call must not be made again
	NoSuchHold     guard.Reason = "no-such-hold"
	HoldClosed     guard.Reason = "hold-closed" // in another way than is asked now
	NotACall       guard.Reason = "not-a-call"
	NothingArrived guard.Reason = "nothing-arrived" // by the transaction of a claim
	NotMined       guard.Reason = "not-mined"       // and the claim could not be kept for a later wake
)

// soon is the wait after a passing fault, and the shortest that is ever advised.
const soon = 10 * time.Second

// Refusal is why an [Agent] did not do what was asked. It may be shown to the agent:
// it names no command, file or service of the owner's.
type Refusal struct {
	Reason  guard.Reason
	Message string
	// RetryAfter is the earliest at which the same request may pass, if nothing else
	// is spent. It is zero if waiting does not help.
	RetryAfter time.Duration
	// Hold is that of the request's key, if it has one.
	Hold spend.Hold

	cause error
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s: %s", r.Reason, r.Message) }

// Unwrap gives the cause, which is for the owner's eyes alone.
func (r *Refusal) Unwrap() error { return r.cause }

func badRequest(format string, args ...any) *Refusal {
	return &Refusal{Reason: BadRequest, Message: fmt.Sprintf(format, args...)}
}

func refusalOn(h spend.Hold, reason guard.Reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...), Hold: shownToAgent(h)}
}

// refuse puts err in words for the agent. What it leaves out goes to the log.
func (a *Agent) refuse(ctx context.Context, err error) *Refusal {
	if already, ok := errors.AsType[*Refusal](err); ok {
		return already
	}
	if errors.Is(err, spend.ErrKeyReused) {
		return &Refusal{Reason: x402.KeyReused, Message: "that key was used for a different request", cause: err}
	}
	v := verdictOf(err)
	r := &Refusal{Reason: v.Reason, Message: wordsForAgent(v), cause: err}
	if v.Reason == guard.Undecided {
		r.RetryAfter = soon
	}
	if r.Message != v.Detail && v.Reason != guard.Stopped && !errors.Is(ctx.Err(), context.Canceled) {
		a.purse.warn(ctx, "the agent was refused: "+v.String())
	}
	return r
}

// refusePayment is refuse, with the time at which the guard may allow pay.
func (a *Agent) refusePayment(ctx context.Context, pay guard.Payment, err error) *Refusal {
	r := a.refuse(ctx, err)
	switch r.Reason {
	case guard.OverWindowCap, guard.OverPayeeCap, guard.OverSourceCap, guard.OverLossLimit, guard.BelowReserve:
		r.RetryAfter = a.purse.waitFor(ctx, pay)
	}
	return r
}

// wordsForAgent passes on only the details that are known to be figures. Any other
// may quote a command, as the kill switch's note does, or a path or a host.
func wordsForAgent(v guard.Verdict) string {
	switch v.Reason {
	case guard.OverSingleLimit, guard.OverWindowCap, guard.OverPayeeCap, guard.OverSourceCap, guard.OverLossLimit,
		guard.BelowReserve, guard.PayeeNotAllowed, spend.NotSignable, spend.NonceTaken,
		x402.BadOffer, x402.NoPayableOffer, x402.BodyTooLarge:
		return v.Detail
	case guard.Stopped:
		return "spending is stopped until the owner lets it go on"
	case guard.Undecided:
		return "the books, the key or the chain's node could not be used; the owner's log has the cause"
	}
	return "spending is halted until the owner mends the books"
}
