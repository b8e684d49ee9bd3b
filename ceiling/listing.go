package ceiling

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"
)

// Host is how the runtime that loads a library lists skills to its model. The zero
// value is an unknown runtime, which lists each name and description and nothing else.
type Host struct {
	Name string
	// Markup gives the characters that the runtime adds to a skill's name and
	// description, and whether it lists that skill at all. It may be nil.
	Markup func(Skill) (characters int, listed bool)
	// MaxDescription is where it cuts a description, or 0 for nowhere.
	MaxDescription int
	NamesOnly      bool // it is set to list no descriptions
	// Others is the characters of the skills that share the listing: those built in,
	// and those of plugins.
	Others int

	// Listed is the time of the runtime's own last listing, if one is known. The rest
	// is what that shows.
	Listed  time.Time
	Budget  int
	Dropped []string // the skills that it listed with no description, or cut one short for lack of room
}

// Cost is the characters that s takes in the listing. A skill that only the owner
// can start takes none.
func (h Host) Cost(s Skill) int {
	markup, listed := 0, true
	if h.Markup != nil {
		markup, listed = h.Markup(s)
	}
	if !listed || !s.readable() || strings.EqualFold(s.doc.Get("disable-model-invocation"), "true") {
		return 0
	}
	description := utf8.RuneCountInString(s.Description()) * oneIf(!h.NamesOnly)
	return markup + utf8.RuneCountInString(s.called()) + min(description, cmp.Or(h.MaxDescription, description))
}

// Listing is the size of the names and descriptions that a runtime puts in every prompt.
type Listing struct {
	Characters int  `json:"characters"` // if nothing were dropped
	Budget     int  `json:"budget"`
	Over       bool `json:"over_budget"`
	// HostListing is nil for an unknown runtime. Its markup is then not counted, so
	// the real size is no smaller.
	*HostListing
}

// HostListing is the part of a Listing that comes from its Host.
type HostListing struct {
	Runtime string    `json:"runtime"`
	Others  int       `json:"other_characters"`
	Listed  time.Time `json:"last_listed,omitzero"`
	Dropped []string  `json:"dropped_descriptions"`
}

func (p Policy) listing(lib Library) Listing {
	h := lib.Host
	l := Listing{Characters: h.Others, Budget: cmp.Or(max(p.Budget, 0), h.Budget, DefaultBudget)}
	if len(h.Dropped) > 0 && h.Budget > 0 { // the runtime has shown that it has no more
		l.Budget = min(l.Budget, h.Budget)
	}
	for _, s := range lib.Skills {
		l.Characters += h.Cost(s)
	}
	l.Over = l.Characters > l.Budget
	if h.Name != "" {
		l.HostListing = &HostListing{Runtime: h.Name, Others: h.Others, Listed: h.Listed, Dropped: h.Dropped}
	}
	return l
}
