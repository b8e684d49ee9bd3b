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
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || unicode.Is(unicode.Bidi_Control, r)
}

// escape spells each active rune outside keep as \uXXXX, and each byte that is
// not UTF-8 as U+FFFD. Text with neither is returned without a copy.
func escape(s, keep string) string {
	var b strings.Builder
	copied := 0
	for i := 0; i < len(s); i++ {
		if s[i]-' ' < 0x7f-' ' { // printable ASCII, which is nearly everything
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == utf8.RuneError {
			b.WriteString(s[copied:i] + string(r))
			copied = i + size
		} else if active(r) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&b, `%s\u%04x`, s[copied:i], r)
			copied = i + size
		}
		i += size - 1
	}
	if copied == 0 {
		return s
	}
	return b.String() + s[copied:]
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
