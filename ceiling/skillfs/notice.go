package skillfs

import (
	"context"

	"github.com/wakepurse/wakepurse/ceiling"
)

// Notice is a message that the owner must not miss.
type Notice struct {
	Kind string // "threshold" or "missing_skills"
	ID   string // the same each time that one event is tried
	Text string
}

const (
	thresholdNotice     = "threshold"
	missingSkillsNotice = "missing_skills"
)

// delivery sends the notices of one audit or check. After a failure it tries
// no more, since the rest would wait on the same channel.
type delivery struct {
	library *Library
	err     error
}

// send reports whether the notice was delivered.
func (d *delivery) send(ctx context.Context, kind, event, text string) bool {
	l := d.library
	if d.err == nil && l.cfg.Notify != nil {
		d.err = l.cfg.Notify(ctx, Notice{Kind: kind, ID: "skills-" + l.Key() + "-" + event, Text: text + " Library: " + l.dir})
	}
	return d.err == nil
}

// sendLanding reports whether the owner is owed nothing more about it.
func (d *delivery) sendLanding(ctx context.Context, landing ceiling.Landing) bool {
	return !landing.Failed() || d.send(ctx, missingSkillsNotice, landing.Event, landing.Text)
}
