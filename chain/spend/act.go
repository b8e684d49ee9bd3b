package spend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/guard"
)

const (
	resendAfter = 2 * time.Second
	// maxAttempts bounds the transactions of one hold, and so its record.
	maxAttempts = 200
	gapKey      = "nonce-gap/"
)

// act signs what is reserved, and resends or reprices what has not landed. Only
// a failure of the store is an error; the rest is noted against its hold.
func (r *run) act(ctx context.Context, l look) error {
	work := false
	for _, h := range l.holds {
		work = work || h.Open() || l.evidence[h.Key].Outcome == chain.Absent
	}
	if !work {
		return nil
	}
	q := r.withStanding(r.query(), "")
	q.Unbooked = true // only the switch matters here
	v, err := r.Store.Read(ctx, q)
	if err != nil {
		return err
	}
	if verdict := switchVerdict(v); !verdict.Allowed {
		r.blockFrom(l.holds, &RefusedError{verdict})
		return nil
	}

	r.claims = claimsOf(slices.Values(l.holds), l.attempts)
	for i, h := range l.holds {
		if h.Final || r.blocked[h.Key] {
			continue
		}
		var attempt *chain.Attempt
		if h.State == Reserved {
			attempt, err = r.sign(ctx, h, chain.Order{MinNonce: l.nextNonce, Taken: slices.Clip(r.claims.nonces)})
		} else if e := l.evidence[h.Key]; e.Outcome == chain.Absent {
			attempt, err = r.revive(ctx, h, e, l)
		}
		if errors.Is(err, errWait) {
			return nil
		} else if err != nil {
			return err
		}
		if attempt == nil {
			continue
		}
		// Nothing after this nonce can land before it, so a failure ends the round.
		if err := r.broadcast(ctx, h.Key, *attempt); errors.Is(err, chain.ErrRejected) && attempt.Nonce != nil {
			r.blockFrom(l.holds[i:], err)
			return nil
		} else if errors.Is(err, chain.ErrBusy) && l.evidence[h.Key].Gap {
			continue // what fills the gap comes later in the round
		} else if err != nil && attempt.Nonce != nil {
			return nil // noted against the hold
		}
	}
	return nil
}

// errWait ends a round early: the next look will know more.
var errWait = errors.New("look again")

func switchVerdict(v View) guard.Verdict {
	if v.StandingErr != nil {
		return guard.Failed(v.StandingErr)
	}
	return v.Standing.Switch.Verdict()
}

func (r *run) blockFrom(holds []Hold, why error) {
	for _, h := range holds {
		r.problems[h.Key], r.blocked[h.Key] = why, true
	}
}

// revive chooses what to send for a payment that is not in the chain: the same
// bytes, a dearer replacement, or for now nothing.
func (r *run) revive(ctx context.Context, h Hold, e chain.Evidence, l look) (*chain.Attempt, error) {
	live := h.live()
	newest := live[len(live)-1]
	sentAt, sent := r.sent[newest.ID]
	underpriced := errors.Is(r.problems[h.Key], chain.ErrUnderpriced)
	patience := cmp.Or(r.Patience, 10*time.Second) << min(len(live)-1, 10)
	overdue := l.now.Sub(newest.SignedAt) >= patience
	stale := overdue && sent && r.slept-sentAt >= min(patience, time.Second)
	// Some nodes take nothing that is behind a gap, so it never counts as sent.
	turnedAway := overdue && errors.Is(r.problems[h.Key], chain.ErrBusy)

	switch {
	case h.State != Signed || h.expired(l.now):
	case (stale || turnedAway) && e.Gap:
		if err := r.fillGap(ctx, newest, l); err != nil {
			return nil, err
		}
	case (stale || underpriced) && e.Replaceable:
		attempt, err := r.sign(ctx, h, chain.Order{Replaces: &newest})
		if attempt != nil || err != nil || underpriced {
			return attempt, err
		}
		delete(r.blocked, h.Key) // the fee is at its ceiling, and what is out there may still land
	}
	if sent && r.slept-sentAt < resendAfter {
		return nil, nil
	}
	return &newest, nil
}

