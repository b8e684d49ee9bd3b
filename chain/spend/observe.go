package spend

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wakepurse/wakepurse/chain"
)

// observation is the account's unfinished transfers after one round of evidence.
type observation struct {
	now       time.Time
	holds     []Hold // in the order to act on them
	evidence  map[string]finding
	nextNonce uint64
	attempts  int64 // View.Attempts
	landedAny bool  // an open hold was settled or reverted
}

// needsAction reports whether there may be anything to sign or send.
func (o observation) needsAction() bool {
	return slices.ContainsFunc(o.holds, func(h Hold) bool {
		return h.Open() || o.evidence[h.Key].Outcome == chain.Absent
	})
}

// unpaid reports whether h is known not to be paid: it was never signed, or the
// chain says so.
func (o observation) unpaid(h Hold) bool {
	f, probed := o.evidence[h.Key]
	return !h.Final && (!probed || f.Outcome == chain.Absent || f.Outcome == chain.Dead)
}

// observe asks the chain about every unfinished transfer and stores the
// answers. It sends nothing, so it runs under the kill switch too.
func (r *run) observe(ctx context.Context) (observation, error) {
	v, err := r.Store.Read(ctx, Query{Account: r.Account, Unfinished: true})
	if err != nil {
		return observation{}, err
	}
	maps.DeleteFunc(v.Holds, func(_ string, h Hold) bool { return h.Kind != Transfer })
	o := observation{
		now:       v.Now,
		holds:     slices.SortedFunc(maps.Values(v.Holds), r.order),
		nextNonce: v.NextNonce,
		attempts:  v.Attempts,
	}
	o.evidence, err = r.probe(ctx, o.holds)
	if err != nil {
		return observation{}, err
	}
	err = r.storeEvidence(ctx, &o)
	return o, err
}

// storeEvidence stores the holds that o's evidence changes, and brings o up to
// date with them.
func (r *run) storeEvidence(ctx context.Context, o *observation) error {
	q := r.query()
	for _, h := range o.holds {
		if _, changed := advance(h, o.evidence[h.Key], o.now); changed {
			q.Keys = append(q.Keys, h.Key)
		}
	}
	if len(q.Keys) == 0 {
		return nil
	}
	err := r.Store.Update(ctx, q, func(current View) (change Change, _ error) {
		for i, probed := range o.holds {
			h, queried := current.Holds[probed.Key]
			if !queried {
				continue
			}
			// Evidence is about the attempts that were probed. Had another
			// process added one meanwhile, the transaction that "took our
			// nonce" could be that very attempt.
			if unchanged(probed, h) {
				var changed bool
				h, changed = advance(h, o.evidence[h.Key], current.Now)
				if changed {
					change.Holds = append(change.Holds, h)
					r.afterChange(h, o.evidence[h.Key])
				}
			} else {
				o.evidence[h.Key] = finding{}
			}
			if probed.Open() && !h.Open() && h.State != Released {
				o.landedAny = true
			}
			o.holds[i] = h
			o.nextNonce = max(o.nextNonce, current.NextNonce, h.Usage().NextNonce)
		}
		return change, nil
	})
	r.progress++
	return err
}

// afterChange forgets what went wrong with a hold that has moved on. If a
// transaction of this very run reverted, the hold is left for a later one, so
// that a revert which no estimate foresees cannot burn gas round after round.
func (r *run) afterChange(h Hold, f finding) {
	if !r.blocked[h.Key] {
		delete(r.problems, h.Key)
	}
	if _, sent := r.sentAt[f.ID]; sent && f.Outcome == chain.Absent {
		r.block(fmt.Errorf("%s, and %s", f.Detail, h.stillLive()), h)
	}
}

// unchanged reports whether no other process has moved a hold on since it was read.
func unchanged(was, is Hold) bool {
	sameAttempts := len(is.Attempts) == len(was.Attempts) && len(is.live()) == len(was.live())
	return !is.Final && is.State == was.State && sameAttempts
}

// advance applies evidence, and then the deadline.
func advance(h Hold, f finding, now time.Time) (Hold, bool) {
	h, changed := h.withEvidence(f, now)
	if h.State == Reserved && h.expired(now) {
		return h.released(now), true
	}
	return h, changed
}

// expired reports whether h may no longer be signed because of its deadline. One
// that has a nonce never expires, since every later transfer waits for it.
func (h Hold) expired(now time.Time) bool {
	_, hasNonce := h.nonce()
	return !h.Deadline.IsZero() && !now.Before(h.Deadline) && !hasNonce
}

// Observe stores what the chain says of every unfinished transfer and purchase, and
// releases transfers past their deadline. Unlike Resume, it never signs, sends or waits.
func (e *Engine) Observe(ctx context.Context) error {
	if e.Rail == nil {
		return errors.New("the engine has no rail to ask")
	}
	_, purchasesErr := e.checkPurchases(ctx)
	_, err := e.newRun().observe(ctx)
	return errors.Join(err, purchasesErr)
}
