// Package safetext keeps other people's text as text, wherever it is shown.
// It does no I/O, so pure packages may use it.
package safetext

import (
	"encoding/binary"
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
	for i := printable(s); i < len(s); i += printable(s[i:]) {
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == utf8.RuneError {
			b.WriteString(s[copied:i] + string(r))
			copied = i + size
		} else if active(r) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&b, `%s\u%04x`, s[copied:i], r)
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return s
	}
	return b.String() + s[copied:]
}

// printable is how many bytes of printable ASCII open s. That is nearly all of
// most text, so they are taken eight at a time.
func printable(s string) (n int) {
	const ones = 0x0101010101010101
	for ; n+8 <= len(s); n += 8 {
		if w := binary.LittleEndian.Uint64([]byte(s[n : n+8])); (w|(w-' '*ones)|(w+ones))&(0x80*ones) != 0 {
			break
		}
	}
	for n < len(s) && s[n]-' ' < 0x7f-' ' {
		n++
	}
	return n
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
