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
	keys, firstBody, varies := make([]identity, len(skills)), make(map[identity]string, len(skills)), map[identity]bool{}
	for i, s := range skills {
		keys[i] = identity{name: skillmd.Collapse(s.Name()), description: skillmd.Collapse(s.Description())}
		if body, ok := firstBody[keys[i]]; !ok {
			firstBody[keys[i]] = s.Body()
		} else if body != s.Body() {
			varies[keys[i]] = true
		}
	}
	// A body is hashed only where it has to be told from another.
	inParallel(len(skills), func(i int) {
		if varies[keys[i]] {
			keys[i].body = hashOf(skillmd.Collapse(skills[i].Body()))
		}
	})
	var groups []copies
	at := make(map[identity]int, len(skills))
	for n, s := range skills {
		key := keys[n]
		if i, ok := at[key]; ok {
			groups[i] = append(groups[i], s)
		} else {
			at[key], groups = len(groups), append(groups, copies{s})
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
