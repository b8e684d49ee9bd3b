package sharer

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/pricing"
)

const (
	journalName    = "journal.json"
	journalVersion = 1
	// overlap re-reads the newest events, since the node's cursor would skip
	// one more written in the same millisecond.
	overlap = time.Millisecond
)

// journal is what neither the card nor the market remembers.
type journal struct {
	AgentID   string `json:"agent_id"`
	ListingID string `json:"listing_id,omitempty"`
	Cycles    int    `json:"cycles"` // that ran to their end
	// Reviewed is the last cycle whose review was decided. Its retry after a
	// crash finishes those steps and decides no more.
	Reviewed int                    `json:"reviewed_cycle"`
	Skills   map[string]*skillState `json:"skills"`

	Events []pricing.Event `json:"events"` // of the last 7 days, oldest first
	// Folded is the time of the newest event dropped from Events. Successes up
	// to then are counted in Earlier.
	Folded        time.Time      `json:"folded_until,omitzero"`
	Earlier       map[string]int `json:"earlier_successes"`
	EventsMissing time.Time      `json:"events_missing_before,omitzero"`

	Payments        []Payment    `json:"payments"` // of today
	PaymentsRead    time.Time    `json:"payments_read,omitzero"`
	PaymentsMissing time.Time    `json:"payments_missing_before,omitzero"`
	Tier            pricing.Tier `json:"tier,omitempty"` // as payments show it

	Pulse *givenPulse `json:"pulse,omitzero"` // the last that the agent gave
}

type givenPulse struct {
	IdleRate decimal.Decimal `json:"idle_rate"`
	At       time.Time       `json:"at"`
}

type skillState struct {
	Original decimal.Decimal `json:"original_price"`
	// Price is base_credits as a cycle last left it. Any other price on the
	// card is the owner's, and becomes the original.
	Price   decimal.Decimal `json:"price"`
	Preview bool            `json:"preview"`
	Step    *step           `json:"step,omitzero"`
	Entry   jsontext.Value  `json:"entry,omitzero"`
	// CallsPerHour is kept from Entry, for the time that the skill is delisted.
	CallsPerHour int `json:"calls_per_hour,omitzero"`
}

// step is a price step from its decision until its record is written.
type step struct {
	Change  pricing.Step `json:"change"`
	Decided time.Time    `json:"decided"`
}

func loadJournal(path string, card Card) (*journal, error) {
	j, found, err := disk.LoadState[journal](path, journalVersion)
	if err != nil {
		return nil, err
	}
	if found && j.AgentID != card.AgentID {
		return nil, fmt.Errorf("agent_id: the card is of %q, and %s is the journal of %q: give each agent a state folder of its own", card.AgentID, path, j.AgentID)
	}
	j.AgentID = card.AgentID
	for id, s := range j.Skills {
		if s == nil {
			return nil, fmt.Errorf("%s is damaged: skill %q is null", path, id)
		}
	}
	if j.Skills == nil {
		j.Skills = map[string]*skillState{}
	}
	if j.Earlier == nil {
		j.Earlier = map[string]int{}
	}
	return &j, nil
}

// track gives the state of s, brought up to date with the card.
func (j *journal) track(s CardSkill, entry Entry) *skillState {
	state := j.Skills[s.ID]
	if state == nil {
		// A skill that is already listed stays as it is, preview or not.
		preview := s.Online && entry.Price.Add(entry.Price).Equal(s.BaseCredits)
		state = &skillState{Original: s.BaseCredits, Price: s.BaseCredits, Preview: preview}
		j.Skills[s.ID] = state
	}
	switch {
	case state.Step != nil && state.Step.Change.To.Equal(s.BaseCredits):
		state.Price = s.BaseCredits // the step reached the card; its record may be owed
	case !state.Price.Equal(s.BaseCredits):
		state.Original, state.Price, state.Step = s.BaseCredits, s.BaseCredits, nil
	}
	if entry.Raw != nil {
		state.Entry, state.CallsPerHour = entry.Raw, entry.CallsPerHour
	}
	return state
}

// landed reports whether the card already shows the step.
func (s *skillState) landed() bool { return s.Step != nil && s.Step.Change.To.Equal(s.Price) }

// cursor is the time up to which events are known.
func (j *journal) cursor(now time.Time) time.Time {
	for _, e := range slices.Backward(j.Events) {
		if !e.At.After(now) { // one from a clock that ran ahead must not hide later ones
			return e.At
		}
	}
	return j.Folded
}

// addEvents merges a feed, and folds what has left the review window.
func (j *journal) addEvents(events []pricing.Event, now time.Time) {
	known := make(map[string]bool, len(j.Events))
	for _, e := range j.Events {
		known[e.ID] = true
	}
	for _, e := range events {
		if !known[e.ID] && e.At.After(j.Folded) {
			known[e.ID] = true
			j.Events = append(j.Events, e)
		}
	}
	slices.SortStableFunc(j.Events, func(a, b pricing.Event) int { return a.At.Compare(b.At) })
	for len(j.Events) > 0 && now.Sub(j.Events[0].At) > pricing.Window {
		e := j.Events[0]
		if e.Kind == pricing.Succeeded {
			j.Earlier[e.Skill]++
		}
		j.Folded, j.Events = e.At, j.Events[1:]
	}
}

func (j *journal) addPayments(s Statement, now time.Time) {
	if s.MissingBefore.After(j.PaymentsRead) {
		j.PaymentsMissing = s.MissingBefore
	}
	j.PaymentsRead = now
	known := make(map[string]bool, len(j.Payments))
	for _, p := range j.Payments {
		known[p.ID] = true
	}
	for _, p := range s.Payments {
		if tier := pricing.InferTier(p.Settlement, p.Bonus); tier != "" {
			j.Tier = tier
		}
		if !known[p.ID] {
			j.Payments = append(j.Payments, p)
		}
	}
	j.Payments = slices.DeleteFunc(j.Payments, func(p Payment) bool { return p.At.Before(midnight(now)) })
}

func (j *journal) earnedToday(now time.Time) decimal.Decimal {
	sum := decimal.Zero
	for _, p := range j.Payments {
		if !p.At.Before(midnight(now)) {
			sum = sum.Add(p.Settlement).Add(p.Bonus)
		}
	}
	return sum
}

// midnight starts the day in UTC, as the hub's own daily counts do.
func midnight(now time.Time) time.Time { return now.UTC().Truncate(24 * time.Hour) }
