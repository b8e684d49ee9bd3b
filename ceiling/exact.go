package ceiling

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// copies are skills with one name, description and body, the best to keep first.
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
			return cmp.Or(mustStay(a, b), first(a.namedAsFolder(), b.namedAsFolder()), len(a.Folder)-len(b.Folder), strings.Compare(a.Folder, b.Folder))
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

// mustStay puts first the skill that cannot go, then the one that loads.
func mustStay(a, b Skill) int {
	return cmp.Or(first(a.pinned(), b.pinned()), first(a.loads(), b.loads()))
}

func (s Skill) loads() bool {
	return !slices.ContainsFunc(s.doc.Problems(), func(p skillmd.Problem) bool { return p.Skipped })
}

func (s Skill) namedAsFolder() bool { return s.Name() == path.Base(s.Folder) }

// original is a skill with all that its folder holds.
type original struct {
	Skill
	support []File // everything but the folder itself and the skill file
	digest  string
}

// differing lists the keys on which the tables do not all agree.
func differing(tables []map[string]string) []string {
	holders, value, differs := map[string]int{}, map[string]string{}, map[string]bool{}
	for _, table := range tables {
		for key, v := range table {
			if holders[key]++; holders[key] > 1 && value[key] != v {
				differs[key] = true
			}
			value[key] = v
		}
	}
	for key, n := range holders {
		if n < len(tables) {
			differs[key] = true
		}
	}
	return slices.Sorted(maps.Keys(differs))
}

// extras names the other keys and the support files that differ among originals.
func extras(originals []original) (keys, files []string) {
	var keyTables, fileTables []map[string]string
	for _, o := range originals {
		k, f := map[string]string{}, map[string]string{}
		for _, field := range o.doc.Fields {
			k[field.Key] += skillmd.Collapse(field.Value) + "\n"
		}
		for _, file := range o.support {
			if !file.Mode.IsDir() {
				f[file.Path] = file.identity()
			}
		}
		keyTables, fileTables = append(keyTables, k), append(fileTables, f)
	}
	return differing(keyTables), differing(fileTables)
}

// identity is what makes two files interchangeable: type, content, and whether
// the owner can run them.
func (f File) identity() string { return (f.Mode.Type() | f.Mode&0o100).String() + f.Sum }
