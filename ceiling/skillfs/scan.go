package skillfs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

const (
	maxDepth   = 6       // of category folders
	maxFolders = 200_000 // read in search of skills
)

func hidden(name string) bool   { return strings.HasPrefix(name, ".") }
func isLink(e fs.DirEntry) bool { return e.Type()&fs.ModeSymlink != 0 }

// tooling reports whether a folder is a tool's own, unless it holds a skill file.
func tooling(name string) bool {
	return name == "node_modules" || name == "__pycache__" || name == "venv"
}

// scanner walks one library. Real folders go before links, so that a skill is
// known by its own path and not by an alias.
type scanner struct {
	dir     string
	ours    []string // the state and backup folders, should they lie inside
	lib     ceiling.Library
	skillAt map[string]int  // by real path
	visited map[string]bool // real paths, and whether a skill was found there
	later   []string        // folders that are links, or hold nothing but one
	links   []string
	readers *readers
}

// Scan reads the library as it is now. What cannot be read becomes a warning.
func (l *Library) Scan() (ceiling.Library, error) {
	s := &scanner{dir: l.dir, skillAt: map[string]int{}, visited: map[string]bool{},
		ours: []string{resolveExisting(l.cfg.State), resolveExisting(l.cfg.Backups)}}
	entries, err := os.ReadDir(l.dir)
	if err != nil {
		return ceiling.Library{}, fmt.Errorf("read the skill library: %w", err)
	}
	if skillFile(entries) != nil {
		s.warn(".", "skill-file-at-top", false, "this folder has a skill file of its own, which is not counted; a library is the folder above a skill")
	}
	if Interrupted(l.dir) {
		s.warn(workDir, "interrupted", false, "an apply or restore was interrupted, so the count may be off; run it again")
	}
	s.readers = startReaders()
	s.children("", l.dir, entries)
	for i := 0; i < len(s.later); i++ {
		s.follow(s.later[i])
	}
	l.links = s.links
	known := l.knownLinks() // while the last files are read
	lone := s.readers.finish(&s.lib)
	if len(s.visited) > maxFolders {
		return ceiling.Library{}, fmt.Errorf("%s holds over %d folders: is it a skill library?", l.dir, maxFolders)
	}
	for _, link := range known {
		for _, stop := range trace(link) {
			if at, ok := s.skillAt[stop]; ok && !s.lib.Skills[at].Outside {
				if _, own := within(stop, link); !own && !slices.Contains(s.lib.Skills[at].Links, link) {
					s.lib.Skills[at].Links = append(s.lib.Skills[at].Links, link)
				}
			}
		}
	}
	noteNeeds(s.lib.Skills, s.readers.all)
	s.notePlugins()
	slices.SortFunc(s.lib.Skills, func(a, b ceiling.Skill) int { return strings.Compare(a.Folder, b.Folder) })
	s.lib.Files = func(folder string) ([]ceiling.File, error) {
		dir := filepath.Join(l.dir, folder)
		// Most folders hold just the file that has been read. Should that change,
		// the check before a deletion finds it.
		if file, ok := lone[folder]; ok {
			if info, err := os.Stat(dir); err == nil {
				return []ceiling.File{{Path: ".", Mode: info.Mode() & keptModeBits}, file}, nil
			}
		}
		return inventoryAt(dir)
	}
	return s.lib, nil
}

func (s *scanner) warn(folder, code string, skipped bool, text string) {
	s.lib.Warnings = append(s.lib.Warnings, ceiling.Warning{Folder: folder, Code: code, Text: text, Skipped: skipped})
}

// skillFile picks the skill file, preferring the format's own spelling.
func skillFile(entries []fs.DirEntry) (file fs.DirEntry) {
	for _, e := range entries {
		if !e.IsDir() && skillmd.IsFileName(e.Name()) && (file == nil || e.Name() == skillmd.FileName) {
			file = e
		}
	}
	return file
}

