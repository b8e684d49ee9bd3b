package sharer

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/safetext"
)

// fields reads one object of a user's JSON file. It notes each problem under
// the path of its field, and reads null as absent.
type fields struct {
	path     string
	members  map[string]jsontext.Value
	problems *problems // of the whole file
}

func readFields(data []byte) (fields, error) {
	f := fields{problems: &problems{}}
	err := json.Unmarshal(data, &f.members)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + bytes.Count(data[:min(int(syntax.ByteOffset), len(data))], []byte("\n"))
		where := ""
		if syntax.JSONPointer != "" {
			where = ", in " + safetext.Line(safetext.Clip(string(syntax.JSONPointer), 80))
		}
		return f, fmt.Errorf("line %d is not valid JSON%s: %w", line, where, syntax.Err)
	}
	if err != nil || f.members == nil {
		return f, errors.New("not a JSON object")
	}
	return f, nil
}

func (f fields) failf(name, format string, args ...any) {
	f.problems.add(f.path+name, fmt.Sprintf(format, args...))
}

func (f fields) has(name string) bool {
	if v, ok := f.members[name]; ok {
		return v.Kind() != 'n'
	}
	// A limit spelled maxCredits must not be taken for no limit.
	bare := strings.NewReplacer("_", "", "-", "", " ", "")
	for other := range f.members {
		if strings.EqualFold(bare.Replace(other), bare.Replace(name)) {
			f.failf(name, "it is spelled %q; rename it to %q", other, name)
		}
	}
	return false
}

// require takes an example of the value, in JSON.
func (f fields) require(name, example string) {
	if !f.has(name) {
		f.failf(name, "missing; add it, such as %q: %s", name, example)
	}
}

// field is the named member, or fallback if it is absent.
func field[T any](f fields, name, want string, fallback T) T {
	if !f.has(name) {
		return fallback
	}
	var v T
	if json.Unmarshal(f.members[name], &v) != nil {
		f.failf(name, "`%s` is not %s", safetext.Line(safetext.Clip(string(f.members[name]), 40)), want)
	}
	return v
}

func (f fields) text(name string) string { return field(f, name, "a string in double quotes", "") }

func (f fields) label(name, example string) string {
	f.require(name, strconv.Quote(example))
	s := f.text(name)
	if strings.TrimSpace(s) == "" {
		f.failf(name, "empty; fill it in, such as %q", example)
	}
	return s
}

func (f fields) object(name string) fields {
	return fields{f.path + name + ".", field[map[string]jsontext.Value](f, name, "an object in { }", nil), f.problems}
}

func (f fields) number(name string, parse func(string) (decimal.Decimal, error), fallback decimal.Decimal) decimal.Decimal {
	if !f.has(name) {
		return fallback
	}
	if f.members[name].Kind() == '"' {
		f.failf(name, "this is text; write a number, without quotes")
	}
	d, err := parse(string(f.members[name]))
	if err != nil {
		f.failf(name, "%v", err)
	}
	return d
}

// count is a whole number from 1 to high, which may be written 2.0.
func (f fields) count(name string, high, fallback int) int {
	want := fmt.Sprintf("a whole number from 1 to %d", high)
	n := field(f, name, want, float64(fallback))
	if n < 1 || n > float64(high) || n != float64(int(n)) {
		f.failf(name, "`%v` is not %s", n, want)
	}
	return int(n)
}
