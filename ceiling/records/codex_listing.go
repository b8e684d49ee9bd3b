package records

import "strings"

// codexEntries measures a listing of Codex, whose entries look like these:
//
//	"- pdf: Reads PDF files (file: r0/pdf/SKILL.md)"
//	"- dropped: (file: r0/dropped/SKILL.md)"
func codexEntries(listing string) []Entry {
	var entries []Entry
	for line := range strings.SplitSeq(listing, "\n") {
		item, isItem := strings.CutPrefix(line, "- ")
		name, rest, _ := strings.Cut(item, ": ")
		end := strings.LastIndex(rest, "(file: ")
		if isItem && isName(name) && end >= 0 {
			description := strings.TrimSuffix(rest[:end], " ")
			entries = append(entries, newEntry(name, "- "+name+": "+rest[len(description):], description))
		}
	}
	return entries
}
