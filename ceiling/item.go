package ceiling

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// Action is what carrying out an Item does.
type Action string

const (
	// Delete removes copies that hold nothing that the kept one lacks.
	Delete Action = "delete"
	// Merge replaces all the folders with the Draft.
	Merge Action = "merge"
)

// Item is one thing for the owner to decide.
type Item struct {
	// ID stays the same for as long as the same folders are concerned.
	ID      string   `json:"id"`
	Name    string   `json:"name"` // of the skill that is left
	Action  Action   `json:"action"`
	Status  Status   `json:"status"`
	New     bool     `json:"new"` // since the last audit
	Folders []string `json:"folders"`
	// Keep and Delete divide Folders when the Action is Delete.
	Keep   []string `json:"keep"`
	Delete []string `json:"delete"`
	// Differences says in sentences how the skills differ.
	Differences    []string `json:"differences"`
	DifferingKeys  []string `json:"differing_keys"`
	DifferingFiles []string `json:"differing_files"`
	Draft          *Draft   `json:"draft,omitzero"` // when the Action is Merge
	// Blocked, if set, is why the item cannot be carried out as things stand.
	Blocked string `json:"blocked,omitzero"`

	originals []original
}

// Frees is by how much the item lowers the count.
func (it Item) Frees() int {
	if it.Action == Merge {
		return len(it.Folders) - 1
	}
	return len(it.Delete)
}

// Digest is the Digest that one of the item's folders had when it was proposed.
func (it Item) Digest(folder string) string {
	if at := slices.IndexFunc(it.originals, func(o original) bool { return o.Folder == folder }); at >= 0 {
		return it.originals[at].digest
	}
	return ""
}

// Reworded is the item with text, a whole SKILL.md, as its draft.
func (it Item) Reworded(text string) (Item, error) {
	if it.Draft == nil {
		return it, fmt.Errorf("%s is not a merge, so it has no draft", it.ID)
	}
	draft, err := it.Draft.reworded(text, it.originals)
	if err == nil {
		it.Draft = draft
	}
	return it, err
}

