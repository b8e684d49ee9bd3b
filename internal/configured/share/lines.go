package share

import (
	"fmt"
	"strings"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/pricing"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// Action is a decision in a few words.
func Action(d pricing.Decision) string {
	if d.Online {
		return fmt.Sprintf("%s at %s", d.Action, d.Price)
	}
	return string(d.Action)
}

// Warnings is what a person should know of a cycle, a line for each.
func Warnings(r sharer.Result) (lines []string) {
	if r.Unreachable != "" {
		lines = append(lines, "note: this plan was not compared with the hub, and a real run would stop: "+safetext.Line(r.Unreachable))
	}
	for _, w := range r.Warnings {
		lines = append(lines, "note: "+safetext.Line(w))
	}
	return lines
}

// Obstacles is a line for each skill that the node's set-up keeps off the hub.
func Obstacles(r sharer.Result) (lines []string) {
	for _, d := range r.Actions {
		if d.Reason == pricing.CannotRun || d.Reason == pricing.Unconfirmed {
			lines = append(lines, safetext.Line(d.Skill+": "+d.Detail))
		}
	}
	return lines
}

// summary is a cycle in one line.
func summary(r sharer.Result) string {
	const shown = 6
	var done []string
	for _, d := range r.Actions {
		if d.Action != pricing.Leave {
			done = append(done, d.Skill+" "+Action(d))
		}
	}
	switch {
	case len(done) > shown:
		done = append(done[:shown], fmt.Sprintf("%d more", len(done)-shown))
	case done == nil && r.Writes != nil:
		done = []string{"restored the listing to match the card"}
	case done == nil:
		done = []string{"no change"}
	}
	return safetext.Line(fmt.Sprintf("%s, as %s: %s; %d of %d skills listed, %s credits earned today",
		r.Mode, r.Reason, strings.Join(done, ", "), len(r.Online), len(r.Online)+len(r.Offline), r.EarnedToday))
}
