package records

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// lenient accepts what JavaScript writes, such as half of a surrogate pair.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// unmarshal reports whether data is JSON of the shape of into.
func unmarshal[T any](data []byte, into *T) bool {
	return json.Unmarshal(data, into, lenient) == nil
}

// marker is a text that a line must contain to be worth decoding.
type marker struct {
	text string
	rare byte // a byte of text that transcripts seldom have
}

// in jumps from one rare byte to the next. On JSON that is several times as
// fast as bytes.Contains, which stops at every quote.
func (m marker) in(line []byte) bool {
	before := strings.IndexByte(m.text, m.rare)
	for len(line) >= len(m.text) {
		start := bytes.IndexByte(line[before:], m.rare)
		if start < 0 || start+len(m.text) > len(line) {
			return false
		}
		if line[start] == m.text[0] && string(line[start:start+len(m.text)]) == m.text {
			return true
		}
		line = line[start+1:]
	}
	return false
}

func hasAny(line []byte, markers []marker) bool {
	return slices.ContainsFunc(markers, func(m marker) bool { return m.in(line) })
}

const glanceBytes = 400

// head is the part of a line in which the runtimes say what kind it is. That
// rules out most bytes at a glance. A line that says it later is only slower to read.
func head(line []byte) []byte { return line[:min(len(line), glanceBytes)] }

func tail(line []byte) []byte { return line[max(0, len(line)-glanceBytes):] }

// timeOf is the timestamp of a line, or zero. What follows it is not decoded.
func timeOf(line []byte) (at time.Time) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(line), lenient)
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return time.Time{}
	}
	for {
		name, err := decoder.ReadToken()
		if err != nil || name.Kind() != '"' {
			return time.Time{}
		}
		wanted := name.String() == "timestamp"
		value, err := decoder.ReadValue()
		if err != nil {
			return time.Time{}
		}
		if wanted && unmarshal(value, &at) {
			return at
		}
	}
}

// tagged is the text between <tag> and </tag>, or "" if there is none.
func tagged(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inner, _, closed := strings.Cut(rest, "</"+tag+">")
	if !closed {
		return ""
	}
	return strings.Clone(strings.TrimSpace(inner))
}

// isName and isPath keep prose that stands in the place of one out of the state.
func isName(text string) bool { return len(text) <= 255 && isPath(text) }

func isPath(text string) bool {
	return text != "" && len(text) <= 4096 && !strings.ContainsFunc(text, unicode.IsControl)
}
