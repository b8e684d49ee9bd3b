package records

import "strings"

// claudeEntries measures a listing of Claude Code, whose entries look like these:
//
//	"- pdf: Reads PDF files"
//	"- kit:lint: A skill of the plugin kit"
//	"- folder (name in the frontmatter): Its description"
//	"- dropped"
//
// A description can go on over lines that look like entries. The names, if the
// listing has them, tell which are.
func claudeEntries(content string, names []string) []Entry {
	known := map[string]bool{}
	for _, name := range names {
		known[name] = true
	}
	var entries []Entry
	var name string
	var start, described, offset int // where the entry, its description and the line begin
	finish := func() {
		if name != "" {
			entries = append(entries, newEntry(name, content[start:described], strings.TrimSuffix(content[described:offset], "\n")))
		}
	}
	for line := range strings.Lines(content) {
		label, description, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		next, isItem := strings.CutPrefix(strings.TrimSuffix(label, ":"), "- ")
		if !known[next] {
			next, _, _ = strings.Cut(next, " (")
		}
		if isItem && isName(next) && (known[next] || len(names) == 0 && !strings.Contains(next, " ")) {
			finish()
			name, start = next, offset
			described = offset + len(strings.TrimSuffix(line, "\n")) - len(description)
		}
		offset += len(line)
	}
	finish()
	return entries
}
