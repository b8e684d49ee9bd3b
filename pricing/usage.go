package pricing

import (
	"cmp"
	"slices"
	"time"
)

const (
	// Window is how far back a review looks.
	Window = 7 * 24 * time.Hour
	// CallTimeout is how long the hub's relay waits for a call.
	CallTimeout = 5 * time.Minute
)

// EventKind says what happened to a call.
type EventKind string

// A call is received, and then succeeds or fails unless the node dies first.
const (
	Received  EventKind = "received"
	Succeeded EventKind = "succeeded"
	Failed    EventKind = "failed"
)

// Event is the start or the end of one call.
type Event struct {
	ID         string    `json:"id"`
	Kind       EventKind `json:"kind"`
	Skill      string    `json:"skill_id"`
	At         time.Time `json:"at"`
	DurationMS int64     `json:"duration_ms,omitzero"` // of a call that ended
}

// Usage is the history of one skill.
type Usage struct {
	Successes   int // of all time
	Rentals     int // calls that ended, well or badly, within Window
	LastDay     int // those within 24 hours
	LastFailure time.Time
	Running     int
	// Partial says that some calls within Window are missing, so that Rentals
	// is a lower bound.
	Partial bool
}

// Tally sums up events, in any order, by skill. A call that has no end counts
// as running until it is timeout old.
func Tally(events []Event, now time.Time, timeout time.Duration) map[string]Usage {
	isEnd := func(e Event) int {
		if e.Kind == Received {
			return 0
		}
		return 1
	}
	events = slices.SortedFunc(slices.Values(events), func(a, b Event) int {
		return cmp.Or(a.At.Compare(b.At), isEnd(a)-isEnd(b))
	})
	usage := map[string]Usage{}
	open := map[string][]time.Time{}
	for _, e := range events {
		u := usage[e.Skill]
		switch e.Kind {
		case Received:
			open[e.Skill] = append(open[e.Skill], e.At)
			continue
		case Succeeded:
			u.Successes++
		case Failed:
			u.LastFailure = e.At
		default:
			continue
		}
		if now.Sub(e.At) <= Window {
			u.Rentals++
		}
		if now.Sub(e.At) <= 24*time.Hour {
			u.LastDay++
		}
		usage[e.Skill] = u
		open[e.Skill] = closeNearest(open[e.Skill], e.At.Add(-time.Duration(e.DurationMS)*time.Millisecond))
	}
	for skill, starts := range open {
		u := usage[skill]
		for _, start := range starts {
			if now.Sub(start) < timeout {
				u.Running++
			}
		}
		usage[skill] = u
	}
	return usage
}

// closeNearest removes the start that is nearest to began. Events carry no call
// id, and closing the oldest would let a call that died long ago take the end
// of a later one, which would then seem to run on.
func closeNearest(starts []time.Time, began time.Time) []time.Time {
	if len(starts) == 0 {
		return nil
	}
	i, _ := slices.BinarySearchFunc(starts, began, time.Time.Compare)
	if i == len(starts) || i > 0 && began.Sub(starts[i-1]) < starts[i].Sub(began) {
		i--
	}
	return slices.Delete(starts, i, i+1)
}
