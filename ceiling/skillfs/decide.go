package skillfs

import (
	"errors"
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse/ceiling"
)

// Answer is the owner's word on one item of the last audit or plan.
type Answer struct {
	ID     string         `json:"id"`
	Status ceiling.Status `json:"status"`
	Draft  string         `json:"-"` // the owner's wording of the combined skill, if any
	// Keep, with an approval, is the owner's choice of the one folder to keep.
	Keep string `json:"keep,omitzero"`
}

// The reasons for which Decide refuses, besides those of ceiling.Memory.Decide.
var (
	ErrNotAudited = errors.New("not been audited")
	ErrNoItem     = errors.New("no item")
	ErrTwoAnswers = errors.New("two different answers")
)

// Decide stores all of the answers, or none. It changes no skill: Apply carries
// out what is approved.
func (l *Library) Decide(answers ...Answer) error {
	if !l.Memory.HasShown() {
		return fmt.Errorf("%s has %w", l.dir, ErrNotAudited)
	}
	items, err := l.Items()
	if err != nil {
		return err
	}
	next := l.Memory
	byID, given := map[string]ceiling.Item{}, map[string]Answer{}
	for _, it := range items {
		byID[it.ID] = it
	}
	for _, answer := range answers {
		if earlier, again := given[answer.ID]; again && earlier != answer {
			return fmt.Errorf("%s has %w", answer.ID, ErrTwoAnswers)
		}
		given[answer.ID] = answer
		it, found := byID[answer.ID]
		if !found {
			return fmt.Errorf("%w %s in %s as it is now", ErrNoItem, answer.ID, l.dir)
		}
		if err := answer.record(&next, it, l.cfg.Now()); err != nil {
			return err
		}
	}
	return l.remember(next)
}

// record adds the answer on it to m, and stores nothing.
func (a Answer) record(m *ceiling.Memory, it ceiling.Item, now time.Time) error {
	switch {
	case a.Keep == "":
		return m.Decide(it, a.Status, a.Draft, now)
	case a.Status != ceiling.Approved || a.Draft != "":
		return fmt.Errorf("%s: keeping one folder is an approval, and takes no draft", it.ID)
	}
	return m.Keep(it, a.Keep, now)
}
