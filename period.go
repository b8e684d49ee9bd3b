package wakepurse

import (
	"fmt"
	"time"
)

// Period is the time from From up to, but not including, Before. An end that is the
// zero Time is open.
type Period struct {
	From   time.Time `json:"from,omitzero"`
	Before time.Time `json:"before,omitzero"`
}

func (p Period) validate() error {
	if !p.From.IsZero() && p.endsBy(p.From) {
		return fmt.Errorf("the period must start before it ends, and it runs from %s to %s", p.From.Format(time.RFC3339), p.Before.Format(time.RFC3339))
	}
	return nil
}

func (p Period) startsAfter(t time.Time) bool { return !p.From.IsZero() && t.Before(p.From) }

func (p Period) endsBy(t time.Time) bool { return !p.Before.IsZero() && !t.Before(p.Before) }

func (p Period) contains(t time.Time) bool { return !p.startsAfter(t) && !p.endsBy(t) }
