package skillfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/ceiling"
)

// ErrWhichBot means that a list of skills was given, and several bots are
// queued. The error goes on to name them.
var ErrWhichBot = errors.New("whose list is it? Name one of the queued bots")

// Landings is the result of CheckLandings.
type Landings struct {
	Library string            `json:"library"`
	Count   int               `json:"count"`
	Band    ceiling.Band      `json:"band"`
	Missing []string          `json:"missing"` // of all the checks
	Checks  []ceiling.Landing `json:"checks"`
	Queue   []ceiling.Bot     `json:"landing_queue"` // the bots still to be checked
	Warning string            `json:"-"`             // why new bots cannot be noticed
}

// CheckLandings queues the bots that are new. It then checks the one named, or
// else all that are queued, or else the library against given alone. Unless
// given is Listed, a bot's list comes from Config.Manifests.
//
// As in Audit, a bot leaves the queue only once show has succeeded and the
// notice of its missing skills is delivered.
func (l *Library) CheckLandings(ctx context.Context, botID string, given ceiling.Manifest, show func(Landings) error) error {
	in, err := l.survey(ctx)
	if err != nil {
		return err
	}
	lib := in.Library
	ids, warning := l.bots()
	next := l.Memory
	next.Notice(ids, l.cfg.Now())
	bots, err := botsToCheck(next, botID, given)
	if err != nil {
		return err
	}
	result := Landings{Library: l.dir, Count: len(lib.Skills), Band: l.cfg.Policy.Band(len(lib.Skills)), Warning: warning}
	for _, bot := range bots {
		want, err := l.manifest(bot.ID, given)
		if err != nil {
			return err
		}
		landing := ceiling.CheckLanding(bot, want, lib.Skills, in.Policy)
		result.Checks = append(result.Checks, landing)
		result.Missing = append(result.Missing, landing.Missing...)
	}
	notices := delivery{library: l}
	for _, landing := range result.Checks {
		// Counts alone settle only a bot that was asked about by name.
		settled := landing.Outcome != ceiling.NoList || botID != ""
		if notices.sendLanding(ctx, landing) && settled {
			next.Checked(landing)
		}
	}
	result.Queue = next.Queue
	err = show(result)
	if err == nil && next.Snapshot != nil {
		err = l.remember(next)
	}
	return errors.Join(err, notices.err)
}

func botsToCheck(m ceiling.Memory, botID string, given ceiling.Manifest) ([]ceiling.Bot, error) {
	bots := slices.DeleteFunc(slices.Clone(m.Queue), func(b ceiling.Bot) bool { return botID != "" && b.ID != botID })
	if len(bots) > 1 && given.Listed {
		var queued []string
		for _, bot := range bots {
			queued = append(queued, bot.ID)
		}
		return nil, fmt.Errorf("%w: %s", ErrWhichBot, strings.Join(queued, ", "))
	}
	if len(bots) > 0 {
		return bots, nil
	}
	bot := ceiling.Bot{ID: botID}
	if m.Snapshot != nil {
		bot.Before = &m.Snapshot.Count
	}
	return []ceiling.Bot{bot}, nil
}

// manifest is what the owner says of a bot, completed by what the host knows.
func (l *Library) manifest(botID string, given ceiling.Manifest) (ceiling.Manifest, error) {
	if l.cfg.Manifests == nil || given.Listed || botID == "" {
		return given, nil
	}
	known, err := l.cfg.Manifests.Manifest(botID)
	if err != nil && !errors.Is(err, ceiling.ErrNoManifest) {
		return known, err
	}
	known.Name = cmp.Or(given.Name, known.Name)
	known.URL = cmp.Or(given.URL, known.URL)
	return known, nil
}

// bots lists the account's bots. It is nil, with a warning if a folder was
// expected, when they cannot be known.
func (l *Library) bots() (ids []string, warning string) {
	dir := cmp.Or(l.cfg.Agents, l.AgentsDir)
	beside := filepath.Join(filepath.Dir(l.dir), "agents")
	if l.cfg.Agents == "" && !isDir(dir) && isDir(beside) && beside != l.dir {
		dir = beside
	}
	if dir == "" {
		return nil, ""
	}
	ids, err := Agents(dir)
	if err != nil {
		return nil, "new bots cannot be noticed: " + err.Error()
	}
	if abs, err := filepath.Abs(dir); err == nil {
		l.AgentsDir = abs
	}
	return ids, ""
}
