package spend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/guard"
)

const (
	resendAfter     = 2 * time.Second
	defaultPatience = 10 * time.Second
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
		r.blockByGuard(verdict, o.holds)
		return nil
	}
	if !r.withholdUnfunded(ctx, o) {
		return nil
	}

	r.nonces = reservedBy(slices.Values(o.holds), o.attempts)
	for i, h := range o.holds {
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
		case errors.Is(err, chain.ErrBusy) && r.behindGap(*attempt, o.evidence[h.Key]):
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

// blockByGuard is block for a stop or a halt, which cannot recall what was signed.
func (r *run) blockByGuard(verdict guard.Verdict, holds []Hold) {
	for _, h := range holds {
		var why error = &RefusedError{verdict}
		if h.State == Signed {
			why = fmt.Errorf("%w; %s", why, h.stillLive())
		}
		r.block(why, h)
	}
}

// nextAttempt is what to broadcast for h now, or nil.
func (r *run) nextAttempt(ctx context.Context, h Hold, o observation) (*chain.Attempt, error) {
	switch f := o.evidence[h.Key]; {
	case !o.unpaid(h):
		return nil, nil
	case r.blocked[h.Key]:
		return nil, r.endIfTakenBack(ctx, h, o)
	case f.ofRetired:
		return nil, r.fillGap(ctx, f.nonce, o)
	case len(h.live()) > 0:
		return r.resendOrReprice(ctx, h, o)
	case h.expired(o.now):
		r.block(fmt.Errorf("its deadline has passed, but %s", h.stillLive()), h)
	case h.State == Reserved, h.State == Signed && h.authorized():
		return r.sign(ctx, h, chain.Order{MinNonce: o.nextNonce, Taken: slices.Clip(r.noncesToAvoid(h))})
	}
	return nil, nil
}

// resendOrReprice chooses what to send for a payment that is not in the chain:
// the same bytes, a dearer or a newer replacement, or for now nothing.
func (r *run) resendOrReprice(ctx context.Context, h Hold, o observation) (*chain.Attempt, error) {
	evidence := o.evidence[h.Key]
	live := h.live()
	newest := live[len(live)-1]
	sentAt, sent := r.sentAt[newest.ID]
	sinceSent := r.slept - sentAt

	// A busy node may have another program's transaction at this nonce, which is
	// not to be outbid. Or it takes nothing that is behind a gap.
	busy := errors.Is(r.problems[h.Key], chain.ErrBusy)
	underpriced := errors.Is(r.problems[h.Key], chain.ErrUnderpriced)

	patience := cmp.Or(r.Patience, defaultPatience)
	unanswered := sent && sinceSent >= min(patience, time.Second)
	// The wait for a higher fee doubles with each signature. The wait for a filler
	// does not, or wakes that each renew the authorization would never outlast it.
	stalled := unanswered && o.now.Sub(newest.SignedAt) >= patience<<min(len(live)-1, 10)
	needsFiller := r.behindGap(newest, evidence) && (unanswered || busy) && o.now.Sub(live[0].SignedAt) >= patience

	switch {
	case !h.Open() || h.expired(o.now):
		// Nothing new is signed for it.
	case evidence.Expired && evidence.Replaceable:
		return r.sign(ctx, h, chain.Order{Replaces: &newest})
	case needsFiller:
		if err := r.fillGap(ctx, *newest.Nonce, o); err != nil {
			return nil, err
		}
	case evidence.Replaceable && (stalled && !busy || underpriced):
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

// broadcast sends an attempt, and notes a failure against its hold.
func (r *run) broadcast(ctx context.Context, key string, attempt chain.Attempt) error {
	err := r.Rail.Broadcast(ctx, attempt)
	switch {
	case err == nil:
		if _, again := r.sentAt[attempt.ID]; !again {
			r.progress++
		}
		r.sentAt[attempt.ID] = r.slept
		if errors.Is(r.problems[key], chain.ErrBusy) {
			delete(r.problems, key)
		}
		return nil
	case errors.Is(err, chain.ErrRejected):
		r.blocked[key] = true
	case !errors.Is(err, chain.ErrBusy) && !errors.Is(err, chain.ErrUnderpriced):
		r.railFailed = true
	}
	r.problems[key] = err
	return err
}
