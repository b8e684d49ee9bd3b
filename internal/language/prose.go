package language

import (
	"iter"
	"strings"
)

// These bound the work on a huge file, in bytes. Few real skills reach them.
const (
	maxBody  = 128 << 10
	maxProse = 16 << 10
)

// Prose gives the lines of a Markdown body that are outside fenced code, without
// their indentation. It stops after 16 KiB of them.
func Prose(body string) iter.Seq[string] {
	return func(yield func(string) bool) {
		fence, room := "", maxProse // fence is what opened the code that the line is in
		for line := range strings.Lines(body[:min(len(body), maxBody)]) {
			line = strings.TrimSpace(line)
			marks := fenceOf(line)
			switch {
			case fence != "":
				if marks == line && strings.HasPrefix(marks, fence) {
					fence = ""
				}
			case marks != "":
				fence = marks
			case line != "":
				line = line[:min(len(line), room)]
				room -= len(line)
				if !yield(line) || room == 0 {
					return
				}
			}
		}
	}
}

// fenceOf is the backticks or tildes with which line opens or closes code, if it does.
func fenceOf(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	rest := strings.TrimLeft(line, line[:1])
	if strings.Contains(rest, "```") { // code within one line
		return ""
	}
	return line[:len(line)-len(rest)]
}
