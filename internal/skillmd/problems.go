package skillmd

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The format's limits, in characters.
const (
	MaxName        = 64
	MaxDescription = 1024
)

// Problem is one way in which a file departs from the format.
type Problem struct {
	Code    string // stable, such as "no-frontmatter"
	Text    string
	Skipped bool // a runtime would not load the skill
}

// Problems lists what is wrong with d, the worst first.
func (d Doc) Problems() []Problem {
	var list []Problem
	add := func(wrong, skipped bool, code, text string) {
		if wrong {
			list = append(list, Problem{code, text, skipped})
		}
	}
	add(d.Front == Missing, true, "no-frontmatter", "no front matter")
	add(d.Front == Broken, true, "invalid-yaml", "the front matter is not valid YAML")
	add(d.Front == BareColon, true, "invalid-yaml", "the front matter is not valid YAML: quote the value that holds a colon")
	add(d.Front != Missing && d.Description == "", true, "no-description", "no description")
	add(strings.TrimSpace(d.Body) == "", false, "empty-body", "the body is empty")
	add(d.Front != Missing && d.Name == "", false, "no-name", "no name")
	add(d.Name != "" && d.Name != Slug(d.Name), false, "bad-name", "the name is not 1 to 64 lower-case letters, digits and single inner hyphens")
	if n := utf8.RuneCountInString(d.Description); n > MaxDescription {
		add(true, false, "long-description", fmt.Sprintf("the description has %d characters, and the limit is %d", n, MaxDescription))
	}
	return list
}

// Slug is the valid name closest to s, which is safe as a folder name too. It
// is empty if s has no letter or digit.
func Slug(s string) string {
	words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
	})
	slug := []rune(strings.Join(words, "-"))
	return strings.TrimRight(string(slug[:min(len(slug), MaxName)]), "-")
}
