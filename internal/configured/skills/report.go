package skills

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/paste"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// Page builds a report. Each line that it is given stays one line, so a
// skill's text cannot pass for a part of the report.
type Page struct{ strings.Builder }

// Line adds one line.
func (p *Page) Line(format string, args ...any) {
	p.WriteString(safetext.Line(fmt.Sprintf(format, args...)) + "\n")
}

// quote sets off a skill's own text. Printing escapes its control codes.
func (p *Page) quote(indent, text string) {
	for line := range strings.Lines(strings.Trim(text, "\n")) {
		p.WriteString(strings.TrimRight(indent+"| "+line, " \n") + "\n")
	}
}

// Plural counts a noun.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List is names with commas between them.
func List(names []string) string { return strings.Join(names, ", ") }

// few is List, cut short.
func few(names []string) string {
	const most = 12
	if len(names) <= most {
		return List(names)
	}
	return fmt.Sprintf("%s and %d more", List(names[:most]), len(names)-most)
}

// LandingAdvice says how to check a queued bot.
func LandingAdvice(bot string) string {
	if strings.Contains(bot, "`") || strings.HasPrefix(bot, "-") { // a stranger's name must not end the command, or pass for a flag
		return "`wakepurse skills landed --help` says how to check it."
	}
	return "`wakepurse skills landed " + paste.Word(bot) + "` checks it; add --expect with the skills that it should bring."
}

func headline(r ceiling.Report) string {
	trend := "count unchanged since the last check"
	switch {
	case r.Delta == nil:
		trend = "first audit — no trend yet"
	case *r.Delta > 0:
		trend = "you gained " + Plural(*r.Delta, "skill") + " since the last check"
	case *r.Delta < 0:
		trend = "you removed " + Plural(-*r.Delta, "skill") + " since the last check"
	}
	return fmt.Sprintf("%s; %s.", Plural(r.Count, "skill"), trend)
}

// Report is an audit for people. With full, it holds each open draft whole.
func Report(r Result, full bool) string {
	var p Page
	items := slices.Concat(r.Exact, r.Merges)
	if r.First {
		p.Line("Hello, I am wakepurse's Skill Ceiling Check. I will find out exactly how many skills you have and how")
		p.Line("close that is to your capacity of about %d, and brief you on any that I think can be condensed. I need", r.Ceiling)
		p.Line("your permission before I change anything. With it, we can make room for you to create or download new bots again.")
		p.Line("")
		p.Line("A) Detected")
	}
	p.findings(r)
	open := slices.DeleteFunc(slices.Clone(items), func(it ceiling.Item) bool { return it.Status == ceiling.Rejected })
	if r.First || len(open) > 0 {
		p.Line("")
		p.Line("%s", map[bool]string{true: "B) Proposed plan", false: "Proposed plan"}[r.First])
	}
	for i, it := range items {
		if it.Status != ceiling.Rejected {
			p.Item(i+1, it, full && it.Status != ceiling.Deferred && it.Status != ceiling.Approved)
		}
	}
	if r.First && len(items) == 0 {
		p.Line("Nothing to delete or merge.")
	}
	if r.First {
		p.Line("")
		p.Line("C) Your approval, item by item")
	}
	if len(open) > 0 {
		p.Line("Approve, reject or defer each item; only those that you approve are touched, and each is backed up first.")
		p.Line("`wakepurse skills decide` asks about each in turn. To read one, approve it (or --reject, or --defer) and carry it out:")
		p.Line("  wakepurse skills show %s", open[0].ID)
		p.Line("  wakepurse skills decide --approve %s", open[0].ID)
		p.Line("  wakepurse skills apply")
	} else if r.First {
		p.Line("There is nothing to approve, reject or defer.")
	}
	p.Line("")
	p.Line("%s", r.Risk)
	return p.String()
}

