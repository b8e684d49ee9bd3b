package spend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	firstPause = 100 * time.Millisecond
	lastPause  = time.Second
	// maxFailures is how many looks in a row may get no answer.
	maxFailures = 4
)

// Send reserves the transfers, all or none, and takes them as far as the chain
// allows, without waiting for one before it sends the next. Open transfers from
// before are resolved along with them.
//
// It returns their holds in order, and nil only if all are Settled. If they
// could not be reserved, there are no holds.
func (e *Engine) Send(ctx context.Context, requests ...Request) ([]Hold, error) {
	if e.Rail == nil {
		return nil, errors.New("the engine has no rail to send on")
	}
	if slices.ContainsFunc(requests, func(r Request) bool { return r.Source != "" }) {
		return nil, errors.New("a transfer takes no source: it is not in the ledger, so no source's net would show it")
	}
	r := e.newRun()
	if _, err := r.observe(ctx); err != nil { // what has died since no longer counts
		return nil, err
	}
	if _, _, err := e.reserve(ctx, Transfer, requests); err != nil {
		return nil, err
	}
	for _, request := range requests {
		r.want(request.Key)
	}
	holds, err := r.finish(ctx)
	for _, h := range holds {
		if err == nil && h.State != Settled {
			err = fmt.Errorf("%s: %w: %s", h.Key, ErrNotPaid, cmp.Or(h.Note, string(h.State)))
		}
	}
	return holds, err
}

// Resume takes every open transfer as far as the chain allows, and checks that
// recent ones were not reorged away. Run it on each start. It returns the holds
// that were open, as they are now, and ErrOpen if a transfer still is.
//
// An open call is returned and left alone: only its host knows what it cost.
func (e *Engine) Resume(ctx context.Context) ([]Hold, error) {
	v, err := e.Store.Read(ctx, Query{Account: e.Account, Unfinished: true})
	if err != nil {
		return nil, err
	}
	r := e.newRun()
	r.all = true
	for _, h := range slices.SortedFunc(maps.Values(v.Holds), r.order) {
		if h.Open() {
			r.want(h.Key)
		}
	}
	return r.finish(ctx)
}

// run is one call of Send or Resume. Nothing in it needs to survive a crash.
type run struct {
	*Engine
	wanted []string       // the keys that the caller waits for
	place  map[string]int // of each in wanted, from 1
	all    bool           // also wait for holds that a reorg reopens

	claims   claims // of the current round
	slept    time.Duration
	sent     map[string]time.Duration // when, in slept, a node took each attempt
	blocked  map[string]bool          // keys that are not worth another try in this run
	problems map[string]error         // the last thing that went wrong, by key
	// progress counts what was stored or first sent, and failed says whether
	// the current look met a failure.
	progress int
	failed   bool
}

func (e *Engine) newRun() *run {
	return &run{Engine: e, place: map[string]int{}, sent: map[string]time.Duration{}, blocked: map[string]bool{}, problems: map[string]error{}}
}

func (r *run) want(key string) {
	if r.place[key] == 0 {
		r.wanted = append(r.wanted, key)
		r.place[key] = len(r.wanted)
	}
}

// order puts signed holds first, by nonce, then the rest as they were asked for.
func (r *run) order(a, b Hold) int {
	rank := func(h Hold) (int, uint64) {
		if nonce, ok := h.nonce(); ok {
			return 0, nonce
		}
		return 1, 0
	}
	classA, nonceA := rank(a)
	classB, nonceB := rank(b)
	if c := cmp.Or(classA-classB, cmp.Compare(nonceA, nonceB), a.CreatedAt.Compare(b.CreatedAt)); c != 0 {
		return c
	}
	return cmp.Or(r.place[a.Key]-r.place[b.Key], cmp.Compare(a.Key, b.Key))
}

// finish drives the run, and then reports on the wanted holds.
func (r *run) finish(ctx context.Context) (holds []Hold, err error) {
	if r.Rail != nil {
		err = r.drive(ctx)
	}
	// The report is owed even to a caller that gave up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	noteErr := r.Store.Update(ctx, r.query(r.wanted...), func(v View) (change Change, _ error) {
		holds = nil
		for _, key := range r.wanted {
			h := v.Holds[key]
			if problem := r.problems[key]; h.Open() && problem != nil && h.Note != problem.Error() {
				h.Note = problem.Error()
				change.Holds = append(change.Holds, h)
			}
			holds = append(holds, h)
		}
		return change, nil
	})
	if err = cmp.Or(err, noteErr); err != nil {
		return holds, fmt.Errorf("%w: %w", ErrOpen, err)
	}
	for _, h := range holds {
		if h.Open() && h.Kind == Transfer {
			return holds, fmt.Errorf("%s: %w: %w", h.Key, ErrOpen, cmp.Or(r.problems[h.Key], errNoVerdict))
		}
	}
	return holds, nil
}

var errNoVerdict = errors.New("the chain has not confirmed it yet")

// drive looks at the chain and acts on it until nothing wanted can move.
func (r *run) drive(ctx context.Context) error {
	idle, pause, failures := time.Duration(0), firstPause, 0
	for eager := true; ; {
		before := r.progress
		r.failed = false
		look, err := r.observe(ctx)
		if err == nil {
			err = r.act(ctx, look)
		}
		if err != nil || !r.waiting(look) {
			return cmp.Or(err, ctx.Err())
		}
		if failures++; !r.failed || r.progress > before {
			failures = 0
		}
		if look.resolved {
			idle, pause = 0, firstPause
		}
		if failures >= maxFailures || idle >= cmp.Or(r.Wait, 30*time.Second) {
			return nil
		}
		if eager && r.progress > before { // a quick chain has it already
			eager = false
			continue
		}
		if err := r.sleep(ctx, pause); err != nil {
			return err
		}
		r.slept, idle, pause = r.slept+pause, idle+pause, min(2*pause, lastPause)
	}
}

func (r *run) waiting(l look) (waiting bool) {
	for _, h := range l.holds {
		if !h.Open() {
			continue
		}
		if r.all {
			r.want(h.Key)
		}
		waiting = waiting || r.place[h.Key] > 0 && !r.blocked[h.Key]
	}
	return waiting
}

func (r *run) sleep(ctx context.Context, d time.Duration) error {
	if r.Sleep != nil {
		return r.Sleep(ctx, d)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
