package skillmd

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// Paths gives each word of text that has a slash in it and is no web address.
// text may be Markdown or a script.
func Paths(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start, end := nextPath(text, 0); start >= 0; start, end = nextPath(text, end) {
			if !strings.HasPrefix(text[start:end], "//") && !yield(strings.TrimRight(text[start:end], ".")) {
				return
			}
		}
	}
}

// nextPath finds the first word with a slash from the offset on. start is -1 if there is none.
func nextPath(text string, from int) (start, end int) {
	slash := strings.IndexByte(text[from:], '/')
	if slash < 0 {
		return -1, -1
	}
	start, end = from+slash, from+slash
	for start > from && inPath(text[start-1]) {
		start--
	}
	for end < len(text) && inPath(text[end]) {
		end++
	}
	return start, end
}

func inPath(c byte) bool { return inName(c) || strings.IndexByte("/.~${}", c) >= 0 }

func inName(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '-' || c == '_'
}

// OwnFiles lists the files that the body expects beside it, by their paths from
// the skill's folder. They are what it links to, and what it names in one of the
// usual support folders. In a code block only a script that is run counts, as
// other paths there are mostly those of an example project.
func (d Doc) OwnFiles() (files []string) {
	add := func(name string) {
		if ext := path.Ext(name); len(ext) > 1 && len(ext) <= len(".ipynb") && !strings.ContainsAny(name, ":${}<>*~ ") && !path.IsAbs(name) {
			files = append(files, path.Clean(name))
		}
	}
	fenced := false
	for line := range strings.Lines(d.Body) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			fenced = !fenced
		}
		if fenced && !runsScript(line) {
			continue
		}
		for _, rest, found := strings.Cut(line, "]("); found; _, rest, found = strings.Cut(rest, "](") {
			if end := strings.IndexAny(rest, ")#? "); end > 0 {
				add(rest[:end])
			}
		}
		for name := range Paths(line) {
			if first, rest, _ := strings.Cut(name, "/"); first == "." || first == "{baseDir}" || strings.Contains(first, "SKILL_") {
				name = rest
			}
			switch folder, _, _ := strings.Cut(name, "/"); folder {
			case "scripts", "references", "reference", "assets", "resources":
				add(name)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func runsScript(line string) bool {
	switch program, _, _ := strings.Cut(line, " "); program {
	case "python", "python3", "bash", "sh", "node", "uv":
		return true
	}
	return false
}

// Mentions lists the words that d may mean as the names of other skills: those
// in keys such as related_skills, those next to the word "skill", and hyphenated
// ones that stand alone in backticks or after a plugin's name.
func (d Doc) Mentions() (names []string) {
	for _, f := range d.Fields {
		if entry := strings.ToLower(f.Key + f.Value); strings.Contains(entry, "skill") || strings.Contains(entry, "require") ||
			strings.Contains(entry, "depend") || strings.Contains(entry, "related") {
			names = append(names, strings.FieldsFunc(f.Value, func(r rune) bool { return r > 0x7f || !inName(byte(r)) })...)
		}
	}
	text := d.Body
	previous, previousEnd := "", 0
	for at := 0; at < len(text); at++ {
		start := at
		for at < len(text) && inName(text[at]) {
			at++
		}
		if at == start {
			continue
		}
		word, gap := text[start:at], text[previousEnd:start]
		switch {
		case word == "skill" && strings.Trim(gap, "`*\"'") == " ":
			names = append(names, previous)
		case strings.EqualFold(previous, "skill") && (gap == " `" || gap == ": `" || gap == ": "):
			names = append(names, word)
		case gap == ":" || strings.HasSuffix(strings.TrimRight(gap, "/$@"), "`") && strings.HasPrefix(text[at:], "`"):
			if strings.Contains(word, "-") {
				names = append(names, word)
			}
		}
		previous, previousEnd = word, at
	}
	slices.Sort(names)
	return slices.Compact(names)
}