func (p *Page) findings(r Result) {
	p.Line("%s", headline(r.Report))
	p.Line("Status: %s (%d of %d).", r.Band.Words(), r.Count, r.Ceiling)
	if r.Band == ceiling.AtOrOver {
		p.Line(`New skills are refused here, with a misleading "Not saved" error that asks for a name and a body.`)
	}
	p.Line("Library: %s (%s).", r.Library, r.LibrarySource)
	if r.AgentsDir != "" {
		p.Line("Bots: %s.", r.AgentsDir)
	}
	if len(r.Added) > 0 {
		p.Line("Added: %s.", few(r.Added))
	}
	if len(r.Removed) > 0 {
		p.Line("Removed: %s.", few(r.Removed))
	}
	if r.Listing.Over {
		p.Line("Listing: %d characters, over the budget of %d; a runtime may shorten or drop skills silently.", r.Listing.Characters, r.Listing.Budget)
	} else {
		p.Line("Listing: %d characters, within the budget of %d.", r.Listing.Characters, r.Listing.Budget)
	}
	for _, kind := range []struct {
		title string
		items []ceiling.Item
	}{{"Exact duplicate groups", r.Exact}, {"Condensation candidates", r.Merges}} {
		p.Line("%s: %d.", kind.title, len(kind.items))
		for _, it := range kind.items {
			note := ""
			if it.Status != ceiling.Pending {
				note = " (" + string(it.Status) + ")"
			} else if it.New && !r.First {
				note = " (new)"
			}
			p.Line("  %s: %s%s", it.ID, few(it.Folders), note)
		}
	}
	for _, notice := range notices(r.Report) {
		p.Line("%s", notice)
	}
	for _, bot := range r.Queue {
		p.Line("New bot %s is queued for a landing check. %s", bot.ID, LandingAdvice(bot.ID))
	}
	for _, w := range r.Warnings {
		p.Line("Warning: %s: %s%s.", w.Folder, w.Text, map[bool]string{true: " (a runtime may skip it)"}[w.Skipped])
	}
}

// notices are the lines that the owner must not miss.
func notices(r ceiling.Report) (lines []string) {
	for _, ping := range r.Pings {
		lines = append(lines, "PING: "+ping.Text)
	}
	for _, l := range r.Landings {
		lines = append(lines, map[bool]string{true: "MISSING SKILLS: "}[l.Failed()]+l.Text)
	}
	return lines
}

// Item adds a proposal and, with full, its draft.
func (p *Page) Item(number int, it ceiling.Item, full bool) {
	head := fmt.Sprintf("%d. [%s]", number, it.ID)
	switch {
	case it.Action == ceiling.Delete && len(it.Delete) == 0:
		p.Line("%s %s are exact duplicates.", head, List(it.Folders))
	case it.Action == ceiling.Delete:
		p.Line("%s %s are exact duplicates. Shall I keep %s and delete %s?", head, List(it.Folders), List(it.Keep), List(it.Delete))
	case strings.HasPrefix(it.ID, "dup-"):
		p.Line("%s %s have the same text but differ elsewhere, so none is safe simply to drop. Shall I merge them into %s?", head, List(it.Folders), it.Name)
	default:
		p.Line("%s %s seem similar. Shall I merge them into %s?", head, List(it.Folders), it.Name)
	}
	switch {
	case it.Blocked != "":
		p.Line("   Blocked: %s.", it.Blocked)
	case it.Status == ceiling.Lapsed:
		p.Line("   Your approval has lapsed: the skills changed after you gave it.")
	case it.Status != ceiling.Pending:
		p.Line("   You have %s this.", it.Status)
	}
	for _, difference := range it.Differences {
		p.Line("   Differs: %s", difference)
	}
	if d := it.Draft; d != nil {
		p.Line("   Frees %s. Unshared blocks kept: %d; dropped: %d; repeats left out: %d; conflicts: %d.", Plural(it.Frees(), "place"),
			len(d.Kept), len(d.Dropped), d.Repeated, len(d.Conflicts))
		if full {
			p.draft(it.Folders, d)
		}
	}
	p.Line("")
}

func (p *Page) draft(folders []string, d *ceiling.Draft) {
	const indent = "     "
	for _, c := range d.Conflicts {
		p.Line("   Conflict%s: %s; the draft has %s.", under(c.First.Where), c.Why, map[bool]string{true: "both", false: "the first"}[c.BothKept])
		for _, side := range []ceiling.Clause{c.First, c.Second} {
			p.Line("%s%s:", indent, side.Folder)
			p.quote(indent, side.Text)
		}
	}
	for _, folder := range folders {
		title := "   Kept from " + folder + ":"
		for _, c := range d.Kept {
			if c.Folder != folder {
				continue
			}
			if title != "" {
				p.Line("%s", title)
				title = ""
			}
			p.quote(indent, safetext.Clip(skillmd.Collapse(c.Text), 110)) // the draft below has all of it
		}
	}
	for _, c := range d.Dropped {
		p.Line("   Dropped from %s%s, as %s:", c.Folder, under(c.Where), c.Why)
		p.quote(indent, c.Text)
	}
	var carried []string
	for _, c := range d.Files {
		if !c.File.Mode.IsDir() {
			carried = append(carried, c.To)
		}
	}
	if carried != nil {
		p.Line("   Files carried along: %s.", few(carried))
	}
	p.Line("   Combined skill, to be saved in %s:", d.Folder)
	p.quote(indent, d.Text)
}

func under(where string) string {
	if where == "" {
		return ""
	}
	return " (" + where + ")"
}
