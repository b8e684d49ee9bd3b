package skillfs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/disk"
)

// This file finds the skills that a library's count leaves out, so that the owner is told of them.

// skillFilesIn gives the skill file of dir or, failing that, those of the folders up
// to depth below it.
func skillFilesIn(dir string, depth int) (files []string) {
	entries, _ := os.ReadDir(dir) // what cannot be read holds no known skill
	if file := skillFile(entries); file != nil {
		return []string{filepath.Join(dir, file.Name())}
	}
	for _, e := range entries {
		if depth > 0 && (e.IsDir() || isLink(e)) && !hidden(e.Name()) && !tooling(e.Name()) {
			files = append(files, skillFilesIn(filepath.Join(dir, e.Name()), depth-1)...)
		}
	}
	return files
}

// noteHidden warns of a hidden folder that holds skills.
func (s *scanner) noteHidden(folder, dir string) {
	if name := filepath.Base(dir); name == ".git" || name == workDir || s.holdsOurs(dir) {
		return
	}
	if n := len(skillFilesIn(dir, 2)); n > 0 {
		s.warn(folder, "hidden-skills", false, fmt.Sprintf("a hidden folder, so its skills are not counted, though a runtime may list them: %d", n))
	}
}

// otherLibraries warns of each folder of Config.LinkDirs that has skills of its own.
func (l *Library) otherLibraries(lib ceiling.Library) (warnings []ceiling.Warning) {
	var seen []string
	var counted map[string]bool // the real folders of lib
	for _, given := range l.cfg.LinkDirs {
		dir, err := disk.RealPath(given)
		_, inside := within(l.dir, dir)
		_, around := within(dir, l.dir)
		if err != nil || inside || around || slices.Contains(seen, dir) {
			continue
		}
		seen = append(seen, dir)
		if counted == nil {
			counted = map[string]bool{}
			for _, s := range lib.Skills {
				counted[l.realFolder(s)] = true
			}
		}
		own := slices.DeleteFunc(skillFilesIn(dir, 2), func(file string) bool { return counted[filepath.Dir(resolveExisting(file))] })
		if len(own) > 0 {
			warnings = append(warnings, ceiling.Warning{Folder: given, Code: ceiling.OtherLibrary,
				Text: fmt.Sprintf("another library, to be audited by itself; its skills are not counted here: %d", len(own))})
		}
	}
	return warnings
}

// realFolder is where a skill's folder is, with every link resolved.
func (l *Library) realFolder(s ceiling.Skill) string {
	dir := filepath.Join(l.dir, s.Folder)
	if s.Outside {
		return resolveExisting(dir)
	}
	return dir
}
