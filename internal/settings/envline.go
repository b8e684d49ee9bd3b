package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// envLine is the statements of an env file that share a line.
type envLine struct {
	statements []*syntax.Stmt
	text       string // as typed, with no comment at its end
}

func linesOf(file *syntax.File, text string) []envLine {
	var lines []envLine
	for _, s := range file.Stmts {
		if len(lines) == 0 || lines[len(lines)-1].last().End().Line() < s.Pos().Line() {
			lines = append(lines, envLine{})
		}
		line := &lines[len(lines)-1]
		line.statements = append(line.statements, s)
		line.text = text[line.start():s.End().Offset()]
	}
	return lines
}

func (l envLine) number() uint       { return l.statements[0].Pos().Line() }
func (l envLine) start() uint        { return l.statements[0].Pos().Offset() }
func (l envLine) last() *syntax.Stmt { return l.statements[len(l.statements)-1] }

// plain reports whether the line sets one variable and does nothing else. Its
// value may have spaces and, as a URL does, an & with no quotes around them.
func (l envLine) plain() bool {
	if l.last().Semicolon.IsValid() {
		return false
	}
	for i, s := range l.statements {
		if len(s.Redirs) > 0 || !setsOneText(s.Cmd) {
			return false
		}
		if i == 0 {
			continue
		}
		if before := l.statements[i-1]; !before.Background || before.End().Offset() != s.Pos().Offset() {
			return false
		}
	}
	return l.last().End().Line() == l.number() || l.wholeInQuotes()
}

// setsOneText reports whether cmd is a simple command that sets at most one
// variable, and that not to an array.
func setsOneText(cmd syntax.Command) bool {
	var assigns []*syntax.Assign
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		assigns = cmd.Assigns
	case *syntax.DeclClause:
		assigns = slices.DeleteFunc(slices.Clone(cmd.Args), func(a *syntax.Assign) bool { return a.Naked })
	default:
		return false
	}
	return len(assigns) == 0 || len(assigns) == 1 && assigns[0].Array == nil
}

// wholeInQuotes tells a value of several lines from the lines between two stray
// apostrophes, which the shell would take for one value.
func (l envLine) wholeInQuotes() bool {
	words := l.words()
	if len(words) != 1 || len(words[0].Parts) != 1 {
		return false
	}
	_, unquoted := words[0].Parts[0].(*syntax.Lit)
	return !unquoted
}

func (l envLine) words() []*syntax.Word {
	var words []*syntax.Word
	for _, s := range l.statements {
		syntax.Walk(s, func(node syntax.Node) bool {
			word, isWord := node.(*syntax.Word)
			if isWord {
				words = append(words, word)
			}
			return !isWord
		})
	}
	return words
}

// value is the line's text from an offset on, with its quotes removed and its
// variables expanded.
func (l envLine) value(from int, getenv func(string) string) (string, error) {
	config := &expand.Config{Env: expand.FuncEnviron(getenv), NoUnset: true}
	var value strings.Builder
	for _, word := range l.words() {
		start, end := int(word.Pos().Offset()-l.start()), int(word.End().Offset()-l.start())
		if end <= from {
			continue
		}
		text, err := expandWord(config, word)
		if err != nil {
			return "", err
		}
		if start < from { // in "KEY =value", the word opens with the sign
			text = text[from-start:]
		} else {
			value.WriteString(l.text[from:start])
		}
		value.WriteString(text)
		from = end
	}
	value.WriteString(l.text[from:])
	return value.String(), nil
}

const useSingleQuotes = "to have it as typed, put the value in single quotes"

func expandWord(config *expand.Config, word *syntax.Word) (string, error) {
	if !onlyTextAndVariables(word) {
		return "", errors.New("has a $, a ` or a \\ that is not the name of a variable; " + useSingleQuotes)
	}
	text, err := expand.Literal(config, word)
	if err == nil {
		return text, nil
	}
	name := "a variable"
	// A name in small letters may be the rest of a password.
	if unset, ok := errors.AsType[expand.UnsetParameterError](err); ok && unset.Node.Param.Value == strings.ToUpper(unset.Node.Param.Value) {
		name = "$" + unset.Node.Param.Value
	}
	return "", fmt.Errorf("names %s, which is not set; set it or, %s", name, useSingleQuotes)
}

// onlyTextAndVariables refuses commands, sums and the likes of $1, and a
// backslash outside quotes, which some readers of env files keep and some drop.
func onlyTextAndVariables(word *syntax.Word) bool {
	for _, part := range word.Parts {
		if text, ok := part.(*syntax.Lit); ok && strings.Contains(text.Value, `\`) {
			return false
		}
	}
	only := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.ParamExp:
			only = only && node.Param != nil && syntax.ValidName(node.Param.Value) && node.Index == nil && node.Slice == nil
		default:
			only = false
		}
		return only
	})
	return only
}
