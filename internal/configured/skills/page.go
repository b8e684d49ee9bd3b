package skills

import (
	"fmt"
	"strings"

	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Page builds a report. Each line that it is given stays one line, so a
// skill's text cannot pass for a part of the report.
type Page struct{ strings.Builder }

// Line adds one line.
func (p *Page) Line(format string, args ...any) {
	p.WriteString(safetext.Line(fmt.Sprintf(format, args...)) + "\n")
}

// quote sets off a skill's own text behind a margin. Printing escapes its control codes.
func (p *Page) quote(margin, text string) {
	for line := range strings.Lines(strings.Trim(text, "\n")) {
		p.WriteString(strings.TrimRight(margin+" "+line, " \n") + "\n")
	}
}

// Plural counts a noun.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List is names with commas between them.
func List(names []string) string { return strings.Join(names, ", ") }

// few is List, cut short.
func few(names []string) string {
	const most = 12
	if len(names) <= most {
		return List(names)
	}
	return fmt.Sprintf("%s and %d more", List(names[:most]), len(names)-most)
}
