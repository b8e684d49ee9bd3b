package runner

import (
	"errors"
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/skilleval"
)

const budgetVersion = 1

// ErrNoCost means that a cost cap is set, and there is nothing to count against it.
var ErrNoCost = errors.New("the agent reports no cost, so the cost cap cannot be kept")

// budget is what this machine's trials have cost today. It is on disk, so that
// neither a restart nor a crash resets it.
type budget struct {
	Day   string        `json:"day"`
	Spent skilleval.USD `json:"spent_usd"`
	// Dearest is the most that one trial has cost today, which the next is expected to.
	Dearest skilleval.USD `json:"dearest_usd"`

	path string
	// Of this run: whether a trial has had a cost, and how many that ran have had
	// none. mute means that one of those ended well, and so had the chance to say.
	priced, mute bool
	unpriced     int
}

func loadBudget(path string, now time.Time) (*budget, error) {
	b, _, err := disk.LoadState[budget](path, budgetVersion)
	if day := now.Format(time.DateOnly); b.Day < day {
		b = budget{Day: day}
	}
	b.path = path
	return &b, err
}

// refusal says why so many more trials may not start under the cap, or is nil.
func (b *budget) refusal(limit skilleval.Optional[skilleval.USD], trials int) error {
	switch {
	case !limit.Known:
		return nil
	case b.Spent >= limit.Value, b.Spent+skilleval.USD(trials)*b.Dearest > limit.Value:
		return fmt.Errorf("the cost cap of $%s a day is reached: $%s is spent, and a trial has cost up to $%s", limit.Value, b.Spent, b.Dearest)
	case !b.priced && b.mute:
		return ErrNoCost
	case !b.priced && b.unpriced >= 2:
		return errors.New("two trials have ended early with no cost reported, so the cost cap cannot be kept")
	}
	return nil
}

// reserve charges a trial at its worst before it starts. If the process dies, that stands.
func (b *budget) reserve() error {
	b.Spent += b.Dearest
	return disk.SaveState(b.path, budgetVersion, *b)
}

// settle replaces the reservation with the cost, if that is known. A trial
// that was lost before its agent ran costs nothing.
func (b *budget) settle(t skilleval.Trial) error {
	switch _, scored := t.Score(); {
	case t.Cost.Known:
		b.Spent += t.Cost.Value - b.Dearest
		b.Dearest, b.priced = max(b.Dearest, t.Cost.Value), true
	case scored || t.LatencyMS.Known:
		b.unpriced++
		b.mute = b.mute || scored && !t.Failed
	default:
		b.Spent -= b.Dearest
	}
	return disk.SaveState(b.path, budgetVersion, *b)
}