// children visits what a category holds, and reports whether any of it is a skill.
func (s *scanner) children(folder, dir string, entries []fs.DirEntry) (found bool) {
	var bare []string
	for _, e := range entries {
		child, childDir := path.Join(folder, e.Name()), filepath.Join(dir, e.Name())
		switch {
		case hidden(e.Name()):
			s.noteHidden(child, childDir)
		case isLink(e):
			s.links = append(s.links, childDir)
			if _, err := os.Stat(childDir); err != nil || isDir(childDir) {
				s.later = append(s.later, child)
				found = found || leadsToSkill(childDir)
			}
		case !e.IsDir() || slices.Contains(s.ours, childDir):
		case s.visit(child, childDir):
			found = true
		case !tooling(e.Name()) && !s.holdsOurs(childDir):
			bare = append(bare, child)
		}
	}
	for _, child := range bare {
		if folder == "" {
			s.bare(child, filepath.Join(dir, child))
		} else if found {
			s.warn(child, "no-skill-file", true, "no skill file; not counted, as its category counts as the skills in it")
		}
	}
	return found
}

// holdsOurs reports whether the state or backup folder is in dir.
func (s *scanner) holdsOurs(dir string) bool {
	return slices.ContainsFunc(s.ours, func(ours string) bool { _, in := within(dir, ours); return in })
}

// leadsToSkill reports whether a link is to a skill, or to a category of them.
func leadsToSkill(link string) bool {
	entries, _ := os.ReadDir(link)
	return skillFile(entries) != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		below, _ := os.ReadDir(filepath.Join(link, e.Name()))
		return e.IsDir() && skillFile(below) != nil
	})
}

func (s *scanner) bare(folder, dir string) {
	s.add(ceiling.Skill{Folder: folder}, dir)
	s.warn(folder, "no-skill-file", true, "no skill file; counted all the same")
}

func (s *scanner) add(skill ceiling.Skill, dir string) {
	skill.Outside = dir != filepath.Join(s.dir, skill.Folder)
	s.skillAt[dir], s.lib.Skills = len(s.lib.Skills), append(s.lib.Skills, skill)
}

// visit reports whether the folder is a skill, or has one below it.
func (s *scanner) visit(folder, dir string) bool {
	if found, seen := s.visited[dir]; seen || len(s.visited) > maxFolders {
		return found
	}
	s.visited[dir] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.add(ceiling.Skill{Folder: folder}, dir)
		s.warn(folder, "unreadable", true, "cannot be read, so it is counted and not compared: "+err.Error())
		return true
	}
	switch file := skillFile(entries); {
	case file == nil:
		s.visited[dir] = !tooling(path.Base(folder)) && strings.Count(folder, "/") < maxDepth && s.children(folder, dir, entries)
	case isLink(file) && len(entries) == 1 && dir == filepath.Join(s.dir, folder):
		s.links, s.later = append(s.links, filepath.Join(dir, file.Name())), append(s.later, path.Join(folder, file.Name()))
	default:
		s.links = appendLinks(s.links, dir, entries, maxTreeDepth)
		s.read(folder, dir, file.Name(), len(entries) == 1 && file.Type().IsRegular())
	}
	return s.visited[dir]
}

// follow settles a link: it is another name for a skill that is already
// counted, or it brings in a folder from elsewhere.
func (s *scanner) follow(link string) {
	target, err := filepath.EvalSymlinks(filepath.Join(s.dir, link))
	folder, isFile := link, skillmd.IsFileName(path.Base(link)) && !isDir(target)
	if isFile {
		folder = path.Dir(link)
	}
	for dir := target; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if at, ok := s.skillAt[dir]; ok && (!isFile || dir == filepath.Dir(target) && skillmd.IsFileName(filepath.Base(target))) {
			s.lib.Skills[at].Aliases = append(s.lib.Skills[at].Aliases, folder)
			return
		}
	}
	_, loops := within(target, s.dir)
	switch {
	case isFile:
		s.read(folder, filepath.Join(s.dir, folder), path.Base(link), false)
	case err != nil:
		s.warn(link, "broken-link", true, "a link that dangles or loops; not counted")
	case loops:
		s.warn(link, "broken-link", true, "a link back to the library or above it; not followed")
	case !s.visit(link, target) && !strings.Contains(link, "/"):
		s.bare(link, target)
	}
}

func (s *scanner) read(folder, dir, name string, lone bool) {
	s.readers.add(&reading{library: filepath.Base(s.dir), folder: folder, file: filepath.Join(dir, name), lone: lone, skillAt: len(s.lib.Skills), warningsAt: len(s.lib.Warnings)})
	s.add(ceiling.Skill{Folder: folder}, dir)
}
