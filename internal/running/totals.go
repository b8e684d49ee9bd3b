package running

import (
	"encoding/binary"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
)

// Totals is the amounts that a checkpoint does not cover yet. Its methods are given
// that checkpoint, always the same one. The zero value is empty.
type Totals struct {
	// Batch takes new amounts. Those of a scope wait there until it is asked about.
	Batch
	series map[Scope]*series
}

// series is one scope of a Totals.
type series struct {
	saved  savedSeries
	total  decimal.Decimal // of the dated amounts and the undated
	points []point         // in order of time
}

// point is the sum of the dated amounts up to and including a moment.
type point struct {
	at  moment
	sum decimal.Decimal
}

// moment is a time as a string that sorts in order of time.
type moment string

func momentOf(t time.Time) moment {
	var text [12]byte
	binary.BigEndian.PutUint64(text[:], uint64(t.Unix())^1<<63)
	binary.BigEndian.PutUint32(text[8:], uint32(t.Nanosecond()))
	return moment(text[:])
}

// Since is the sum of a scope's amounts that are dated start or later, or undated.
func (t *Totals) Since(saved *checkpoint.Checkpoint, scope Scope, start time.Time) (decimal.Decimal, error) {
	s := t.seriesOf(scope)
	total, err := s.totalWith(saved)
	if err != nil {
		return decimal.Zero, err
	}
	before, err := s.beforeWith(saved, momentOf(start))
	if err != nil {
		return decimal.Zero, err
	}
	return total.Sub(before), nil
}

// seriesOf gives a scope's series, with the amounts that were waiting added up.
func (t *Totals) seriesOf(scope Scope) *series {
	if t.series == nil {
		t.series = map[Scope]*series{}
	}
	s := t.series[scope]
	if s == nil {
		s = &series{saved: savedSeriesOf(scope)}
		t.series[scope] = s
	}
	if change := t.changes[scope]; change != nil {
		s.total = s.total.Add(change.Total)
		s.insert(change.Dated)
		delete(t.changes, scope)
	}
	return s
}

// insert adds up again from the earliest of the amounts on. Ordinarily they come
// after every point.
func (s *series) insert(amounts []Dated) {
	if len(amounts) == 0 {
		return
	}
	// Until the last loop, the sum of a step is its own amount alone.
	steps := make([]point, len(amounts))
	for i, a := range amounts {
		steps[i] = point{momentOf(a.At), a.Amount}
	}
	byTime := func(a, b point) int { return strings.Compare(string(a.at), string(b.at)) }
	kept := s.countBefore(slices.MinFunc(steps, byTime).at)
	for i := kept; i < len(s.points); i++ {
		steps = append(steps, point{s.points[i].at, s.points[i].sum.Sub(s.sumOfFirst(i))})
	}
	slices.SortFunc(steps, byTime)

	sum := s.sumOfFirst(kept)
	s.points = slices.Grow(s.points[:kept], len(steps))
	for i, step := range steps {
		sum = sum.Add(step.sum)
		lastAtItsMoment := i+1 == len(steps) || steps[i+1].at != step.at
		if lastAtItsMoment {
			s.points = append(s.points, point{step.at, sum})
		}
	}
}

// countBefore is how many points are earlier than at.
func (s *series) countBefore(at moment) int {
	return sort.Search(len(s.points), func(i int) bool { return s.points[i].at >= at })
}

// sumOfFirst is the sum of the amounts of the first n points.
func (s *series) sumOfFirst(n int) decimal.Decimal {
	if n == 0 {
		return decimal.Zero
	}
	return s.points[n-1].sum
}

// totalWith is the sum of all the scope's amounts, those in the checkpoint too.
func (s *series) totalWith(saved *checkpoint.Checkpoint) (decimal.Decimal, error) {
	total, err := s.saved.total(saved)
	return total.Add(s.total), err
}

// beforeWith is the sum of the amounts dated before at, those in the checkpoint too.
func (s *series) beforeWith(saved *checkpoint.Checkpoint, at moment) (decimal.Decimal, error) {
	before, err := s.saved.before(saved, at)
	return before.Add(s.sumOfFirst(s.countBefore(at))), err
}
