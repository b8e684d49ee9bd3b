package sharer

import (
	"errors"
	"fmt"
	"strings"
)

// maxProblems is how many are spelled out. The rest are counted.
const maxProblems = 100

// problems is all that is wrong with one file, in the order found.
type problems struct {
	lines  []string
	faulty map[string]bool // by the path of the field
}

// add keeps a field's first problem, since any more follow from it. So do the
// problems inside an object that is itself wrong.
func (p *problems) add(path, text string) {
	parent := path[:max(strings.LastIndex(path, "."), 0)]
	if p.faulty[path] || p.faulty[parent] {
		return
	}
	if p.faulty == nil {
		p.faulty = map[string]bool{}
	}
	p.faulty[path] = true
	p.lines = append(p.lines, path+": "+text)
}

func (p *problems) err() error {
	switch len(p.lines) {
	case 0:
		return nil
	case 1:
		return errors.New(p.lines[0])
	}
	text := strings.Join(p.lines[:min(len(p.lines), maxProblems)], "\n  ")
	if more := len(p.lines) - maxProblems; more > 0 {
		text += fmt.Sprintf("\n  and %d more", more)
	}
	return fmt.Errorf("%d problems:\n  %s", len(p.lines), text)
}
