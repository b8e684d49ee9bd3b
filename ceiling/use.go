package ceiling

import (
	"cmp"
	"fmt"
	"time"
)

// Use is what the runtimes' records say of one skill. In the zero value nothing is known.
type Use struct {
	Count int
	Last  time.Time
	// Recent means that the skill is in use, and Idle that the records are long
	// enough to show that it is not. At most one is true.
	Recent, Idle bool
}

// String is the use as a person says it.
func (u Use) String() string {
	switch {
	case u.Count == 0 && u.Idle:
		return "never used"
	case u.Count == 0:
		return "use unknown"
	case u.Count == 1:
		return "used once, on " + u.Last.Format(time.DateOnly)
	}
	return fmt.Sprintf("used %d times, last on %s", u.Count, u.Last.Format(time.DateOnly))
}

// with is the use of a skill that takes over the work of another.
func (u Use) with(other Use) Use {
	if other.Last.After(u.Last) {
		u.Last = other.Last
	}
	return Use{Count: u.Count + other.Count, Last: u.Last, Recent: u.Recent || other.Recent, Idle: u.Idle && other.Idle}
}

// moreUsed puts first the skill that the owner would miss more.
func moreUsed(a, b Use) int {
	return cmp.Or(first(a.Recent, b.Recent), b.Count-a.Count, b.Last.Compare(a.Last))
}

// SkillSummary is one skill in a Report.
type SkillSummary struct {
	Folder   string     `json:"folder"`
	Name     string     `json:"name"`
	Uses     *int       `json:"uses"`      // nil if not known
	LastUsed *time.Time `json:"last_used"` // nil if never, or not known
	InUse    bool       `json:"in_use"`
	// Listing is the characters that it takes in the listing.
	Listing int `json:"listing_characters"`
}

func summaries(lib Library) []SkillSummary {
	list := make([]SkillSummary, len(lib.Skills))
	for i, s := range lib.Skills {
		list[i] = SkillSummary{Folder: s.Folder, Name: s.Name(), InUse: s.Use.Recent, Listing: lib.Host.Cost(s)}
		if s.Use.Count > 0 || s.Use.Idle {
			list[i].Uses = new(s.Use.Count)
		}
		if !s.Use.Last.IsZero() {
			list[i].LastUsed = new(s.Use.Last)
		}
	}
	return list
}
