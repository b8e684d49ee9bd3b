package runner

import (
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/skilleval"
)

const budgetVersion = 1

// budget is what this machine's trials have cost today. It is on disk, so that
// neither a restart nor a crash resets it.
type budget struct {
	Day   string        `json:"day"`
	Spent skilleval.USD `json:"spent_usd"`
	// Dearest is the most that one trial has cost today, which the next is expected to.
	Dearest skilleval.USD `json:"dearest_usd"`
	// Priced is whether any trial today has had a cost; Blind counts those that had none.
	Priced bool `json:"priced"`
	Blind  int  `json:"blind"`
	path   string
}

func loadBudget(path string, now time.Time) (*budget, error) {
	b, _, err := disk.LoadState[budget](path, budgetVersion)
	if day := now.Format(time.DateOnly); b.Day < day {
		b = budget{Day: day}
	}
	b.path = path
	return &b, err
}

// refusal says why so many more trials may not start under the cap, or "".
func (b *budget) refusal(limit skilleval.Optional[skilleval.USD], trials int) string {
	switch {
	case !limit.Known:
		return ""
	case b.Spent >= limit.Value, b.Spent+skilleval.USD(trials)*b.Dearest > limit.Value:
		return fmt.Sprintf("the cost cap of $%s a day is reached: $%s is spent, and a trial has cost up to $%s", limit.Value, b.Spent, b.Dearest)
	case !b.Priced && b.Blind >= 2:
		return "the agent reports no cost, so the cost cap cannot be kept: set the price of its tokens, or no cap"
	}
	return ""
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
		b.Dearest, b.Priced = max(b.Dearest, t.Cost.Value), true
	case scored:
		b.Blind++
	case !t.LatencyMS.Known:
		b.Spent -= b.Dearest
	}
	return disk.SaveState(b.path, budgetVersion, *b)
}
