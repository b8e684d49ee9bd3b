package ceiling

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// Bot is an agent whose skills are still to be checked.
type Bot struct {
	ID   string    `json:"id"`
	Seen time.Time `json:"seen"`
	// Before is the skill count at the last audit without the bot, if any.
	Before *int `json:"count_before"`
}

// Manifest is what a bot was meant to bring.
type Manifest struct {
	Name   string // of the bot, if known
	URL    string // where it came from, if known
	Listed bool   // there is a list, though it may be empty
	Skills []Expected
}

// Expected is one skill on a bot's list.
type Expected struct {
	Name string // a name, a slug or a title
	Body string // optional
}

// Manifests is a host's knowledge of its bots, such as their marketplace pages.
type Manifests interface {
	// Manifest gives ErrNoManifest for a bot that it knows nothing of.
	Manifest(botID string) (Manifest, error)
}

// ErrNoManifest means that no list of a bot's skills could be found.
var ErrNoManifest = errors.New("no list of expected skills")

// Outcome is the verdict of a landing check.
type Outcome string

// With NoList and EmptyList nothing can be called missing.
const (
	AllLanded     Outcome = "landed"
	SkillsMissing Outcome = "missing"
	NoList        Outcome = "no_list"
	EmptyList     Outcome = "empty_list"
)

// Landing is the result of checking one bot.
type Landing struct {
	Event   string   `json:"event"` // the same for the same miss of the same install
	Bot     string   `json:"bot"`
	Name    string   `json:"name,omitzero"`
	URL     string   `json:"url,omitzero"`
	Outcome Outcome  `json:"outcome"`
	Count   int      `json:"count"`
	Band    Band     `json:"band"`
	Delta   *int     `json:"delta"` // since before the bot; nil if not known
	Landed  []string `json:"landed"`
	Missing []string `json:"missing"`
	// Different have a namesake in the library with another body.
	Different []string `json:"different"`
	// Silent means that skills are missing with the library at its ceiling.
	Silent bool   `json:"silent_failure"`
	Text   string `json:"text"`
}

// Failed reports whether the owner has to be told.
func (l Landing) Failed() bool { return l.Outcome == SkillsMissing }

// CheckLanding looks for a bot's skills by name, folder or alias, whatever
// their case and separators. A folder with no skill in it has not landed.
func CheckLanding(bot Bot, want Manifest, skills []Skill, p Policy) Landing {
	p = p.withDefaults()
	l := Landing{Bot: bot.ID, Name: want.Name, URL: want.URL, Count: len(skills), Band: p.Band(len(skills))}
	if bot.Before != nil {
		l.Delta = new(l.Count - *bot.Before)
	}
	key := func(name string) string { return cmp.Or(squash(name), name) }
	bodies := map[string][]string{}
	for _, s := range skills {
		if strings.TrimSpace(s.Body()) == "" {
			continue
		}
		bodies[key(s.Name())] = append(bodies[key(s.Name())], s.Body())
		for _, folder := range append([]string{s.Folder}, s.Aliases...) {
			for _, name := range []string{folder, path.Base(folder)} {
				bodies[key(name)] = append(bodies[key(name)], s.Body())
			}
		}
	}
	asked := map[string]bool{"": true}
	for _, e := range want.Skills {
		k := key(strings.TrimSpace(e.Name))
		switch {
		case asked[k]:
		case bodies[k] == nil:
			l.Missing = append(l.Missing, e.Name)
		case e.Body != "" && !slices.ContainsFunc(bodies[k], func(b string) bool { return skillmd.Collapse(b) == skillmd.Collapse(e.Body) }):
			l.Different = append(l.Different, e.Name)
		default:
			l.Landed = append(l.Landed, e.Name)
		}
		asked[k] = true
	}
	switch {
	case len(l.Missing)+len(l.Different) > 0:
		l.Outcome, l.Silent = SkillsMissing, l.Band == AtOrOver && !p.NoRefusal
	case len(l.Landed) > 0:
		l.Outcome = AllLanded
	case want.Listed:
		l.Outcome = EmptyList
	default:
		l.Outcome = NoList
	}
	l.Event = "landing-" + hashOf(slices.Concat([]string{bot.ID, bot.Seen.UTC().Format(time.RFC3339Nano)}, l.Missing, l.Different)...)[:16]
	l.Text = safetext.Line(l.describe(p))
	return l
}

