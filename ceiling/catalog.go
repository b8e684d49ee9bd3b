package ceiling

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// catalog is a Library made ready for looking up, from which items are built.
type catalog struct {
	Library
	byFolder map[string]Skill
	// kin gives, for a folder with copies or versions, all of their folders. duplicates fills it.
	kin map[string][]string
	// mentions gives, for each name of a skill, the folders of the skills that mention it.
	mentions func() map[string][]string
}

func newCatalog(lib Library) *catalog {
	c := &catalog{Library: lib, byFolder: make(map[string]Skill, len(lib.Skills)), kin: map[string][]string{}}
	for _, s := range lib.Skills {
		c.byFolder[s.Folder] = s
	}
	c.mentions = sync.OnceValue(c.findMentions)
	return c
}

// newItem opens the folders of skills. It has no Action yet.
func (c *catalog) newItem(id string, kind Kind, skills []Skill) Item {
	it := Item{ID: id, Kind: kind, Status: Pending, catalog: c}
	for _, s := range skills {
		o, err := open(c.Library, s)
		if err != nil {
			it.unopened = fmt.Sprintf("%s cannot be backed up: %v", s.Folder, err)
		}
		it.originals, it.Folders = append(it.originals, o), append(it.Folders, s.Folder)
	}
	slices.Sort(it.Folders)
	return it
}

// lastUse is the latest use of the skills in folders, or of a copy or version of one.
func (c *catalog) lastUse(folders []string) (last time.Time) {
	for _, folder := range folders {
		for _, relative := range append([]string{folder}, c.kin[folder]...) {
			if used := c.byFolder[relative].Use.Last; used.After(last) {
				last = used
			}
		}
	}
	return last
}

// itemID is made from a word for the kind of item, and the folders that it is about.
func itemID(word string, folders ...string) string {
	return word + "-" + hashOf(slices.Sorted(slices.Values(folders))...)[:10]
}

func foldersOf(skills []Skill) []string {
	folders := make([]string, len(skills))
	for i, s := range skills {
		folders[i] = s.Folder
	}
	return folders
}

// Referrer is a skill that refers to another.
type Referrer struct {
	Folder string `json:"folder"`
	To     string `json:"to"`
	// ByPath means that it names a path in that folder, and not only the skill's name.
	ByPath bool `json:"by_path"`
}

// names is what other skills may call s.
func (s Skill) names() []string { return slices.Compact([]string{s.called(), path.Base(s.Folder)}) }

func (c *catalog) findMentions() map[string][]string {
	users := map[string][]string{}
	for _, s := range c.Skills {
		for _, name := range s.names() {
			users[name] = []string{}
		}
	}
	found := make([][]string, len(c.Skills))
	inParallel(len(found), func(i int) {
		s := c.Skills[i]
		found[i] = slices.DeleteFunc(s.doc.Mentions(), func(name string) bool { return users[name] == nil || slices.Contains(s.names(), name) })
	})
	for i, names := range found {
		for _, name := range names {
			users[name] = append(users[name], c.Skills[i].Folder)
		}
	}
	return users
}

// referrers lists who would be left referring to what the item removes. A name
// that the skill that stays answers to is not lost.
func (c *catalog) referrers(it Item) (list []Referrer) {
	goes, namesLeft := it.Goes(), []string{it.Name}
	for _, folder := range it.Stays() {
		namesLeft = append(namesLeft, path.Base(folder))
	}
	for _, folder := range goes {
		s := c.byFolder[folder]
		users := slices.Clone(s.NeededBy)
		for _, name := range s.names() {
			if !slices.Contains(namesLeft, name) {
				users = append(users, c.mentions()[name]...)
			}
		}
		slices.Sort(users)
		for _, user := range slices.Compact(users) {
			if !slices.Contains(goes, user) {
				list = append(list, Referrer{Folder: user, To: folder, ByPath: slices.Contains(s.NeededBy, user)})
			}
		}
	}
	return list
}

// meant is the skill that the owner means by a folder or, failing that, by a name.
func (c *catalog) meant(given string) (Skill, error) {
	if s, ok := c.byFolder[path.Clean(given)]; ok {
		return s, nil
	}
	named := slices.DeleteFunc(slices.Clone(c.Skills), func(s Skill) bool {
		return !slices.ContainsFunc(s.names(), func(name string) bool { return strings.EqualFold(name, given) })
	})
	switch len(named) {
	case 0:
		return Skill{}, fmt.Errorf("the library has no skill %q", given)
	case 1:
		return named[0], nil
	}
	return Skill{}, fmt.Errorf("%q may mean any of %s: give the folder", given, strings.Join(foldersOf(named), ", "))
}
