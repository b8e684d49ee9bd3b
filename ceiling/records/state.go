package records

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
)

const stateVersion = 1

// state is all that is kept between reads.
//
// While its transcript exists, each use is kept under a key that comes from its
// line. Reading a line again, in any file, thus changes no count. Once the
// transcript is gone, the use is only a part of its skill's total in Retired.
type state struct {
	Period      period               `json:"period"`
	Files       map[key]bookmark     `json:"files"`
	Uses        map[key]use          `json:"uses"`
	Retired     []total              `json:"retired"`
	FirstListed map[string]time.Time `json:"first_listed"`
	Listing     *savedListing        `json:"listing,omitzero"`

	changed bool
	newUses []key // since the state was loaded
}

// key is a hash that stands for a file or a use.
type key string

func keyOf(parts ...string) key {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return key(hex.EncodeToString(sum[:8]))
}

// period is empty while First is zero.
type period struct {
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
}

func (p *period) include(at time.Time) {
	if at.IsZero() {
		return
	}
	if p.First.IsZero() || at.Before(p.First) {
		p.First = at.UTC()
	}
	if at.After(p.Last) {
		p.Last = at.UTC()
	}
}

func (p *period) contains(at time.Time) bool { return !at.Before(p.First) && !at.After(p.Last) }

func loadState(path string) (*state, error) {
	s, _, err := disk.LoadState[state](path, stateVersion)
	if err != nil {
		return nil, fmt.Errorf("%w; move the file away to count afresh from the transcripts that remain", err)
	}
	if s.Files == nil {
		s.Files = map[key]bookmark{}
	}
	if s.Uses == nil {
		s.Uses = map[key]use{}
	}
	if s.FirstListed == nil {
		s.FirstListed = map[string]time.Time{}
	}
	return &s, nil
}

func (s *state) save(path string) error {
	if !s.changed {
		return nil
	}
	if err := disk.SaveState(path, stateVersion, s); err != nil {
		return fmt.Errorf("save the counts of skill use: %w", err)
	}
	return nil
}

// add takes in what a scan of file found.
func (s *state) add(file key, found *scan) {
	s.changed = true
	s.Files[file] = found.bookmark
	s.Period.include(found.period.First)
	s.Period.include(found.period.Last)
	for _, seen := range found.sightings {
		u, known := s.Uses[seen.id]
		if !known {
			s.newUses = append(s.newUses, seen.id)
		}
		u.learn(seen.use)
		u.File = file
		s.Uses[seen.id] = u
	}
	for name, at := range found.firstListed {
		keepEarliest(s.FirstListed, name, at)
	}
	if found.listing != nil && (s.Listing == nil || !found.listing.Time.Before(s.Listing.Time)) {
		s.Listing = saveListing(found.listing)
	}
}

func keepEarliest(times map[string]time.Time, name string, at time.Time) {
	if earlier, known := times[name]; !at.IsZero() && (!known || at.Before(earlier)) {
		times[name] = at.UTC()
	}
}
