package ceiling

import (
	"strings"

	"github.com/wakepurse/wakepurse/internal/language"
)

// needAcrossLanguages is more of a skill's prose than a partial translation
// leaves as it was.
const needAcrossLanguages = 0.95

// translated reports whether a and b are in different languages. A translation
// shares its code and nothing that a merge could use. A copy that only adds
// notes in another language is no translation.
func translated(a, b *profile) bool {
	if !language.Differ(a.language(), b.language()) {
		return false
	}
	if language.Differ(language.Of(a.skill.Description(), ""), language.Of(b.skill.Description(), "")) {
		return true
	}
	return !holdsProse(a.skill.Body(), b.skill.Body()) && !holdsProse(b.skill.Body(), a.skill.Body())
}

// holdsProse reports whether body has nearly all the prose of other, line for line.
func holdsProse(body, other string) bool {
	lines := map[string]bool{}
	for line := range strings.Lines(body) {
		lines[strings.TrimSpace(line)] = true
	}
	held, all := 0, 0
	for line := range language.Prose(other) {
		all += len(line)
		if lines[line] {
			held += len(line)
		}
	}
	return float64(held) >= needAcrossLanguages*float64(all)
}