func (h Hold) fillsGap() bool { return strings.HasPrefix(h.Key, gapKey) && h.Amount.IsZero() }

// fillGap reserves a transfer of nothing to the wallet itself. It takes the
// lowest free nonce, which is the one that another program took and dropped.
func (r *run) fillGap(ctx context.Context, stuck chain.Attempt, l look) error {
	if slices.ContainsFunc(l.holds, func(h Hold) bool { return h.Open() && h.fillsGap() }) {
		return nil
	}
	filler := Request{
		Key: fmt.Sprintf("%s%d/%d", gapKey, *stuck.Nonce, l.now.UnixMilli()), Payee: r.Account.Wallet,
		Task: "fill a nonce that nothing uses", Deadline: l.now.Add(time.Minute),
	}
	_, _, err := r.reserve(ctx, Transfer, []Request{filler})
	if _, refused := errors.AsType[*RefusedError](err); refused {
		return nil
	}
	return cmp.Or(err, errWait)
}

// sign has the rail sign, outside the lock, and then stores the attempt unless
// the hold or its nonce went to another process meanwhile. It returns only an
// attempt that is durable; any other is dropped unsent, and so never existed.
func (r *run) sign(ctx context.Context, h Hold, order chain.Order) (*chain.Attempt, error) {
	order.Payee, order.Amount, order.Data = h.Payee, h.Amount, h.Data
	attempt, err := chain.Attempt{}, fmt.Errorf("%w: it was signed %d times already", chain.ErrRejected, maxAttempts)
	if len(h.Attempts) < maxAttempts {
		attempt, err = r.Rail.Sign(ctx, order)
	}
	if errors.Is(err, chain.ErrRejected) {
		r.blockFrom([]Hold{h}, err)
		return nil, nil
	} else if err != nil {
		r.problems[h.Key], r.failed = err, true
		return nil, errWait
	}

	q := r.withStanding(r.query(h.Key), h.Source)
	q.Unfinished, q.Unbooked = !r.claims.counted, q.Unbooked || order.Replaces != nil
	err = r.Store.Update(ctx, q, func(v View) (Change, error) {
		// Where there is a count, it decides: the holds leave out what is final.
		if r.claims.counted = v.Attempts != 0; q.Unfinished && !r.claims.counted {
			r.claims = claimsOf(maps.Values(v.Holds), 0)
		}
		current := v.Holds[h.Key]
		if !unchanged(h, current) || current.expired(v.Now) || order.Replaces == nil && !r.claims.free(attempt, v) {
			return Change{}, errWait
		}
		verdict := switchVerdict(v)
		if verdict.Allowed && order.Replaces == nil {
			// The hold is among what is committed, so this asks whether the
			// books still cover it.
			verdict = r.Policy.Allow(guard.Payment{Source: h.Source}, v.Standing)
		}
		if !verdict.Allowed {
			return Change{}, &RefusedError{verdict}
		}
		attempt.SignedAt, attempt.Dead = v.Now, false
		current.State, current.Note, current.Attempts = Signed, "", append(slices.Clone(current.Attempts), attempt)
		return Change{Holds: []Hold{current}}, nil
	})
	if refusal, ok := errors.AsType[*RefusedError](err); ok {
		r.blockFrom([]Hold{h}, refusal)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r.claims.add(attempt)
	r.claims.attempts++
	delete(r.problems, h.Key)
	r.progress++
	return &attempt, nil
}

func (r *run) broadcast(ctx context.Context, key string, attempt chain.Attempt) error {
	err := r.Rail.Broadcast(ctx, attempt)
	switch {
	case err == nil:
		if _, again := r.sent[attempt.ID]; !again {
			r.progress++
		}
		r.sent[attempt.ID] = r.slept
		return nil
	case errors.Is(err, chain.ErrRejected):
		r.blocked[key] = true
	case !errors.Is(err, chain.ErrBusy) && !errors.Is(err, chain.ErrUnderpriced):
		r.failed = true
	}
	r.problems[key] = err
	return err
}
