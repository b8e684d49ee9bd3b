package ceiling

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// Propose finds the groups of exact duplicates, and the sets of near duplicates
// with a draft for each. A set includes the exact copies of its members. drafter
// may be nil.
func Propose(lib Library, drafter Drafter) (exact, merges []Item, err error) {
	found, err := newCatalog(lib).duplicates(drafter)
	return found.exact, found.versions, err
}

// findings is the items that a library's text gives.
type findings struct {
	exact, versions, sameJob []Item
}

// find gives all the findings.
func (c *catalog) find(drafter Drafter) (findings, error) {
	found, err := c.duplicates(drafter)
	if err == nil {
		found.sameJob = c.sameJobItems(found)
	}
	return found, err
}

// duplicates gives the findings but for the same-job pairs.
func (c *catalog) duplicates(drafter Drafter) (findings, error) {
	groups := groupCopies(c.Skills)
	sets := nearSets(groups)
	groups = slices.DeleteFunc(groups, func(g copies) bool { return len(g) < 2 })
	versions, exact := make([]Item, len(sets)), make([]Item, len(groups))
	inParallel(len(versions)+len(exact), func(i int) {
		if i < len(versions) {
			versions[i] = c.versionsItem(sets[i])
		} else {
			exact[i-len(versions)] = c.copiesItem(groups[i-len(versions)])
		}
	})
	for i, it := range versions {
		var err error
		versions[i], err = it.draftedBy(drafter)
		if err != nil {
			return findings{}, err
		}
	}
	for _, it := range slices.Concat(exact, versions) {
		for _, folder := range it.Folders {
			c.kin[folder] = it.Folders
		}
	}
	byFolders := func(a, b Item) int { return slices.Compare(a.Folders, b.Folders) }
	slices.SortFunc(exact, byFolders)
	slices.SortFunc(versions, byFolders)
	return findings{exact: exact, versions: versions}, nil
}

// draftedBy is the item in the words of drafter, which may be nil.
func (it Item) draftedBy(drafter Drafter) (Item, error) {
	if drafter == nil {
		return it, nil
	}
	var skills []Skill
	for _, o := range it.originals {
		skills = append(skills, o.Skill)
	}
	text, err := drafter.Draft(skills, *it.Draft)
	if err == nil {
		it, err = it.Reworded(text)
	}
	if err != nil {
		return it, fmt.Errorf("draft a merge of %s: %w", strings.Join(it.Folders, ", "), err)
	}
	return it, nil
}

// inParallel calls do for each of 0 to n-1, on every processor.
func inParallel(n int, do func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
				do(i - 1)
			}
		})
	}
	workers.Wait()
}

func (c *catalog) copiesItem(g copies) Item {
	g = g.bestFirst()
	it := c.newItem(itemID("dup", foldersOf(g)...), Copies, g)
	it.compareExtras()
	if len(it.Differences) > 0 {
		it.union = newDraft(it.originals[:1], it.originals)
		it.recommend(1, "they have the same text, and other keys or files", "")
		return it
	}
	// The copies that must stay may all be ones that no runtime loads.
	loader := g[max(0, slices.IndexFunc(g, Skill.loads))].Folder
	it.Why = "they are exact copies"
	it.keepOnly(it.originals[0], func(s Skill) bool { return s.Folder == loader || it.mustKeep(s) })
	return it
}

func (c *catalog) versionsItem(set []copies) Item {
	var named []string
	for i, g := range set {
		named, set[i] = append(named, g[0].Folder), g.bestFirst()
	}
	whyFirst := sortVersions(set)
	var skills []Skill
	for _, v := range set {
		skills = append(skills, v[0])
	}
	for _, v := range set {
		skills = append(skills, v[1:]...)
	}
	it := c.newItem(itemID("merge", named...), Versions, skills)
	it.weave(len(set))
	it.recommend(len(set), "they are versions of one skill that fit together", whyFirst)
	return it
}

// weave drafts the union of the item, whose first n originals differ in their text.
func (it *Item) weave(n int) {
	it.union = newDraft(it.originals[:n], it.originals)
	it.Differences = textDifferences(it.originals[:n], it.union)
	it.compareExtras()
}

// recommend makes the item a Merge if its union reads as one skill, and else keeps
// the first original. whyMerge and whyFirst are the reasons given for each.
func (it *Item) recommend(n int, whyMerge, whyFirst string) {
	objection := objectionTo(it.union, it.originals[:n])
	if objection == "" {
		it.Why = whyMerge
		it.mergeInto(it.union)
		return
	}
	it.Why = objection + "; " + it.originals[0].Folder + " " + cmp.Or(whyFirst, "stays as it is")
	it.keepOnly(it.originals[0], it.mustKeep)
}

// compareExtras notes the other keys and the support files that differ.
func (it *Item) compareExtras() {
	it.DifferingKeys, it.DifferingFiles = extras(it.originals)
	if len(it.DifferingKeys) > 0 {
		it.Differences = append(it.Differences, "Other front matter keys differ: "+strings.Join(it.DifferingKeys, ", ")+".")
	}
	if len(it.DifferingFiles) > 0 {
		it.Differences = append(it.Differences, "Support files differ: "+some(it.DifferingFiles, 10)+".")
	}
}

// some lists at most that many of names.
func some(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

func textDifferences(versions []original, d *Draft) (list []string) {
	differ := func(part func(Skill) string) bool {
		return slices.ContainsFunc(versions[1:], func(o original) bool { return !skillmd.SameText(part(o.Skill), part(versions[0].Skill)) })
	}
	for _, v := range versions {
		if differ(Skill.Name) {
			list = append(list, fmt.Sprintf("%s is named %q.", v.Folder, v.Name()))
		}
		if differ(Skill.Description) {
			list = append(list, fmt.Sprintf("%s is described as: %s", v.Folder, skillmd.Collapse(v.Description())))
		}
	}
	if !differ(Skill.Body) {
		return append(list, "The bodies are the same.")
	}
	for _, v := range versions {
		own := 0
		for _, clauses := range [][]Clause{d.Kept, d.Dropped} {
			for _, c := range clauses {
				if c.Folder == v.Folder && c.Where != frontMatter {
					own++
				}
			}
		}
		list = append(list, fmt.Sprintf("Blocks of the body that are particular to %s: %d.", v.Folder, own))
	}
	return list
}
