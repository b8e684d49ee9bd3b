package skillfs

import (
	"path"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/records"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// This file is how Claude Code 2.1 and Codex 0.177 were seen to list skills.

const (
	claudeCode           = "Claude Code"
	claudeBuiltIn        = 6450 // characters of its own skills
	claudeMaxDescription = 1536
	claudeLargeBudget    = 30_000 // for its default model; ceiling.DefaultBudget for a smaller one

	codex               = "Codex"
	codexMaxDescription = 1024
	codexLargeBudget    = 21_700
)

// claudeMarkup is that of "- FOLDER (NAME): DESCRIPTION - WHEN_TO_USE", where the name is
// given only if it is not the folder's. Claude Code does not look into grouping folders.
func (l *Library) claudeMarkup(s ceiling.Skill) (characters int, listed bool) {
	characters = len("- : \n")
	if folder := path.Base(s.Folder); s.Name() != "" && s.Name() != folder {
		characters += len(" ()") + utf8.RuneCountInString(folder)
	}
	if when := s.Key("when_to_use"); when != "" {
		characters += len(" - ") + utf8.RuneCountInString(when)
	}
	isRoot := filepath.Base(l.dir) == "skills" && installerOf(l.dir) == ""
	atTop := slices.ContainsFunc(append([]string{s.Folder}, s.Aliases...), func(folder string) bool { return path.Dir(folder) == "." })
	return characters, atTop || !isRoot
}

// codexMarkup is that of "- NAME: DESCRIPTION (file: r0/FOLDER/SKILL.md)".
func codexMarkup(s ceiling.Skill) (characters int, listed bool) {
	return len("- :  (file: r0//SKILL.md)\n") + utf8.RuneCountInString(s.Folder), true
}

// namesOnly reports whether a listing has no description at all. Codex has a setting
// for that, so there it is no sign of a full listing.
func namesOnly(listing *records.Listing) bool {
	return !slices.ContainsFunc(listing.Entries, func(e records.Entry) bool { return !e.Dropped })
}

// dropped names the skills whose description a listing lost for lack of room. Claude Code
// drops whole ones. Codex shortens them all; just one that is short has been edited since.
func (x skillIndex) dropped(runtime string, listing *records.Listing) (names []string) {
	for _, e := range listing.Entries {
		shortened := runtime == codex && slices.ContainsFunc(x.byName[e.Name], func(i int) bool {
			return e.Described < min(utf8.RuneCountInString(skillmd.Collapse(x.skills[i].Description())), codexMaxDescription)
		})
		if e.Dropped || shortened {
			names = append(names, e.Name)
		}
	}
	if runtime == codex && (namesOnly(listing) || len(names) == 1) {
		return nil
	}
	return names
}

// budgetShown is the room that a listing shows its runtime to have.
func (x skillIndex) budgetShown(runtime string, listing *records.Listing) int {
	size, large := listing.Characters, map[string]int{claudeCode: claudeLargeBudget, codex: codexLargeBudget}[runtime]
	described := slices.ContainsFunc(listing.Entries, func(e records.Entry) bool { return !e.Dropped && len(x.named(e.Name)) > 0 })
	switch full := len(x.dropped(runtime, listing)) > 0; {
	case full && runtime == claudeCode && !described && size < large:
		return min(size, ceiling.DefaultBudget) // it lists every name, even past its budget
	case full:
		return size
	case size > ceiling.DefaultBudget:
		return max(size, large)
	}
	return ceiling.DefaultBudget
}
