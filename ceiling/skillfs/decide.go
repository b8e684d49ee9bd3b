package skillfs

import (
	"errors"
	"fmt"
	"slices"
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
	for i, answer := range answers {
		if slices.ContainsFunc(answers[:i], func(earlier Answer) bool { return earlier.ID == answer.ID && earlier != answer }) {
			return fmt.Errorf("%s has %w", answer.ID, ErrTwoAnswers)
		}
		at := slices.IndexFunc(items, func(it ceiling.Item) bool { return it.ID == answer.ID })
		if at < 0 {
			return fmt.Errorf("%w %s in %s as it is now", ErrNoItem, answer.ID, l.dir)
		}
		if err := answer.Record(&next, items[at], l.cfg.Now()); err != nil {
			return err
		}
	}
	return l.remember(next)
}

// Record adds the answer on it to m, and stores nothing.
func (a Answer) Record(m *ceiling.Memory, it ceiling.Item, now time.Time) error {
	switch {
	case a.Keep == "":
		return m.Decide(it, a.Status, a.Draft, now)
	case a.Status != ceiling.Approved || a.Draft != "":
		return fmt.Errorf("%s: keeping one folder is an approval, and takes no draft", it.ID)
	}
	return m.Keep(it, a.Keep, now)
}
