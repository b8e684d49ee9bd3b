package records

import (
	"strings"
	"time"
	"unicode/utf8"
)

// newEntry measures an entry: its description, and the markup around that, which
// includes its name but no line end.
func newEntry(name, markup, description string) Entry {
	described := utf8.RuneCountInString(description)
	return Entry{
		Name:       strings.Clone(name), // so that the listing's text can be freed
		Characters: utf8.RuneCountInString(markup) + described + len("\n"),
		Dropped:    description == "",
		Described:  described,
	}
}

// savedListing is a Listing as the state file has it.
type savedListing struct {
	Time    time.Time    `json:"time"`
	Entries []savedEntry `json:"entries"`
}

type savedEntry struct {
	Name       string `json:"name"`
	Characters int    `json:"characters"`
	Dropped    bool   `json:"dropped,omitzero"`
	Described  int    `json:"described,omitzero"`
}

func saveListing(listing *Listing) *savedListing {
	saved := &savedListing{Time: listing.Time}
	for _, e := range listing.Entries {
		saved.Entries = append(saved.Entries, savedEntry(e))
	}
	return saved
}

func (saved *savedListing) public() *Listing {
	if saved == nil {
		return nil
	}
	listing := &Listing{Time: saved.Time}
	for _, e := range saved.Entries {
		listing.Entries = append(listing.Entries, Entry(e))
		listing.Characters += e.Characters
	}
	return listing
}
