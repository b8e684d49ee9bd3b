package ceiling

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"unicode/utf8"
)

// The defaults of a Policy.
const (
	DefaultCeiling = 100
	DefaultBudget  = 8000
)

// Policy holds the limits. Its zero value is the defaults.
type Policy struct {
	Ceiling int // the count at which the host refuses new skills
	Budget  int // characters that a runtime spends on listing skills
	// Thresholds are the counts to ping at. Nil means 25, 50, 75, 90 and 100
	// percent of Ceiling, rounded up.
	Thresholds []int
}

func (p Policy) withDefaults() Policy {
	p.Ceiling, p.Budget = cmp.Or(max(p.Ceiling, 0), DefaultCeiling), cmp.Or(max(p.Budget, 0), DefaultBudget)
	if p.Thresholds == nil {
		for _, percent := range []int{25, 50, 75, 90, 100} {
			p.Thresholds = append(p.Thresholds, (p.Ceiling*percent+99)/100)
		}
	}
	p.Thresholds = slices.Compact(slices.Sorted(slices.Values(p.Thresholds)))
	return p
}

// Band is how full a library is.
type Band string

// The bands: under 80% of the ceiling, under the ceiling, and the rest.
const (
	Room        Band = "room"
	NearCeiling Band = "near_ceiling"
	AtOrOver    Band = "at_or_over"
)

// Words is the band as a person says it.
func (b Band) Words() string {
	switch b {
	case NearCeiling:
		return "near ceiling"
	case AtOrOver:
		return "at or over"
	}
	return string(b)
}

// Band places count.
func (p Policy) Band(count int) Band {
	switch ceiling := p.withDefaults().Ceiling; {
	case count >= ceiling:
		return AtOrOver
	case count*5 >= ceiling*4:
		return NearCeiling
	}
	return Room
}

// risk says what the count means for the next bot that is added.
func (p Policy) risk(count int) string {
	switch free := p.Ceiling - count; p.Band(count) {
	case AtOrOver:
		return fmt.Sprintf("The next Add can install a bot with no warning while none of its skills land; free at least %d first.", 1-free)
	case NearCeiling:
		return fmt.Sprintf("The next Add has room for %d more; past that it can install a bot with no warning while its other skills fail to land.", free)
	default:
		return fmt.Sprintf("The next Add has room for %d more, so its skills should land.", free)
	}
}

// Listing is the size of the names and descriptions that a runtime puts in
// every prompt. Runtimes add markup, so the real size is no smaller.
type Listing struct {
	Characters int  `json:"characters"`
	Budget     int  `json:"budget"`
	Over       bool `json:"over_budget"`
}

func (p Policy) listing(skills []Skill) Listing {
	l := Listing{Budget: p.Budget}
	for _, s := range skills {
		if s.readable() {
			l.Characters += utf8.RuneCountInString(cmp.Or(s.Name(), path.Base(s.Folder))) + utf8.RuneCountInString(s.Description())
		}
	}
	l.Over = l.Characters > l.Budget
	return l
}
