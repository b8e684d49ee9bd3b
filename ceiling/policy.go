package ceiling

import (
	"cmp"
	"fmt"
	"slices"
)

// The defaults of a Policy.
const (
	DefaultCeiling = 100
	DefaultBudget  = 8000
)

// Policy holds the limits. Its zero value is the defaults.
type Policy struct {
	Ceiling int // the count at which the host refuses new skills
	// Budget is the characters that a runtime spends on listing skills. Zero leaves
	// that to the Library's Host, and then to DefaultBudget.
	Budget int
	// NoRefusal means that the host takes any number of skills, so that Ceiling is
	// only the owner's own mark.
	NoRefusal bool
	// Thresholds are the counts to ping at. Nil means 25, 50, 75, 90 and 100
	// percent of Ceiling, rounded up.
	Thresholds []int
}

func (p Policy) withDefaults() Policy {
	p.Ceiling = cmp.Or(max(p.Ceiling, 0), DefaultCeiling)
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

// RoomTop is the highest count in the Room band.
func (p Policy) RoomTop() int { return (p.withDefaults().Ceiling*4 - 1) / 5 }

// risk says what the count means for the next bot that is added.
func (p Policy) risk(count int, listing Listing) string {
	switch {
	case p.NoRefusal && listing.Over:
		return "The next skill that you add will be installed, but the listing is full, so the model may not see what it is for."
	case p.NoRefusal:
		return fmt.Sprintf("The next skill that you add will be installed, and the listing has room for %d more characters.", listing.Budget-listing.Characters)
	}
	switch free := p.Ceiling - count; p.Band(count) {
	case AtOrOver:
		return fmt.Sprintf("The next Add can install a bot with no warning while none of its skills land; free at least %d first.", 1-free)
	case NearCeiling:
		return fmt.Sprintf("The next Add has room for %d more; past that it can install a bot with no warning while its other skills fail to land.", free)
	default:
		return fmt.Sprintf("The next Add has room for %d more, so its skills should land.", free)
	}
}
