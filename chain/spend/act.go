package spend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/guard"
)

const (
	resendAfter     = 2 * time.Second
	defaultPatience = 10 * time.Second
	gapKey          = "nonce-gap/"
)

// errEndRound ends a round early: the next observation will know more.
var errEndRound = errors.New("observe again")

// act signs what is reserved, and resends or reprices what has not landed. Only
// a failure of the store is an error; the rest is noted against its hold.
func (r *run) act(ctx context.Context, o observation) error {
	if !o.needsAction() {
		return nil
	}
	verdict, err := r.readSwitch(ctx)
	if err != nil {
		return err
	}
	if !verdict.Allowed {
		r.block(&RefusedError{verdict}, o.holds...)
		return nil
	}

	r.nonces = reservedBy(slices.Values(o.holds), o.attempts)
	for i, h := range o.holds {
		if h.Final || r.blocked[h.Key] {
			continue
		}
		attempt, err := r.nextAttempt(ctx, h, o)
		if errors.Is(err, errEndRound) {
			return nil
		}
		if err != nil {
			return err
		}
		if attempt == nil {
			continue
		}

		err = r.broadcast(ctx, h.Key, *attempt)
		if err == nil || attempt.Nonce == nil {
			continue
		}
		// Nothing after this nonce can land before it, so a failure ends the round.
		switch {
		case errors.Is(err, chain.ErrRejected):
			r.block(err, o.holds[i:]...)
		case errors.Is(err, chain.ErrBusy) && o.evidence[h.Key].Gap:
			continue // what fills the gap comes later in the round
		}
		return nil
	}
	return nil
}

func (r *run) readSwitch(ctx context.Context) (guard.Verdict, error) {
	q := r.withStanding(r.query(), "")
	q.Unbooked = true // the ledger is not needed
	v, err := r.Store.Read(ctx, q)
	if err != nil {
		return guard.Verdict{}, err
	}
	return switchVerdict(v), nil
}

func switchVerdict(v View) guard.Verdict {
	if v.StandingErr != nil {
		return guard.Failed(v.StandingErr)
	}
	return v.Standing.Switch.Verdict()
}

// block leaves the holds alone for the rest of the run, and notes why.
func (r *run) block(why error, holds ...Hold) {
	for _, h := range holds {
		r.problems[h.Key] = why
		r.blocked[h.Key] = true
	}
}

// nextAttempt is what to broadcast for h now, or nil.
func (r *run) nextAttempt(ctx context.Context, h Hold, o observation) (*chain.Attempt, error) {
	switch {
	case h.State == Reserved:
		return r.sign(ctx, h, chain.Order{MinNonce: o.nextNonce, Taken: slices.Clip(r.nonces.sorted)})
	case o.evidence[h.Key].Outcome == chain.Absent:
		return r.resendOrReprice(ctx, h, o)
	}
	return nil, nil
}

// resendOrReprice chooses what to send for a payment that is not in the chain:
// the same bytes, a dearer replacement, or for now nothing.
func (r *run) resendOrReprice(ctx context.Context, h Hold, o observation) (*chain.Attempt, error) {
	evidence := o.evidence[h.Key]
	live := h.live()
	newest := live[len(live)-1]
	sentAt, sent := r.sentAt[newest.ID]
	sinceSent := r.slept - sentAt

	patience := cmp.Or(r.Patience, defaultPatience) << min(len(live)-1, 10)
	overdue := o.now.Sub(newest.SignedAt) >= patience
	stalled := overdue && sent && sinceSent >= min(patience, time.Second)
	// Some nodes take nothing that is behind a gap, so it never counts as sent.
	turnedAway := overdue && errors.Is(r.problems[h.Key], chain.ErrBusy)
	underpriced := errors.Is(r.problems[h.Key], chain.ErrUnderpriced)

	switch {
	case h.State != Signed || h.expired(o.now):
		// Nothing new is signed for it.
	case evidence.Gap && (stalled || turnedAway):
		if err := r.fillGap(ctx, newest, o); err != nil {
			return nil, err
		}
	case evidence.Replaceable && (stalled || underpriced):
		attempt, err := r.sign(ctx, h, chain.Order{Replaces: &newest})
		if attempt != nil || err != nil || underpriced {
			return attempt, err
		}
		delete(r.blocked, h.Key) // the fee is at its ceiling, and what was sent may still land
	}
	if sent && sinceSent < resendAfter {
		return nil, nil
	}
	return &newest, nil
}

func (h Hold) fillsGap() bool { return strings.HasPrefix(h.Key, gapKey) && h.Amount.IsZero() }

// fillGap reserves a transfer of nothing to the wallet itself. It takes the
// lowest free nonce, which is the one that another program took and dropped.
func (r *run) fillGap(ctx context.Context, stuck chain.Attempt, o observation) error {
	if slices.ContainsFunc(o.holds, func(h Hold) bool { return h.Open() && h.fillsGap() }) {
		return nil
	}
	filler := Request{
		Key:      fmt.Sprintf("%s%d/%d", gapKey, *stuck.Nonce, o.now.UnixMilli()),
		Payee:    r.Account.Wallet,
		Task:     "fill a nonce that nothing uses",
		Deadline: o.now.Add(time.Minute),
	}
	_, _, err := r.reserve(ctx, Transfer, []Request{filler})
	if _, refused := errors.AsType[*RefusedError](err); refused {
		return nil
	}
	return cmp.Or(err, errEndRound)
}

// broadcast sends an attempt, and notes a failure against its hold.
func (r *run) broadcast(ctx context.Context, key string, attempt chain.Attempt) error {
	err := r.Rail.Broadcast(ctx, attempt)
	switch {
	case err == nil:
		if _, again := r.sentAt[attempt.ID]; !again {
			r.progress++
		}
		r.sentAt[attempt.ID] = r.slept
		return nil
	case errors.Is(err, chain.ErrRejected):
		r.blocked[key] = true
	case !errors.Is(err, chain.ErrBusy) && !errors.Is(err, chain.ErrUnderpriced):
		r.railFailed = true
	}
	r.problems[key] = err
	return err
}
