package skills

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// Detail is how much of an item a Page shows.
type Detail int

const (
	// Short is a few lines.
	Short Detail = iota
	// Difference is every block that the item would add or lose.
	Difference
	// Whole is that, and the skill that would be left.
	Whole
)

const indent = "     "

// Item adds a proposal. number is 0 for one that the last audit did not list.
func (p *Page) Item(number int, it ceiling.Item, detail Detail) {
	head := "[" + it.ID + "]"
	if number > 0 {
		head = fmt.Sprintf("%d. %s", number, head)
	}
	if it.New {
		head += " (new)"
	}
	p.Line("%s %s", head, proposal(it))
	if it.Kind != ceiling.Copies || it.Draft != nil {
		p.Line("   Why: %s.", it.Why)
	}
	switch {
	case it.Blocked != "":
		p.Line("   Blocked: %s.", it.Blocked)
	case it.Status == ceiling.Lapsed:
		p.Line("   Your approval has lapsed: the skills, their use or the proposal changed after you gave it.")
	case it.Status != ceiling.Pending:
		p.Line("   You have %s this.", it.Status)
	}
	p.referrers("   ", it)
	if it.Draft != nil {
		p.Line("   %s", effect(it))
	}
	if detail == Short && it.Draft != nil {
		p.firstConflict(it.Draft.Conflicts)
	}
	if detail != Short {
		for _, difference := range it.Differences {
			p.Line("   %s", difference)
		}
	}
	if detail != Short && it.Draft != nil {
		p.difference(it)
	}
	if detail == Whole && it.Draft != nil {
		p.outcome(it)
	}
	p.Line("")
}

func proposal(it ceiling.Item) string {
	var finding string
	switch it.Kind {
	case ceiling.Copies:
		finding = few(it.Folders) + " are exact duplicates. "
		if it.Draft != nil {
			finding = few(it.Folders) + " have the same text but differ elsewhere. "
		}
	case ceiling.Versions:
		finding = few(it.Folders) + " seem similar. "
	case ceiling.SameJob:
		finding = strings.Join(it.Folders, " and ") + " seem to do one job. "
	case ceiling.Chosen:
		return "To be done: " + deed(it) + "."
	}
	if it.Frees() == 0 {
		return strings.TrimSpace(finding)
	}
	if it.Action == ceiling.Merge {
		return finding + "Shall I merge them into " + it.Draft.Folder + "?"
	}
	return finding + "Shall I " + deed(it) + "?"
}

// deed says what goes and what stays.
func deed(it ceiling.Item) string {
	switch {
	case it.Action == ceiling.Merge:
		return "merge " + few(it.Goes()) + " into " + it.Draft.Folder
	case len(it.Keep) == 0:
		return "delete " + few(it.Delete)
	}
	return "keep " + few(it.Keep) + " and delete " + few(it.Delete)
}

// referrers names the skills that would be left pointing at nothing.
func (p *Page) referrers(indent string, it ceiling.Item) {
	for _, gone := range it.Goes() {
		var byPath, byName []string
		for _, r := range it.Referrers {
			if r.To == gone && r.ByPath {
				byPath = append(byPath, r.Folder)
			} else if r.To == gone {
				byName = append(byName, r.Folder)
			}
		}
		if byPath != nil {
			p.Line("%sThis may break %s, which would still name a path in %s.", indent, few(byPath), gone)
		}
		if byName != nil {
			p.Line("%s%s is mentioned by %s.", indent, gone, few(byName))
		}
	}
}

// added is what a merged draft takes from the versions that go, and what it says anew.
func added(it ceiling.Item) []ceiling.Clause {
	if it.Action != ceiling.Merge {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(it.Draft.Kept, it.Draft.New), func(c ceiling.Clause) bool { return c.Folder == it.Draft.Folder })
}

// effect sums up a draft in one line.
func effect(it ceiling.Item) string {
	if it.Action == ceiling.Merge {
		return fmt.Sprintf("The draft adds %s, and leaves out %s.", blocks(added(it)), blocks(it.Draft.Dropped))
	}
	return fmt.Sprintf("What only the others have would go: %s.", blocks(it.Draft.Dropped))
}

