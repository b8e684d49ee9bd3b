// Package paste makes the commands in a message ready to be pasted into a shell.
// It does no I/O, so pure packages may use it.
//
// A message gives a command in one of two ways: between backquotes, or as the rest
// of a line that starts with spaces, "Yes:" or "No:".
package paste

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var (
	plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w%+=:,./-]+$`) })
	quoted    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`wakepurse [^`]+`") })
	alone     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(Yes:|No:)? +wakepurse \S`) })
)

// Word is text as one argument of a POSIX shell, in which nothing is expanded. It has no
// backquote, which would end a command in a message.
func Word(text string) string {
	if plainWord().MatchString(text) {
		return text
	}
	return "'" + strings.NewReplacer("'", `'\''`, "`", `'"$(printf '\140')"'`).Replace(text) + "'"
}

// Quoted is someone's text in double quotes, on one line, and with no command in it.
func Quoted(text string) string { return Defuse(strconv.Quote(text)) }

// Defuse keeps someone's text from passing for a command of ours.
func Defuse(text string) string { return strings.ReplaceAll(text, "`", "'") }

// InFolder adds --dir to each command in text, so that it works on that state
// folder from any shell. An empty dir adds nothing. A line that quotes a stranger,
// which starts with "| ", is left as it is.
func InFolder(text, dir string) string {
	if dir == "" || !strings.Contains(text, "wakepurse ") {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "| "):
		case alone().MatchString(line):
			lines[i] = Command(line, dir)
		default:
			lines[i] = Replace(line, func(command string) string { return Command(command, dir) })
		}
	}
	return strings.Join(lines, "\n")
}

// First is the first command that text gives between backquotes, or "".
func First(text string) string { return strings.Trim(quoted().FindString(text), "`") }

// Replace changes each command that text gives between backquotes.
func Replace(text string, change func(command string) string) string {
	return quoted().ReplaceAllStringFunc(text, func(command string) string { return "`" + change(strings.Trim(command, "`")) + "`" })
}

// Command is InFolder for one command by itself.
func Command(command, dir string) string {
	if dir == "" || strings.HasSuffix(command, " --dir "+Word(dir)) {
		return command
	}
	return command + " --dir " + Word(dir)
}
