// Package safetext keeps other people's text as text, wherever it is shown.
// It does no I/O, so pure packages may use it.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// active reports whether a terminal would obey r rather than show it: a
// control code, a line separator or a change of writing direction.
func active(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || unicode.Is(unicode.Bidi_Control, r)
}

// escape spells each active rune outside keep as \uXXXX.
func escape(s, keep string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return active(r) && !strings.ContainsRune(keep, r) }) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range s {
		if active(r) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Block makes s safe for a terminal and keeps its newlines and tabs. On JSON
// text it leaves every value as it was.
func Block(s string) string { return escape(s, "\n\t") }

// Line makes s safe for a terminal and keeps it on one line.
func Line(s string) string { return escape(s, "") }

// Clip shortens s to at most n runes, the last an ellipsis.
func Clip(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return string([]rune(s)[:n-1]) + "…"
}

// Cell makes s a CSV cell that no spreadsheet runs as a formula.
func Cell(s string) string {
	s = Line(s)
	if rest := strings.TrimSpace(s); rest != "" && strings.ContainsRune("=+-@＝＋－＠", []rune(rest)[0]) {
		return "'" + s
	}
	return s
}