// blocks counts clauses, and names the first few places that they are from.
func blocks(clauses []ceiling.Clause) string {
	const shown = 3
	var places []string
	for _, c := range clauses {
		if place := safetext.Clip(c.Where, 40); place != "" && len(places) <= shown && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	if len(places) > shown {
		places[shown] = "…"
	}
	if len(clauses) == 0 {
		return "nothing"
	}
	return Plural(len(clauses), "block") + under(strings.Join(places, "; "))
}

// firstConflict gives a line of each side of the first conflict in the body.
func (p *Page) firstConflict(conflicts []ceiling.Conflict) {
	for _, c := range conflicts {
		if c.First.Where == "front matter" || c.First.Where == "files" {
			continue
		}
		one, other := partingWords(c.First.Text, c.Second.Text)
		p.Line("%s%s | %s", indent, c.First.Folder, one)
		p.Line("%s%s | %s", indent, c.Second.Folder, other)
		return
	}
}

// partingWords gives a line's worth of each text, from a little before where they differ.
func partingWords(a, b string) (fromA, fromB string) {
	const lead, width = 8, 100
	x, y := strings.Fields(a), strings.Fields(b)
	same := 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	from, mark := max(0, same-lead), ""
	if from > 0 {
		mark = "… "
	}
	return safetext.Clip(mark+strings.Join(x[from:], " "), width), safetext.Clip(mark+strings.Join(y[from:], " "), width)
}

// difference gives the conflicts, and each block that is added or lost.
func (p *Page) difference(it ceiling.Item) {
	for _, c := range it.Draft.Conflicts {
		p.Line("   Conflict%s: %s; what is left has %s.", under(c.First.Where), c.Why, map[bool]string{true: "both", false: "the first"}[c.BothKept])
		for _, side := range []ceiling.Clause{c.First, c.Second} {
			p.Line("%s%s:", indent, side.Folder)
			p.quote(indent+"|", side.Text)
		}
	}
	title := ""
	for _, c := range added(it) {
		if c.Folder == "" {
			title = p.once(title, "   New in the draft:")
		} else {
			title = p.once(title, "   Kept from "+c.Folder+":")
		}
		p.quote(indent+"+", c.Text)
	}
	p.dropped(it.Draft.Dropped)
}

func (p *Page) dropped(clauses []ceiling.Clause) {
	title := ""
	for _, c := range clauses {
		title = p.once(title, fmt.Sprintf("   Dropped from %s%s, as %s:", c.Folder, under(c.Where), c.Why))
		p.quote(indent+"-", c.Text)
	}
}

// once adds title unless it is the one before, and gives it back.
func (p *Page) once(before, title string) string {
	if title != before {
		p.Line("%s", title)
	}
	return title
}

// outcome gives the skill that would be left.
func (p *Page) outcome(it ceiling.Item) {
	d := it.Draft
	for _, c := range d.Kept {
		if c.Folder == d.Folder && it.Action == ceiling.Merge {
			p.Line("   Kept from %s: %s", c.Folder, safetext.Clip(skillmd.Collapse(c.Text), 110))
		}
	}
	var carried []string
	for _, c := range d.Files {
		if !c.File.Mode.IsDir() {
			carried = append(carried, c.To)
		}
	}
	if carried != nil {
		p.Line("   Support files: %s.", few(carried))
	}
	if it.Action == ceiling.Merge {
		p.Line("   Combined skill, to be saved in %s:", d.Folder)
	} else {
		p.Line("   The skill that stays in %s:", d.Folder)
	}
	p.quote(indent+"|", d.Text)
}

// Consequences is what the owner is told on deciding an item: what an approval does, who
// refers to what goes, and what the owner's own draft or choice leaves out.
func Consequences(it ceiling.Item, own bool) string {
	var p Page
	if it.Status == ceiling.Approved {
		p.Line("  To be done: %s.", deed(it))
		p.referrers("  ", it)
	}
	if own && it.Draft != nil {
		p.Line("  That leaves out %s.", blocks(it.Draft.Dropped))
		p.dropped(it.Draft.Dropped)
	}
	return p.String()
}

func under(where string) string {
	if where == "" {
		return ""
	}
	return " (" + where + ")"
}
