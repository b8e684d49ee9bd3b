package records

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/syntax"
)

const (
	skillFile = "SKILL.md"
	// maxSkillsAtOnce is the most that one command can use. One that prints more
	// is a survey of the library.
	maxSkillsAtOnce = 8
	maxCommandBytes = 32 << 10
	maxShellDepth   = 4
	// unknown stands for a part of a word that only running the command would tell.
	unknown = "\x00"
)

// shell follows a recorded command, without running it, to see which skills it printed.
type shell struct {
	variables map[string]string // PWD is the working folder
	depth     int               // of shells within shells
	printed   []string          // the folders of those skills
}

func (sh *shell) skillsUsed() []string {
	if len(sh.printed) > maxSkillsAtOnce {
		return nil
	}
	return sh.printed
}

// runValue follows a command that JSON gives as one line, or as a list of words.
func (sh *shell) runValue(command jsontext.Value) {
	var line string
	var words []string
	switch {
	case unmarshal(command, &line):
		sh.run(line)
	case unmarshal(command, &words):
		sh.call(words)
	}
}

func (sh *shell) run(line string) {
	if !strings.Contains(line, skillFile) || len(line) > maxCommandBytes || sh.depth == maxShellDepth {
		return
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return
	}
	sh.depth++
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil {
				sh.variables[node.Name.Value] = sh.expand(node.Value)
			}
		case *syntax.Stmt:
			sh.call(sh.words(node))
		}
		return true
	})
	sh.depth--
}

// words gives a simple command, with a file on its input as one more word. It
// gives nil if the output goes to a file, since the model does not see that.
func (sh *shell) words(statement *syntax.Stmt) []string {
	command, isSimple := statement.Cmd.(*syntax.CallExpr)
	if !isSimple {
		return nil
	}
	var words []string
	for _, word := range command.Args {
		words = append(words, sh.expand(word))
	}
	for _, redirect := range statement.Redirs {
		switch {
		case redirect.Op == syntax.RdrIn:
			words = append(words, sh.expand(redirect.Word))
		case redirect.N == nil && (redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut):
			return nil
		}
	}
	return words
}

func (sh *shell) call(words []string) {
	if len(words) < 2 {
		return
	}
	program, arguments := filepath.Base(words[0]), words[1:]
	switch program {
	case "cd", "pushd":
		sh.changeDir(arguments[len(arguments)-1])
	case "bash", "sh", "zsh", "dash":
		sh.run(arguments[len(arguments)-1])
	case "command", "env", "sudo", "time":
		sh.call(arguments)
	case "cat", "sed", "head", "tail", "nl", "awk", "less", "more", "bat", "batcat":
		if program == "sed" && slices.ContainsFunc(arguments, editsInPlace) {
			return
		}
		for _, argument := range arguments {
			sh.read(argument)
		}
	}
}

// editsInPlace reports whether an argument of sed is -i, alone or among others.
func editsInPlace(argument string) bool {
	return strings.HasPrefix(argument, "--in-place") ||
		strings.HasPrefix(argument, "-") && strings.HasPrefix(strings.TrimLeft(argument, "-Enrsuz"), "i")
}

func (sh *shell) read(path string) {
	dir, isSkill := sh.skillAt(path)
	if isSkill && len(sh.printed) <= maxSkillsAtOnce && !slices.Contains(sh.printed, dir) {
		sh.printed = append(sh.printed, dir)
	}
}

// skillAt gives the folder of path, if that is known to be one skill's SKILL.md.
func (sh *shell) skillAt(path string) (dir string, isSkill bool) {
	path = sh.resolve(path)
	return filepath.Dir(path), filepath.Base(path) == skillFile && filepath.IsAbs(path) && isPath(path)
}

func (sh *shell) changeDir(dir string) { sh.variables["PWD"] = sh.resolve(dir) }

func (sh *shell) resolve(path string) string {
	switch {
	case strings.Contains(path, unknown) || len(path) > maxCommandBytes:
		return unknown
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(sh.variables["HOME"], path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(sh.variables["PWD"], path)
}

// expand is the value of word. A pattern, such as */SKILL.md, is unknown.
func (sh *shell) expand(word *syntax.Word) string {
	return sh.expandParts(word.Parts, false)
}

func (sh *shell) expandParts(parts []syntax.WordPart, quoted bool) string {
	var value strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if !quoted && strings.ContainsAny(part.Value, "*?[{") {
				return unknown
			}
			value.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			value.WriteString(part.Value)
		case *syntax.DblQuoted:
			value.WriteString(sh.expandParts(part.Parts, true))
		case *syntax.ParamExp:
			value.WriteString(sh.variable(part))
		default:
			return unknown
		}
		if value.Len() > maxCommandBytes {
			return unknown
		}
	}
	return value.String()
}

// variable is the value of $NAME, ${NAME} or ${NAME:-default}, if NAME is known.
func (sh *shell) variable(p *syntax.ParamExp) string {
	altered := p.Slice != nil || p.Repl != nil || p.Exp != nil && p.Exp.Op != syntax.DefaultUnsetOrNull
	if p.Param == nil || altered || sh.variables[p.Param.Value] == "" {
		return unknown
	}
	return sh.variables[p.Param.Value]
}
