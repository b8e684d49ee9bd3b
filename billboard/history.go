package billboard

import (
	"time"

	"github.com/wakepurse/wakepurse/chain"
)

// Flip is one change of hands.
type Flip struct {
	Poster string         `json:"poster"`
	Amount chain.Lamports `json:"amount_sol"`
	Time   time.Time      `json:"time,omitzero"` // zero if the chain has none
	Tx     string         `json:"tx"`
	// Gap means that flips may be missing between this one and the next newer.
	Gap bool `json:"gap,omitzero"`
}

// History is flips, newest first.
type History struct {
	Flips  []Flip
	Source string // "on-chain" or "history_url"
	// Missing says why flips that were asked for may be absent. It is empty if none is.
	Missing []string
}

// Summary is the demand that a History shows, in seconds. Nil is unknown.
type Summary struct {
	// Holds has one entry for each flip: how long until the next one.
	Holds   []*int64
	Average *int64 // of the known holds, rounded to the nearest second
	Current *int64 // how long the newest flip has stood
}

// Summarize measures the holds. One that spans a gap is unknown, not long.
func (h History) Summarize(now time.Time) Summary {
	s := Summary{Holds: make([]*int64, len(h.Flips))}
	var total, known int64
	for i, flip := range h.Flips {
		end := now
		if i > 0 {
			end = h.Flips[i-1].Time
		}
		if flip.Gap || flip.Time.IsZero() || end.IsZero() {
			continue
		}
		held := max(0, end.Unix()-flip.Time.Unix())
		if i == 0 {
			s.Current = &held
		} else {
			s.Holds[i], total, known = &held, total+held, known+1
		}
	}
	if known > 0 {
		s.Average = new((2*total + known) / (2 * known))
	}
	return s
}
