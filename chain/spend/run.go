package spend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wakepurse/wakepurse/internal/grace"
)

const (
	firstPause  = 100 * time.Millisecond
	lastPause   = time.Second
	defaultWait = 30 * time.Second
	// maxFailures is how many rounds in a row may get no answer from the rail.
	maxFailures = 4
	// reportWait bounds the wait for the store when a run reports, and
	// reportGrace what is left of that wait once the caller has given up.
	reportWait  = 10 * time.Second
	reportGrace = time.Second
)

var errNoVerdict = errors.New("the chain has not confirmed it yet")

// run is one call of Send or Resume. It works in rounds: observe the chain, then
// act on it. Nothing in it needs to survive a crash.
type run struct {
	*Engine
	wanted   []string       // the keys that the caller waits for
	position map[string]int // of each key in wanted, from 1
	wantAll  bool           // also wait for holds that a reorg reopens

	slept    time.Duration            // the run's clock: the sum of its pauses
	sentAt   map[string]time.Duration // when, by that clock, a node took each attempt
	blocked  map[string]bool          // keys that are not worth another try in this run
	problems map[string]error         // the last thing that went wrong, by key
	progress int                      // counts what was stored or first sent
	misses   map[string]int           // rounds in which each income was not verified

	// These are of the current round.
	nonces     reservedNonces
	withheld   []uint64 // the nonces of shares that must not be sent, in rising order
	railFailed bool
	// fillerReserved earns another round, however long the run has waited.
	fillerReserved bool
}

func (e *Engine) newRun() *run {
	return &run{
		Engine:   e,
		position: map[string]int{},
		sentAt:   map[string]time.Duration{},
		blocked:  map[string]bool{},
		problems: map[string]error{},
		misses:   map[string]int{},
	}
}

func (r *run) want(key string) {
	if r.position[key] == 0 {
		r.wanted = append(r.wanted, key)
		r.position[key] = len(r.wanted)
	}
}

// order puts signed holds first, by nonce, then the rest as they were asked for.
func (r *run) order(a, b Hold) int {
	nonceA, signedA := a.nonce()
	nonceB, signedB := b.nonce()
	switch {
	case signedA && !signedB:
		return -1
	case signedB && !signedA:
		return 1
	}
	if c := cmp.Or(cmp.Compare(nonceA, nonceB), a.CreatedAt.Compare(b.CreatedAt)); c != 0 {
		return c
	}
	return cmp.Or(r.position[a.Key]-r.position[b.Key], cmp.Compare(a.Key, b.Key))
}

// finish drives the run, and then reports on the wanted holds.
func (r *run) finish(ctx context.Context) ([]Hold, error) {
	var driveErr error
	if r.Rail != nil {
		driveErr = r.drive(ctx)
	}
	ctx, cancel := reportContext(ctx)
	defer cancel()
	holds, noteErr := r.noteProblems(ctx)
	if err := cmp.Or(driveErr, noteErr); err != nil {
		return holds, fmt.Errorf("%w: %w", ErrOpen, err)
	}
	for _, h := range holds {
		if h.Open() && h.Kind == Transfer {
			return holds, fmt.Errorf("%s: %w: %w", h.Key, ErrOpen, cmp.Or(r.problems[h.Key], errNoVerdict))
		}
	}
	return holds, nil
}

// reportContext outlives the caller's by reportGrace. The report is owed even to
// a caller that gave up, but is not worth a long wait for a busy store: all that
// money depends on is stored already.
func reportContext(caller context.Context) (context.Context, context.CancelFunc) {
	extended, endGrace := grace.Extend(caller, reportGrace)
	ctx, cancel := context.WithTimeout(extended, reportWait)
	return ctx, func() {
		cancel()
		endGrace()
	}
}

// noteProblems returns the wanted holds, having stored in each open one the last
// thing that went wrong with it.
func (r *run) noteProblems(ctx context.Context) (holds []Hold, err error) {
	err = r.Store.Update(ctx, r.query(r.wanted...), func(v View) (change Change, _ error) {
		holds = nil
		for _, key := range r.wanted {
			h := v.Holds[key]
			if problem := r.problems[key]; problem != nil && h.Open() {
				h.Note = problem.Error()
			}
			if h.Note != v.Holds[key].Note {
				change.Holds = append(change.Holds, h)
			}
			holds = append(holds, h)
		}
		return change, nil
	})
	return holds, err
}

// drive makes rounds until nothing wanted can move, the rail keeps failing, or
// no transfer has landed for as long as the Engine waits. A slow node's answers count
// as waiting, just as the pauses do.
func (r *run) drive(ctx context.Context) error {
	var (
		pause        = firstPause
		idle         time.Duration // since a transfer last landed
		idleSince    time.Time     // by the store's clock
		failures     int           // rounds in a row
		skippedPause bool
		extended     bool // for a filler, since a transfer last landed
	)
	for rounds := 1; ; rounds++ {
		before := r.progress
		o, err := r.round(ctx)
		if err != nil {
			return err
		}
		if r.fillerReserved && !extended {
			extended = true
			continue
		}
		if !r.awaitsAny(o) {
			return ctx.Err()
		}
		progressed := r.progress > before

		if r.railFailed && !progressed {
			failures++
		} else {
			failures = 0
		}
		// The wait starts once the first round has signed and sent all that it can.
		if rounds > 1 && idleSince.IsZero() || o.landedAny {
			idleSince = o.now
		}
		if o.landedAny {
			idle = 0
			pause = firstPause
			extended = false
		}
		if rounds > 1 {
			idle = max(idle, o.now.Sub(idleSince))
		}
		if failures >= maxFailures || idle >= cmp.Or(r.Wait, defaultWait) {
			return nil
		}

		if progressed && !skippedPause { // a quick chain has it already
			skippedPause = true
			continue
		}
		if err := r.sleep(ctx, pause); err != nil {
			return err
		}
		r.slept += pause
		idle += pause
		pause = min(2*pause, lastPause)
	}
}

// round observes the chain once, and acts on what it shows.
func (r *run) round(ctx context.Context) (observation, error) {
	r.railFailed = false
	r.fillerReserved = false
	o, err := r.observe(ctx)
	if err != nil {
		return o, err
	}
	if err := r.act(ctx, o); err != nil {
		return o, err
	}
	for _, h := range o.holds {
		if r.wantAll && h.Open() {
			r.want(h.Key)
		}
	}
	return o, nil
}

// awaitsAny reports whether a wanted hold is open and can still move in this run.
func (r *run) awaitsAny(o observation) bool {
	return slices.ContainsFunc(o.holds, func(h Hold) bool {
		return h.Open() && r.position[h.Key] > 0 && !r.blocked[h.Key]
	})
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
