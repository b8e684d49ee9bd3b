// Package skillmd reads SKILL.md: YAML front matter between two --- lines,
// then Markdown. It never fails. A file with a byte order mark, CRLF line ends
// or broken YAML gives the same Doc as its clean form, and Problems says what
// an agent runtime would make of it. It does no I/O.
package skillmd

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"

	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FileName is the skill file as the format spells it.
const FileName = "SKILL.md"

// IsFileName reports whether name is the skill file, in any letter case.
func IsFileName(name string) bool { return strings.EqualFold(name, FileName) }

// Front says how the front matter was read.
type Front int

const (
	// Missing means that the whole file is the body.
	Missing Front = iota
	// Valid YAML.
	Valid
	// BareColon is valid but for an unquoted ": " in a value.
	BareColon
	// Broken front matter was read entry by entry.
	Broken
)

// Doc is one skill file.
type Doc struct {
	Name, Description string  // trimmed; empty if absent
	Fields            []Field // every other key, in the file's order
	Body              string  // with LF line ends
	Front             Front
}

// Field is a top-level key of the front matter.
type Field struct {
	Key string
	// Value is a scalar's text, or a list or map on one line with its keys
	// sorted. Quoting, wrapping and key order do not change it.
	Value string
	// YAML is the whole entry as valid YAML, ending in a newline.
	YAML string
}

// Get is the Value of key, or "".
func (d Doc) Get(key string) string {
	for _, f := range d.Fields {
		if f.Key == key {
			return f.Value
		}
	}
	return ""
}

// HasByteOrderMark reports whether data begins with the mark of UTF-8 or UTF-16.
func HasByteOrderMark(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\ufeff")) || bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}

// Parse reads a skill file: UTF-8, or what its byte order mark names.
func Parse(data []byte) Doc {
	if HasByteOrderMark(data) {
		data, _, _ = transform.Bytes(utf.BOMOverride(transform.Nop), data) // bad bytes are replaced, never refused
	}
	text := string(data)
	if strings.Contains(text, "\r") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	front, body, closed := split(text)
	doc := Doc{Body: body}
	if len(body) == len(text) {
		return doc
	}
	var fields []Field
	fields, doc.Front = readFront(front)
	if !closed {
		doc.Front = Broken
	}
	for _, f := range fields {
		switch key := strings.ToLower(f.Key); {
		case key == "name" && doc.Name == "":
			doc.Name = strings.TrimSpace(f.Value)
		case key == "description" && doc.Description == "":
			doc.Description = strings.TrimSpace(f.Value)
		case f.YAML == "" && (f.Key == "name" || f.Key == "description"): // set twice
			doc.Fields = append(doc.Fields, Field{f.Key, f.Value, f.Key + ": " + strconv.Quote(f.Value) + "\n"})
		default:
			doc.Fields = append(doc.Fields, f)
		}
	}
	return doc
}

// split finds the front matter. It must open with a key, so a file that opens
// with a thematic break has none. With no closing fence it ends at the first
// line that is neither an entry nor indented.
func split(text string) (front, body string, closed bool) {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	if !isFence(first) {
		return "", text, false
	}
	at, entriesEnd, keyed := 0, -1, false
	for line := range strings.Lines(rest) {
		if isFence(line) || strings.TrimRight(line, " \t\n") == "..." {
			if !keyed && strings.TrimSpace(rest[:at]) != "" {
				break
			}
			return rest[:at], rest[at+len(line):], true
		}
		trimmed := strings.TrimSpace(line)
		if !keyed && trimmed != "" && trimmed[0] != '#' {
			if _, _, keyed = cutKey(strings.TrimLeft(trimmed, "{ ")); !keyed && trimmed != "{" {
				break
			}
		}
		if _, _, entry := cutKey(line); keyed && entriesEnd < 0 && !entry && line[0] != ' ' && line[0] != '\t' {
			entriesEnd = at
		}
		at += len(line)
	}
	if !keyed {
		return "", text, false
	}
	if entriesEnd < 0 {
		entriesEnd = len(rest)
	}
	return rest[:entriesEnd], rest[entriesEnd:], false
}

func isFence(line string) bool {
	line = strings.TrimRight(line, " \t\n")
	return len(line) >= 3 && strings.Trim(line, "-") == ""
}

// Format writes d as a clean skill file.
func (d Doc) Format() string {
	parts := []string{"---\n", encode(textNode("name"), textNode(d.Name), textNode("description"), textNode(d.Description))}
	for _, f := range d.Fields {
		parts = append(parts, f.YAML)
	}
	return strings.Join(append(parts, "---\n", d.Body), "")
}

// SameText reports whether a and b are equal once collapsed. It copies neither,
// and stops at the first word that differs.
func SameText(a, b string) bool {
	if a == b {
		return true
	}
	// Versions of one text often open alike, and those lines need no cutting.
	for line := range strings.Lines(a) {
		if !strings.HasSuffix(line, "\n") || !strings.HasPrefix(b, line) {
			break
		}
		a, b = a[len(line):], b[len(line):]
	}
	for a != "" || b != "" {
		var x, y string
		x, a = cutWord(a)
		if y, b = cutWord(b); x != y {
			return false
		}
	}
	return true
}

func cutWord(s string) (word, rest string) {
	s = strings.TrimLeftFunc(s, unicode.IsSpace)
	if end := strings.IndexFunc(s, unicode.IsSpace); end >= 0 {
		return s[:end], s[end:]
	}
	return s, ""
}

// Collapse trims s and turns each run of white space into one space.
func Collapse(s string) string {
	s = strings.TrimSpace(s)
	var out strings.Builder
	done := 0 // s[:done] is in out
	for i := 0; i < len(s); i++ {
		// Most text is printable ASCII with single spaces, and passes in one
		// piece. The test does not branch on a space, which cannot be foreseen.
		if c, next := s[i], s[min(i+1, len(s)-1)]; c-' ' < 0x60 && next-' ' < 0x60 && c|next != ' ' {
			continue
		}
		gap := len(s) - i - len(strings.TrimLeftFunc(s[i:], unicode.IsSpace))
		if gap > 0 {
			if done == 0 {
				out.Grow(len(s))
			}
			out.WriteString(s[done:i])
			out.WriteByte(' ')
			done = i + gap
			i = done - 1
		}
	}
	if done == 0 {
		return s
	}
	out.WriteString(s[done:])
	return out.String()
}
