package records

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// scan is what the new part of one transcript says.
type scan struct {
	bookmark
	period      period
	sightings   []sighting
	listing     *Listing
	firstListed map[string]time.Time
}

// sighting is what one line says about one use.
type sighting struct {
	id  key
	use use
}

// Lines are only roughly in order of time, and some have none. So the period of
// a transcript is taken from several lines at each end, and from those that matter.
const (
	datedLines    = 4  // how many lines with a time are read at each end
	searchedLines = 64 // how far from the end they are looked for
)

// scanFile reads the transcript at path from a bookmark, or from its start if it
// has been replaced. It gives nil if the file is gone.
func scanFile(ctx context.Context, lines *lineReader, path string, from bookmark, f format) (*scan, error) {
	file, info, err := disk.OpenRegular(path)
	if file == nil {
		return nil, err
	}
	defer file.Close()
	s := &scan{firstListed: map[string]time.Time{}}
	if from.hasGrown(file, info.Size()) {
		s.bookmark = from
		s.Open = slices.Clone(from.Open)
	}
	s.Size, s.Modified = info.Size(), info.ModTime().UnixNano()

	lines.err = nil
	var starts []int64 // of the last lines
	dated := 0
	for line, length := range lines.between(ctx, file, s.Offset, s.Size) {
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
		var at time.Time
		if f.matters(line, s) {
			at = f.decode(line, s)
		} else if dated < datedLines {
			at = timeOf(line)
		}
		if !at.IsZero() {
			s.period.include(at)
			dated++
		}
		starts = append(starts[max(0, len(starts)-searchedLines):], s.Offset)
		s.Offset += length
	}
	s.dateEnd(ctx, lines, file, starts)
	if lines.err != nil {
		return nil, lines.err
	}
	s.Sum, err = sumOfEnds(file, s.Offset)
	return s, err
}

// dateEnd takes the times of the last lines, which begin at starts.
func (s *scan) dateEnd(ctx context.Context, lines *lineReader, file io.ReaderAt, starts []int64) {
	end, dated := s.Offset, 0
	for _, start := range slices.Backward(starts) {
		for line := range lines.between(ctx, file, start, end) {
			if at := timeOf(line); !at.IsZero() {
				s.period.include(at)
				dated++
			}
		}
		if dated == datedLines {
			return
		}
		end = start
	}
}

// useKey identifies a use so that a copy of its line gives the same key. The
// runtime's id is enough if it is a long, random one. A short one, such as a
// local model's "call_1", comes again in other sessions.
func (s *scan) useKey(id string, at time.Time, skill string) key {
	const randomLength = 20
	switch {
	case len(id) >= randomLength:
		return keyOf(id, skill)
	case id == "":
		id = strconv.FormatInt(s.Offset, 10)
	}
	return keyOf(id, skill, at.UTC().Format(time.RFC3339Nano))
}

func (s *scan) saw(id key, u use) {
	u.Time = u.Time.UTC()
	s.sightings = append(s.sightings, sighting{id, u})
}

// listed notes the names in a listing, which may be a partial one.
func (s *scan) listed(entries []Entry, at time.Time) {
	for _, entry := range entries {
		keepEarliest(s.firstListed, entry.Name, at)
	}
}

// listedAll notes a full listing.
func (s *scan) listedAll(entries []Entry, at time.Time) {
	s.listed(entries, at)
	if len(entries) > 0 && (s.listing == nil || !at.Before(s.listing.Time)) {
		s.listing = &Listing{Time: at.UTC(), Entries: entries}
	}
}
