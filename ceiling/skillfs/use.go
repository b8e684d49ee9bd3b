package skillfs

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/ceiling"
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

// skillIndex finds a library's skills by what a runtime's records call them.
type skillIndex struct {
	library  string
	skills   []ceiling.Skill
	byDir    map[string]int
	byFolder map[string][]int // by the last part of a folder or an alias
	byName   map[string][]int
}

func (l *Library) indexOf(skills []ceiling.Skill) skillIndex {
	x := skillIndex{library: l.dir, skills: skills, byDir: map[string]int{}, byFolder: map[string][]int{}, byName: map[string][]int{}}
	for i, s := range skills {
		x.byDir[l.realFolder(s)] = i
		x.byName[s.Name()] = append(x.byName[s.Name()], i)
		for _, folder := range append([]string{s.Folder}, s.Aliases...) {
			if name := path.Base(folder); !slices.Contains(x.byFolder[name], i) {
				x.byFolder[name] = append(x.byFolder[name], i)
			}
		}
	}
	delete(x.byName, "")
	return x
}

// named gives the skills that a runtime may mean by name.
func (x skillIndex) named(name string) []int {
	if _, skill, ofPlugin := strings.Cut(name, ":"); ofPlugin && x.byName[name] == nil {
		return slices.DeleteFunc(slices.Clone(x.byFolder[skill]), func(i int) bool { return !x.skills[i].Plugin })
	}
	if found := x.byFolder[name]; found != nil {
		return found
	}
	return x.byName[name]
}

// used gives the skills that a use may be of. Where in doubt it gives one too many,
// since a skill that is wrongly taken for unused may be deleted.
func (x skillIndex) used(u records.Use) []int {
	if u.Dir == "" {
		return x.named(u.Name)
	}
	for dir := resolveExisting(u.Dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if i, found := x.byDir[dir]; found {
			return []int{i}
		}
	}
	if installerOf(u.Dir) != "" { // perhaps an earlier version
		return x.named(":" + filepath.Base(u.Dir))
	}
	if isDir(u.Dir) { // another library's skill
		return nil
	}
	return x.named(filepath.Base(u.Dir)) // it has moved, or gone
}

// isRootOf reports whether the runtime always loads this library.
func (x skillIndex) isRootOf(u records.Usage) bool {
	return slices.ContainsFunc(u.Roots, func(root string) bool { return resolveExisting(root) == x.library })
}

// listedBy reports whether the runtime's last listing has at least half of the library.
func (x skillIndex) listedBy(u records.Usage) bool {
	if u.Listing == nil {
		return false
	}
	listed := 0
	for _, e := range u.Listing.Entries {
		listed += len(x.named(e.Name))
	}
	return listed > 0 && 2*listed >= len(x.skills)
}

// loadedBy reports whether the records are of a runtime that loads this library. Those of
// any other say nothing of its use.
func (x skillIndex) loadedBy(u records.Usage) bool {
	return x.isRootOf(u) || x.listedBy(u) || slices.ContainsFunc(u.Uses, func(use records.Use) bool { return len(x.used(use)) > 0 })
}

// watched reports whether the runtime's records cover skill i for long enough. One
// that was installed after they began is covered from when it was first listed.
func (x skillIndex) watched(u records.Usage) func(i int) bool {
	if u.Last.Sub(u.First) < leastWatch {
		return func(int) bool { return false }
	}
	if !x.listedBy(u) || len(u.FirstListed) == 0 {
		return func(int) bool { return true }
	}
	firstListing, since := u.Last, make([]time.Time, len(x.skills))
	for name, at := range u.FirstListed {
		if at.Before(firstListing) {
			firstListing = at
		}
		for _, i := range x.named(name) {
			if since[i].IsZero() || at.Before(since[i]) {
				since[i] = at
			}
		}
	}
	return func(i int) bool {
		if since[i].IsZero() { // no listing shows a manual-only skill, so its age is its file's
			return x.writtenBefore(i, u.Last.Add(-leastWatch))
		}
		return since[i].Equal(firstListing) || u.Last.Sub(since[i]) >= leastWatch
	}
}

func (x skillIndex) writtenBefore(i int, moment time.Time) bool {
	info, err := os.Stat(filepath.Join(x.library, x.skills[i].Folder))
	return err == nil && info.ModTime().Before(moment)
}

// noteUse sets each skill's Use, and says what it comes from. Unless the records are
// complete, no skill is idle.
func (x skillIndex) noteUse(runtimes []records.Usage, complete bool, now time.Time) string {
	var newest time.Time
	var sources []string
	long := false
	for _, u := range runtimes {
		for _, use := range u.Uses {
			for _, i := range x.used(use) {
				x.skills[i].Use.Count += use.Count
				if use.Last.After(x.skills[i].Use.Last) {
					x.skills[i].Use.Last = use.Last.In(now.Location())
				}
			}
		}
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
