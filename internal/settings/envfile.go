package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// EnvVars is the variables of an env file. Such a file is often shared with
// other programs, so a line that cannot be read is an error only for one who
// asks for a variable that it mentions. No error quotes the file, which holds keys.
type EnvVars struct {
	Path string
	vars []envVar // in the order of the file
}

type envVar struct {
	name, value string
	line        uint
	problem     error // why the value is unknown
}

var (
	errNotAssignment = errors.New("is not set by a plain KEY=value line; give it a line of its own, with its value in quotes")

	// assignment matches the start of a statement that sets a variable.
	assignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:export\s+)?(\w+)[ \t]*=`) })
	// mentions match a name that a person may have meant to set: one before a sign, or at the start of a line.
	mentions = sync.OnceValue(func() []*regexp.Regexp {
		return []*regexp.Regexp{regexp.MustCompile(`(\$?\w+)[ \t]*\+?=`), regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?(\w+)[: \t]+\S`)}
	})
	// plainSpacing undoes what editors and web pages do to line ends and spaces.
	plainSpacing = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")
)

// ReadEnvFile parses a file in the shell's syntax, and executes nothing. A value
// may name a variable from an earlier line, or else from getenv.
func ReadEnvFile(path string, getenv func(name string) string) (EnvVars, error) {
	f := EnvVars{Path: path}
	data, err := disk.ReadText(path, maxConfigBytes)
	if err != nil {
		return f, err
	}
	text := plainSpacing.Replace(string(data))
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		wrong, _ := errors.AsType[syntax.ParseError](err)
		f.distrust(text, max(1, wrong.Pos.Line()), errors.New("cannot be read, since this line is not valid; put its value in quotes, and close them"))
		return f, nil
	}
	for _, line := range linesOf(file, text) {
		f.add(line, getenv)
	}
	return f, nil
}

func (f *EnvVars) add(line envLine, getenv func(string) string) {
	start := assignment().FindStringSubmatch(line.text)
	if start == nil || !line.plain() {
		f.distrust(line.text, line.number(), errNotAssignment)
		return
	}
	value, problem := line.value(len(start[0]), f.environ(getenv))
	f.vars = append(f.vars, envVar{start[1], value, line.number(), problem})
}

// distrust gives a problem to each variable that text mentions.
func (f *EnvVars) distrust(text string, line uint, problem error) {
	for _, mention := range mentions() {
		for _, match := range mention.FindAllStringSubmatch(text, -1) {
			f.vars = append(f.vars, envVar{name: match[1], line: line, problem: problem})
		}
	}
}

// environ is the variables that the next line may name. One whose value is
// unknown is blank, and so unset.
func (f *EnvVars) environ(getenv func(string) string) func(string) string {
	return func(name string) string {
		for _, v := range slices.Backward(f.vars) {
			if v.name == name {
				return v.value
			}
		}
		return getenv(name)
	}
}

// Get is the last value that the file gives to name, which it may spell in
// lower case, or else "".
func (f EnvVars) Get(name string) (string, error) {
	value := ""
	for _, v := range f.vars {
		if v.name != name && strings.ToUpper(v.name) != name {
			continue
		}
		if v.problem != nil {
			return "", fmt.Errorf("%s: line %d: %s %w", f.Path, v.line, name, v.problem)
		}
		value = v.value
	}
	return strings.TrimSpace(value), nil
}

// All is the values of some settings, by the names of their variables.
func (f EnvVars) All(wanted []Setting) (map[string]string, error) {
	values := map[string]string{}
	for _, s := range wanted {
		value, err := f.Get(s.Env)
		if err != nil {
			return nil, err
		}
		values[s.Env] = value
	}
	return values, nil
}
