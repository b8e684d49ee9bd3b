package telegram

import (
	"slices"
	"strings"
	"unicode/utf16"
)

const (
	// maxUnits is the most UTF-16 code units in a message.
	maxUnits = 4096
	// maxLineRunes fits a message, even if each rune takes two units.
	maxLineRunes = 2000
)

// split cuts text into messages, and leaves nothing out.
func split(text string) (pieces []string) {
	var lines []string
	units := 0
	for _, line := range shortLines(text) {
		size := len(utf16.Encode([]rune(line))) + len("\n")
		if units+size > maxUnits {
			pieces = append(pieces, strings.Join(lines, "\n"))
			lines, units = nil, 0
		}
		lines = append(lines, line)
		units += size
	}
	return append(pieces, strings.Join(lines, "\n"))
}

// shortLines breaks long lines. Only a line that quotes someone is that long, so the
// rest of it is fenced as a quotation, and cannot pass for our own words.
func shortLines(text string) (lines []string) {
	for line := range strings.SplitSeq(text, "\n") {
		if line == "" {
			lines = append(lines, "")
		}
		fence := ""
		for part := range slices.Chunk([]rune(line), maxLineRunes) {
			lines = append(lines, fence+string(part))
			fence = "| "
		}
	}
	return lines
}
