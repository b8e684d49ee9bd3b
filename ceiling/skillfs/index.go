package skillfs

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/records"
)

// skillIndex finds a library's skills by what a runtime's records call them.
type skillIndex struct {
	library  string
	skills   []ceiling.Skill
	byDir    map[string]int
	byFolder map[string][]int // by the last part of a folder or an alias
	byName   map[string][]int
	// heirs gives, for the name of a folder that was removed, the skills that took over from it.
	heirs map[string][]int
}

func (l *Library) indexOf(skills []ceiling.Skill) skillIndex {
	x := skillIndex{library: l.dir, skills: skills, byDir: map[string]int{}, byFolder: map[string][]int{}, byName: map[string][]int{}}
	for i, s := range skills {
		x.byDir[l.realFolder(s)] = i
		x.byName[s.Name()] = append(x.byName[s.Name()], i)
		for _, folder := range append([]string{s.Folder}, s.Aliases...) {
			if name := path.Base(folder); !slices.Contains(x.byFolder[name], i) {
				x.byFolder[name] = append(x.byFolder[name], i)
			}
		}
	}
	delete(x.byName, "")
	x.noteHeirs(l.applied)
	return x
}

// noteHeirs follows each removed folder to the skill that does its work now.
func (x *skillIndex) noteHeirs(changes []Result) {
	at := map[string]int{} // by a folder that is there, or was
	for i, s := range x.skills {
		at[s.Folder] = i
	}
	x.heirs = map[string][]int{}
	for _, change := range slices.Backward(changes) {
		heir, known := at[change.Heir]
		for _, folder := range change.Removed {
			if _, taken := at[folder]; known && !taken {
				at[folder] = heir
				x.heirs[path.Base(folder)] = append(x.heirs[path.Base(folder)], heir)
			}
		}
	}
}

// namedOrHeirs is named, with the skills that took over from one of that name.
func (x skillIndex) namedOrHeirs(name string) []int {
	found := slices.Concat(x.named(name), x.heirs[name])
	slices.Sort(found)
	return slices.Compact(found)
}

// named gives the skills that a runtime may mean by name.
func (x skillIndex) named(name string) []int {
	if _, skill, ofPlugin := strings.Cut(name, ":"); ofPlugin && x.byName[name] == nil {
		return slices.DeleteFunc(slices.Clone(x.byFolder[skill]), func(i int) bool { return !x.skills[i].Plugin })
	}
	if found := x.byFolder[name]; found != nil {
		return found
	}
	return x.byName[name]
}

// used gives the skills that a use may be of. Where in doubt it gives one too many,
// since a skill that is wrongly taken for unused may be deleted.
func (x skillIndex) used(u records.Use) []int {
	if u.Dir == "" {
		return x.namedOrHeirs(u.Name)
	}
	if i, found := x.at(u.Dir); found {
		return []int{i}
	}
	if installerOf(u.Dir) != "" { // perhaps an earlier version
		return x.named(":" + filepath.Base(u.Dir))
	}
	if isDir(u.Dir) { // another library's skill
		return nil
	}
	return x.namedOrHeirs(filepath.Base(u.Dir)) // it has moved, or gone
}

// at gives the skill that a path leads into.
func (x skillIndex) at(dir string) (i int, found bool) {
	for dir = resolveExisting(dir); !found && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		i, found = x.byDir[dir]
	}
	return i, found
}

// isRootOf reports whether the runtime always loads this library.
func (x skillIndex) isRootOf(u records.Usage) bool {
	return slices.ContainsFunc(u.Roots, func(root string) bool { return resolveExisting(root) == x.library })
}

// listedBy reports whether the runtime's last listing has at least half of the library.
// A name counts only if the runtime has no other skill of that name in its own folders.
func (x skillIndex) listedBy(u records.Usage) bool {
	if u.Listing == nil {
		return false
	}
	listed := 0
	for _, e := range u.Listing.Entries {
		if len(x.named(e.Name)) > 0 && !slices.ContainsFunc(u.Roots, func(root string) bool {
			dir := filepath.Join(root, e.Name)
			_, ours := x.at(dir)
			return !ours && isDir(dir)
		}) {
			listed++
		}
	}
	return listed > 0 && 2*listed >= len(x.skills)
}

// loadedBy reports whether the records are of a runtime that loads this library, so that
// their silence on a skill means something. One name that both have does not show that.
func (x skillIndex) loadedBy(u records.Usage) bool {
	return x.isRootOf(u) || x.listedBy(u) || slices.ContainsFunc(u.Uses, func(use records.Use) bool {
		_, ours := x.at(use.Dir)
		return use.Dir != "" && ours
	})
}
