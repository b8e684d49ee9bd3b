package records

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// use is one use of a skill.
type use struct {
	Name string    `json:"name,omitzero"`
	Dir  string    `json:"dir,omitzero"`
	Time time.Time `json:"time,omitzero"`
	// Cancelled marks a call that turned out not to count. It is kept so that a
	// copy of its line does not count either.
	Cancelled bool `json:"cancelled,omitzero"`
	File      key  `json:"file"` // where it was last seen
}

// learn adds what another line says of the same use. A line that gives the
// folder knows the skill better than one that only names it.
func (u *use) learn(more use) {
	if u.Cancelled || more.Cancelled {
		*u = use{Cancelled: true}
		return
	}
	if more.Dir != "" {
		u.Name, u.Dir = cmp.Or(more.Name, u.Name), more.Dir
	}
	u.Name = cmp.Or(u.Name, more.Name)
	if u.Time.IsZero() || !more.Time.IsZero() && more.Time.Before(u.Time) {
		u.Time = more.Time
	}
}

// total sums the uses that have one name and one folder.
type total struct {
	Name   string `json:"name,omitzero"`
	Dir    string `json:"dir,omitzero"`
	Count  int    `json:"count"`
	Period period `json:"period"`
}

type skill struct{ name, dir string }

type totals map[skill]total

func (s *state) retiredTotals() totals {
	all := totals{}
	for _, t := range s.Retired {
		all[skill{t.Name, t.Dir}] = t
	}
	return all
}

func (all totals) add(u use) {
	if u.Cancelled {
		return
	}
	t := all[skill{u.Name, u.Dir}]
	t.Name, t.Dir = u.Name, u.Dir
	t.Count++
	t.Period.include(u.Time)
	all[skill{u.Name, u.Dir}] = t
}

func (all totals) sorted() []total {
	return slices.SortedFunc(maps.Values(all), func(a, b total) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Dir, b.Dir))
	})
}

// retireAllBut forgets the transcripts that are gone, and keeps their uses as totals.
func (s *state) retireAllBut(present map[key]bool) {
	for file := range s.Files {
		if !present[file] {
			delete(s.Files, file)
			s.changed = true
		}
	}
	retired := s.retiredTotals()
	for id, u := range s.Uses {
		if !present[u.File] {
			retired.add(u)
			delete(s.Uses, id)
		}
	}
	s.Retired = retired.sorted()
}

// dropRetiredCopies drops each new use that lies in the period of its skill's
// retired ones, as when a transcript comes back from a backup. For an old
// transcript that was never read, this errs low, but never makes a skill unused
// or its last use earlier.
func (s *state) dropRetiredCopies() {
	retired := s.retiredTotals()
	for _, id := range s.newUses {
		u := s.Uses[id]
		if t, known := retired[skill{u.Name, u.Dir}]; known && t.Period.contains(u.Time) {
			delete(s.Uses, id)
		}
	}
}

// uses gives the count of each skill. Uses that give only its name or only its
// folder go to the skill of that name or folder, if just one is known by both.
func (s *state) uses() []Use {
	all := s.retiredTotals()
	for _, u := range s.Uses {
		all.add(u)
	}
	candidates := map[skill][]skill{}
	for whole := range all {
		if whole.name != "" && whole.dir != "" {
			for _, half := range []skill{{name: whole.name}, {dir: whole.dir}} {
				candidates[half] = append(candidates[half], whole)
			}
		}
	}
	for half, wholes := range candidates {
		if part, exists := all[half]; exists && len(wholes) == 1 {
			t := all[wholes[0]]
			t.Count += part.Count
			t.Period.include(part.Period.Last)
			all[wholes[0]] = t
			delete(all, half)
		}
	}
	var uses []Use
	for _, t := range all.sorted() {
		uses = append(uses, Use{Name: t.Name, Dir: t.Dir, Count: t.Count, Last: t.Period.Last})
	}
	return uses
}
