package ceiling

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/samejob"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// distinct is one skill for each set of copies or versions, with the use of them all,
// and every other skill that has text.
func (c *catalog) distinct(found findings) []Skill {
	standIn := map[string]string{}
	for _, it := range slices.Concat(found.exact, found.versions) { // versions take in their copies
		stays := it.Stays()[0]
		if !slices.Contains(it.Folders, stays) { // a host's draft has another name
			stays = it.originals[0].Folder
		}
		for _, folder := range it.Folders {
			standIn[folder] = stays
		}
	}
	var skills []Skill
	others := map[string][]Use{}
	for _, s := range c.Skills {
		if stays := cmp.Or(standIn[s.Folder], s.Folder); stays != s.Folder {
			others[stays] = append(others[stays], s.Use)
		} else if s.readable() {
			skills = append(skills, s)
		}
	}
	for i, s := range skills {
		for _, use := range others[s.Folder] {
			skills[i].Use = skills[i].Use.with(use)
		}
	}
	return skills
}

// sameJobItems gives a choice for each pair of skills that do one job, the surest first.
func (c *catalog) sameJobItems(found findings) []Item {
	skills := c.distinct(found)
	docs := make([]skillmd.Doc, len(skills))
	for i, s := range skills {
		docs[i] = s.doc
		docs[i].Name = s.called()
	}
	pairs := samejob.Find(docs)
	items := make([]Item, len(pairs))
	inParallel(len(pairs), func(i int) {
		stays, goes, why := betterOf(skills[pairs[i].A], skills[pairs[i].B])
		items[i], _ = c.build(itemID("job", stays.Folder, goes.Folder), Offer{Kind: SameJob, Keep: []string{stays.Folder}, Delete: []string{goes.Folder},
			Why: fmt.Sprintf("%s; %s %s", pairs[i].Evidence, stays.Folder, why)})
	})
	return items
}

// betterOf chooses which of two skills that do one job is to stay, and says why.
func betterOf(a, b Skill) (stays, goes Skill, why string) {
	// A skill in use is never given up for an idle one, even if that cannot go.
	if cmp.Or(first(a.Use.Recent, b.Use.Recent), mustStay(a, b), moreUsed(a.Use, b.Use), fuller(a, b)) > 0 {
		a, b = b, a
	}
	switch {
	case a.Use.Recent && !b.Use.Recent:
		return a, b, fmt.Sprintf("is the one in use (%s)", a.Use)
	case mustStay(a, b) < 0:
		return a, b, a.whyItMustStay(b)
	case moreUsed(a.Use, b.Use) < 0:
		return a, b, fmt.Sprintf("is the more used (%s)", a.Use)
	}
	return a, b, fmt.Sprintf("is the fuller (%s)", a.Use)
}

// outlineOf describes a skill to someone who is choosing whether to keep it.
func outlineOf(o original) string {
	var sections []string
	for line := range strings.Lines(o.Body()) {
		if heading, ok := strings.CutPrefix(line, "## "); ok {
			sections = append(sections, strings.TrimSpace(heading))
		}
	}
	files := 0
	for _, f := range o.support {
		files += oneIf(!f.Mode.IsDir())
	}
	text := fmt.Sprintf("%s (%s; lines: %d, support files: %d): %s", o.Folder, o.Use, strings.Count(o.Body(), "\n"), files, skillmd.Collapse(o.Description()))
	if sections != nil {
		text += " Sections: " + some(sections, 12) + "."
	}
	return text
}