func (l Landing) describe(p Policy) string {
	who := "Bot " + l.Bot
	switch {
	case l.Bot == "":
		who = cmp.Or(l.Name, "The new bot")
	case l.Name != "":
		who = fmt.Sprintf("Bot %s (%s)", l.Name, l.Bot)
	}
	if l.URL != "" {
		who += ", from " + l.URL
	}
	var says []string
	switch l.Outcome {
	case AllLanded:
		says = append(says, fmt.Sprintf("every expected skill landed (%d).", len(l.Landed)))
	case EmptyList:
		says = append(says, "its preview listed no skills.")
	case NoList:
		says = append(says, "no list of expected skills is known, so only the counts can be compared.")
	}
	if len(l.Missing) > 0 {
		says = append(says, "missing skills: "+strings.Join(l.Missing, ", ")+".")
	}
	if len(l.Different) > 0 {
		says = append(says, "present by name, but with another body: "+strings.Join(l.Different, ", ")+".")
	}
	says = append(says, fmt.Sprintf("The count is %d of %d (%s).", l.Count, p.Ceiling, l.Band.Words()))
	switch unlisted := l.Outcome == NoList || l.Outcome == EmptyList; {
	case l.Silent:
		says = append(says, "This is the silent failure past the ceiling: Add succeeds with no warning, and the skills are never saved. Free some room, then add the bot again.")
	case l.Failed() && p.NoRefusal:
		says = append(says, "This runtime takes any number of skills, so the count does not explain it.")
	case l.Failed():
		says = append(says, "There is room, so the ceiling does not explain it.")
	case unlisted && l.Delta == nil:
		says = append(says, "There is no earlier count to compare it with.")
	case unlisted:
		says = append(says, fmt.Sprintf("It was %d before (%+d).", l.Count-*l.Delta, *l.Delta))
	}
	if l.Outcome == NoList && l.Band == AtOrOver && !p.NoRefusal {
		says = append(says, "At the ceiling, any skills that it came with may have been dropped silently.")
	}
	return who + ": " + strings.Join(says, " ")
}

// Notice queues the bots that are new among agents, and gives their ids. It is
// for a check between audits; Audit does the same itself.
func (m *Memory) Notice(agents []string, now time.Time) []string {
	if m.Snapshot == nil {
		return nil
	}
	m.Snapshot = new(*m.Snapshot)
	return m.notice(agents, m.Snapshot.Count, now)
}

// notice takes the first known list of agents as the baseline.
func (m *Memory) notice(agents []string, before int, now time.Time) (fresh []string) {
	if agents == nil {
		return nil
	}
	agents = slices.Compact(slices.Sorted(slices.Values(agents)))
	if m.Snapshot.AgentsKnown {
		fresh = missing(agents, m.Snapshot.Agents)
	}
	m.Snapshot.Agents, m.Snapshot.AgentsKnown = agents, true
	// A bot that was removed has nothing left to check.
	m.Queue = slices.DeleteFunc(slices.Clone(m.Queue), func(b Bot) bool { return missing([]string{b.ID}, agents) != nil })
	for _, id := range fresh {
		m.Queue = append(m.Queue, Bot{id, now, &before})
	}
	return fresh
}

// land checks the queued bots whose lists the host knows.
func (m *Memory) land(in Input, r *Report) {
	for _, bot := range m.Queue {
		want, err := Manifest{}, ErrNoManifest
		if in.Manifests != nil {
			want, err = in.Manifests.Manifest(bot.ID)
		}
		if err == nil {
			r.Landings = append(r.Landings, CheckLanding(bot, want, in.Library.Skills, in.Policy))
			continue
		}
		r.Queue = append(r.Queue, bot)
		if !errors.Is(err, ErrNoManifest) {
			r.Warnings = append(r.Warnings, Warning{Folder: bot.ID, Code: "manifest-unreadable", Text: err.Error()})
		}
	}
}

// Checked takes a bot off the queue, once the owner has its Landing.
func (m *Memory) Checked(l Landing) {
	m.Queue = slices.DeleteFunc(slices.Clone(m.Queue), func(b Bot) bool { return b.ID == l.Bot })
}
