// Package records reads which skills an agent runtime has used, and what it last
// listed to its model. It keeps names, counts and times, and never a record's text.
//
// [ClaudeCode] and [Codex] read those programs' transcripts. For another runtime,
// implement [Source].
package records

import (
	"context"
	"time"
)

// Source is one runtime's records.
type Source interface {
	// Read gives all that the records have said so far. With no records, it gives
	// a Usage whose First is zero, and no error.
	Read(ctx context.Context) (Usage, error)
}

// Usage is what one runtime's records say.
type Usage struct {
	Runtime string // as its makers spell it, such as "Claude Code"
	// Roots are folders from which the runtime always loads skills.
	Roots []string
	// First and Last are the times of the oldest and the newest record.
	First, Last time.Time
	Uses        []Use
	// FirstListed is when each name first stood in a listing. Being listed is no use.
	FirstListed map[string]time.Time
	Listing     *Listing // the newest, or nil
	// Unread names the files that could not be read, each with the cause. While
	// there is one, a skill with no recorded use may have been used.
	Unread []string
}

// Use is how often one skill was used. Name or Dir may be empty, but not both.
type Use struct {
	Name  string // as the runtime calls it: a folder's name, or PLUGIN:SKILL
	Dir   string // the absolute path of its folder, as recorded
	Count int
	Last  time.Time
}

// Listing is the list of skills that a runtime put in a prompt.
type Listing struct {
	Time       time.Time
	Characters int // of all its entries
	Entries    []Entry
}

// Entry is one skill of a Listing.
type Entry struct {
	Name       string
	Characters int  // as listed, with the markup and the line end
	Dropped    bool // it was listed with no description
	// Described is how many characters of its description were listed.
	Described int
}
