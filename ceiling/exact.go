package ceiling

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// copies are skills with one name, description and body. The first stands for
// them all in an item's ID, so their order does not depend on use, which changes.
type copies []Skill

// groupCopies puts each skill that has any text in a group, most of them alone.
func groupCopies(skills []Skill) []copies {
	skills = slices.DeleteFunc(slices.Clone(skills), func(s Skill) bool { return strings.TrimSpace(s.Body()) == "" && s.Name() == "" })
	type identity struct{ name, description, body string }
	var groups []copies
	at := make(map[identity][]int, len(skills))
	for _, s := range skills {
		key := identity{name: skillmd.Collapse(s.Name()), description: skillmd.Collapse(s.Description())}
		same := func(i int) bool { return skillmd.SameText(groups[i][0].Body(), s.Body()) }
		n := slices.IndexFunc(at[key], same)
		if n < 0 && len(at[key]) == maxVersions { // too many to compare each with each
			key.body = hashOf(skillmd.Collapse(s.Body()))
			n = slices.IndexFunc(at[key], same)
		}
		if n < 0 {
			at[key], groups = append(at[key], len(groups)), append(groups, copies{s})
		} else {
			groups[at[key][n]] = append(groups[at[key][n]], s)
		}
	}
	for _, g := range groups {
		slices.SortFunc(g, func(a, b Skill) int {
			return cmp.Or(first(a.pinned(), b.pinned()), first(a.loads(), b.loads()),
				first(a.namedAsFolder(), b.namedAsFolder()), len(a.Folder)-len(b.Folder), strings.Compare(a.Folder, b.Folder))
		})
	}
	return groups
}

// first orders what is true before what is not.
func first(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// mustStay puts first the skill that cannot go, then one that another needs, then one that loads.
func mustStay(a, b Skill) int {
	return cmp.Or(first(a.pinned(), b.pinned()), first(a.anchored(), b.anchored()), first(a.loads(), b.loads()))
}

// bestFirst is the copies with the one to keep first.
func (g copies) bestFirst() copies {
	return slices.SortedStableFunc(slices.Values(g), func(a, b Skill) int { return cmp.Or(mustStay(a, b), moreUsed(a.Use, b.Use)) })
}

func (s Skill) loads() bool {
	return !s.marked && !slices.ContainsFunc(s.doc.Problems(), func(p skillmd.Problem) bool { return p.Skipped })
}

func (s Skill) namedAsFolder() bool { return s.Name() == path.Base(s.Folder) }
