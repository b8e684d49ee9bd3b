package spend

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
)

// look is the account's unfinished transfers after one round of evidence.
type look struct {
	now       time.Time
	holds     []Hold // in the order to act on them
	evidence  map[string]chain.Evidence
	nextNonce uint64
	attempts  int64 // View.Attempts
	resolved  bool  // an open hold was closed
}

// observe asks the chain about every unfinished transfer and stores the
// answers. It sends nothing, so it runs under the kill switch too.
func (r *run) observe(ctx context.Context) (look, error) {
	v, err := r.Store.Read(ctx, Query{Account: r.Account, Unfinished: true})
	if err != nil {
		return look{}, err
	}
	maps.DeleteFunc(v.Holds, func(_ string, h Hold) bool { return h.Kind != Transfer })
	l := look{now: v.Now, holds: slices.SortedFunc(maps.Values(v.Holds), r.order), evidence: map[string]chain.Evidence{}, nextNonce: v.NextNonce, attempts: v.Attempts}

	var keys []string
	var payments [][]chain.Attempt
	for _, h := range l.holds {
		if live := h.live(); len(live) > 0 {
			keys, payments = append(keys, h.Key), append(payments, live)
		}
	}
	if len(payments) > 0 {
		answers := r.Rail.Probe(ctx, payments)
		if len(answers) != len(payments) {
			return look{}, fmt.Errorf("the rail gave %d answers about %d payments", len(answers), len(payments))
		}
		// A payment that cannot be traced must not end the wait for one that can.
		awaited := slices.ContainsFunc(answers, func(e chain.Evidence) bool { return e.Outcome == chain.Absent })
		for i, e := range answers {
			l.evidence[keys[i]] = e
			if e.Err != nil {
				r.problems[keys[i]], r.failed = e.Err, r.failed || !awaited
			} else if e.Outcome == chain.Included {
				r.problems[keys[i]], r.blocked[keys[i]] = ErrNotFinal, true
			}
		}
	}

	q := r.query()
	for _, h := range l.holds {
		if _, changed := advance(h, l.evidence[h.Key], v.Now); changed {
			q.Keys = append(q.Keys, h.Key)
		}
	}
	if len(q.Keys) == 0 {
		return l, nil
	}
	err = r.Store.Update(ctx, q, func(current View) (change Change, _ error) {
		for i, probed := range l.holds {
			h, asked := current.Holds[probed.Key]
			if !asked {
				continue
			}
			// Evidence is about the attempts that were probed. Had another
			// process added one meanwhile, the transaction that "took our
			// nonce" could be that very attempt.
			if unchanged(probed, h) {
				next, changed := advance(h, l.evidence[h.Key], current.Now)
				if h = next; changed {
					change.Holds = append(change.Holds, h)
					delete(r.problems, h.Key)
				}
			}
			l.resolved = l.resolved || probed.Open() && !h.Open()
			l.holds[i], l.nextNonce = h, max(l.nextNonce, current.NextNonce, h.Usage().NextNonce)
		}
		return change, nil
	})
	r.progress++
	return l, err
}

func unchanged(was, is Hold) bool {
	return !is.Final && is.State == was.State && len(is.Attempts) == len(was.Attempts)
}

// advance applies evidence, and then the deadline.
func advance(h Hold, e chain.Evidence, now time.Time) (Hold, bool) {
	h, changed := h.with(e, now)
	if h.State == Reserved && h.expired(now) {
		return h.closed(Released, decimal.Decimal{}, now), true
	}
	return h, changed
}

// expired reports whether h is past being signed. One that has a nonce never
// is, since every later transfer waits for it.
func (h Hold) expired(now time.Time) bool {
	_, sequenced := h.nonce()
	return !h.Deadline.IsZero() && !now.Before(h.Deadline) && !sequenced
}

// Observe stores what the chain says of every unfinished transfer, and releases
// those past their deadline. Unlike Resume, it never signs, sends or waits.
func (e *Engine) Observe(ctx context.Context) error {
	if e.Rail == nil {
		return errors.New("the engine has no rail to ask")
	}
	_, err := e.newRun().observe(ctx)
	return err
}