// Propose finds the groups of exact duplicates, and the sets of near duplicates
// with a draft for each. A set includes the exact copies of its members. drafter
// may be nil.
func Propose(lib Library, drafter Drafter) (exact, merges []Item, err error) {
	groups := groupCopies(lib.Skills)
	sets := nearSets(groups)
	groups = slices.DeleteFunc(groups, func(g copies) bool { return len(g) < 2 })
	merges, exact = make([]Item, len(sets)), make([]Item, len(groups))
	inParallel(len(merges)+len(exact), func(i int) {
		if i < len(merges) {
			merges[i] = mergeItem(lib, sets[i])
		} else {
			exact[i-len(merges)] = exactItem(lib, groups[i-len(merges)])
		}
	})
	for i, it := range merges {
		if drafter != nil {
			var skills []Skill
			for _, o := range it.originals {
				skills = append(skills, o.Skill)
			}
			text, err := drafter.Draft(skills, *it.Draft)
			if err == nil {
				merges[i], err = it.Reworded(text)
			}
			if err != nil {
				return nil, nil, fmt.Errorf("draft a merge of %s: %w", strings.Join(it.Folders, ", "), err)
			}
		}
	}
	byFolders := func(a, b Item) int { return slices.Compare(a.Folders, b.Folders) }
	slices.SortFunc(exact, byFolders)
	slices.SortFunc(merges, byFolders)
	return exact, merges, nil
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

// newItem opens the folders of skills. The first named of them make its ID.
func newItem(lib Library, prefix string, skills []Skill, named int) Item {
	it := Item{Status: Pending}
	for _, s := range skills {
		o, err := open(lib, s)
		if err != nil {
			it.Blocked = fmt.Sprintf("%s cannot be backed up: %v", s.Folder, err)
		}
		it.originals, it.Folders = append(it.originals, o), append(it.Folders, s.Folder)
	}
	it.ID = prefix + hashOf(slices.Sorted(slices.Values(it.Folders[:named]))...)[:10]
	slices.Sort(it.Folders)
	it.DifferingKeys, it.DifferingFiles = extras(it.originals)
	if len(it.DifferingKeys) > 0 {
		it.Differences = append(it.Differences, "Other front matter keys differ: "+strings.Join(it.DifferingKeys, ", ")+".")
	}
	if n := len(it.DifferingFiles); n > 10 {
		it.Differences = append(it.Differences, fmt.Sprintf("Support files differ: %s and %d more.", strings.Join(it.DifferingFiles[:10], ", "), n-10))
	} else if n > 0 {
		it.Differences = append(it.Differences, "Support files differ: "+strings.Join(it.DifferingFiles, ", ")+".")
	}
	return it
}

func open(lib Library, s Skill) (original, error) {
	o := original{Skill: s}
	if lib.Files == nil {
		return o, nil
	}
	if !utf8.ValidString(s.Folder) {
		return o, errors.New("its name is not UTF-8; rename it")
	}
	files, err := lib.Files(s.Folder)
	if err != nil {
		return o, err
	}
	own := slices.IndexFunc(files, func(f File) bool { return f.Path == skillmd.FileName && !f.Mode.IsDir() })
	if own < 0 {
		own = slices.IndexFunc(files, func(f File) bool { return skillmd.IsFileName(f.Path) && !f.Mode.IsDir() })
	}
	if own < 0 || files[own].Mode.IsRegular() && files[own].Sum != s.sum {
		return o, errors.New("it changed while it was being read")
	}
	o.digest = Digest(files)
	for i, f := range files {
		if i != own && f.Path != "." {
			o.support = append(o.support, f)
		}
	}
	return o, nil
}

func exactItem(lib Library, g copies) Item {
	it := newItem(lib, "dup-", g, len(g))
	if len(it.Differences) > 0 {
		it.merge(1)
		return it
	}
	it.Action, it.Name = Delete, g[0].Name()
	// The copies that must stay may all be ones that no runtime loads.
	loader := slices.IndexFunc(g, Skill.loads)
	for i, s := range g {
		if i == 0 || i == loader || s.pinned() {
			it.Keep = append(it.Keep, s.Folder)
		} else {
			it.Delete = append(it.Delete, s.Folder)
		}
	}
	if len(it.Delete) == 0 {
		it.Blocked = cmp.Or(it.Blocked, g[1].whyPinned(), g[0].whyPinned())
	}
	return it
}

func mergeItem(lib Library, versions []copies) Item {
	// The fullest version is the one that the others are folded into.
	slices.SortFunc(versions, func(x, y copies) int {
		a, b := x[0], y[0]
		return cmp.Or(mustStay(a, b), len(b.Body())-len(a.Body()), first(a.namedAsFolder(), b.namedAsFolder()), strings.Compare(a.Folder, b.Folder))
	})
	var skills []Skill
	for _, v := range versions {
		skills = append(skills, v[0])
	}
	for _, v := range versions {
		skills = append(skills, v[1:]...)
	}
	it := newItem(lib, "merge-", skills, len(versions))
	it.merge(len(versions))
	it.Differences = append(textDifferences(it.originals[:len(versions)], it.Draft), it.Differences...)
	return it
}

// merge drafts the item, whose first n originals differ in their text.
func (it *Item) merge(n int) {
	it.Action, it.Draft = Merge, newDraft(it.originals[:n], it.originals)
	it.Name = it.Draft.Name
	for _, o := range it.originals {
		if o.Outside || o.Folder != it.Draft.Folder {
			it.Blocked = cmp.Or(it.Blocked, o.whyPinned())
		}
	}
}

func (s Skill) whyPinned() string {
	switch {
	case s.Outside:
		return s.Folder + " is reached through a link that leaves the library; audit the folder it lives in, or remove the link yourself"
	case len(s.Links) > 0:
		return fmt.Sprintf("removing %s would leave the link %s dangling; remove or repoint the link first", s.Folder, strings.Join(s.Links, ", "))
	}
	return ""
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
