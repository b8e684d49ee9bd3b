package skillfs

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wakepurse/wakepurse/ceiling/records"
)

const (
	day = 24 * time.Hour
	// leastWatch is how long records must have covered a skill before no use means unused.
	leastWatch = 14 * day
	// inUseFor is how long after a use a skill is in use. It is counted back from the
	// newest record, so that a holiday leaves nothing unused.
	inUseFor = 30 * day
)

// watched reports whether the runtime's records cover skill i for long enough. One
// that was installed after they began is covered from when it was first listed.
func (x skillIndex) watched(u records.Usage) func(i int) bool {
	long := u.Last.Sub(u.First) >= leastWatch
	if !long || len(u.FirstListed) == 0 {
		return func(int) bool { return long }
	}
	firstListing, since := u.Last, make([]time.Time, len(x.skills))
	for name, at := range u.FirstListed {
		if at.Before(firstListing) {
			firstListing = at
		}
		for _, i := range slices.Concat(x.named(name), x.byName[name]) {
			if since[i].IsZero() || at.Before(since[i]) {
				since[i] = at
			}
		}
	}
	return func(i int) bool {
		if since[i].IsZero() { // no listing shows a manual-only skill
			return x.installedBefore(i, u.Last.Add(-leastWatch))
		}
		return since[i].Equal(firstListing) || u.Last.Sub(since[i]) >= leastWatch
	}
}

// installedBefore goes by the folder's change time, which no copy or archive sets back.
func (x skillIndex) installedBefore(i int, moment time.Time) bool {
	var stat unix.Stat_t
	err := unix.Stat(filepath.Join(x.library, x.skills[i].Folder), &stat)
	return err == nil && time.Unix(stat.Ctim.Unix()).Before(moment)
}

// count adds a runtime's uses to the skills that they may be of.
func (x skillIndex) count(u records.Usage, zone *time.Location) {
	for _, use := range u.Uses {
		for _, i := range x.used(use) {
			x.skills[i].Use.Count += use.Count
			if use.Last.After(x.skills[i].Use.Last) {
				x.skills[i].Use.Last = use.Last.In(zone)
			}
		}
	}
}

// judge marks the counted skills as in use or idle, by the records of the runtimes that
// load them, and says what those are. Unless they are complete, no skill is idle.
func (x skillIndex) judge(runtimes []records.Usage, complete bool, now time.Time) string {
	var newest time.Time
	var sources []string
	long := false
	for _, u := range runtimes {
		if u.First.IsZero() {
			continue
		}
		if u.Last.After(newest) {
			newest = u.Last
		}
		long = long || u.Last.Sub(u.First) >= leastWatch
		sources = append(sources, fmt.Sprintf("%s's records of %s to %s", u.Runtime,
			u.First.In(now.Location()).Format(time.DateOnly), u.Last.In(now.Location()).Format(time.DateOnly)))
	}
	if newest.IsZero() || newest.After(now) {
		newest = now
	}
	for i, s := range x.skills {
		x.skills[i].Use.Recent = s.Use.Count > 0 && (s.Use.Last.IsZero() || newest.Sub(s.Use.Last) < inUseFor)
	}
	for _, u := range runtimes {
		watched := x.watched(u)
		for i, s := range x.skills {
			x.skills[i].Use.Idle = s.Use.Idle || complete && !s.Use.Recent && (watched(i) || long && s.Use.Count > 0)
		}
	}
	switch from := strings.Join(sources, " and "); {
	case !complete:
		return "some records cannot be read"
	case sources == nil:
		return "no records were found of a runtime that loads this library"
	case !long:
		return fmt.Sprintf("%s cover under %d days", from, leastWatch/day)
	default:
		return from
	}
}
