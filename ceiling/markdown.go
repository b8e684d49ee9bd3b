package ceiling

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// cut is the start of a line that opens a top-level block or list item.
type cut struct {
	at     int
	kind   blockKind
	level  uint8 // of a heading
	fenced bool
}

// cutsOf gives the cuts of body in order. The first is at 0.
func cutsOf(body string) []cut {
	if tooDeep(body) {
		return []cut{{}}
	}
	source := scratchBytes.Get().(*[]byte)
	defer scratchBytes.Put(source)
	*source = append((*source)[:0], body...)
	return cutsIn(blocksOnly().Parse(text.NewReader(*source)), body)
}

var scratchBytes = sync.Pool{New: func() any { return new([]byte) }}

// cutsIn reads the cuts off doc, the tree of body.
func cutsIn(doc ast.Node, body string) []cut {
	cuts := make([]cut, 0, 2*doc.ChildCount()+1)
	add := func(n ast.Node) {
		if n.Pos() < 0 || n.Pos() >= len(body) {
			return
		}
		c := cut{at: strings.LastIndexByte(body[:n.Pos()], '\n') + 1}
		switch n := n.(type) {
		case *ast.Heading:
			c.kind, c.level = heading, uint8(n.Level)
		case *ast.ListItem:
			c.kind = listItem
		case *ast.CodeBlock:
			c.kind = code
		case *ast.FencedCodeBlock:
			c.kind, c.fenced = code, true
		}
		if len(cuts) == 0 && c.at > 0 {
			cuts = append(cuts, cut{})
		}
		if len(cuts) == 0 || c.at > cuts[len(cuts)-1].at {
			cuts = append(cuts, c)
		}
	}
	for n := doc.FirstChild(); n != nil; n = n.NextSibling() {
		if n.Kind() != ast.KindList {
			add(n)
			continue
		}
		for item := n.FirstChild(); item != nil; item = item.NextSibling() {
			add(item)
		}
	}
	if len(cuts) == 0 {
		return []cut{{}}
	}
	return cuts
}

// blocksOnly is a CommonMark parser that finds where blocks start, and leaves
// the inside of them alone.
var blocksOnly = sync.OnceValue(func() parser.Parser {
	parsers := parser.DefaultBlockParsers()
	for i, p := range parsers {
		parsers[i].Value = hollow{p.Value.(parser.BlockParser)}
	}
	return parser.NewParser(parser.WithBlockParsers(parsers...))
})

// hollow keeps no text in the blocks that it parses. Otherwise goldmark would go
// over all of it a second time, to make a node of each line.
type hollow struct{ parser.BlockParser }

func (h hollow) Continue(n ast.Node, r text.Reader, pc parser.Context) parser.State {
	state := h.BlockParser.Continue(n, r, pc)
	if n.Kind() == ast.KindFencedCodeBlock {
		n.Lines().SetSliced(0, 0)
	}
	return state
}

func (h hollow) Close(n ast.Node, r text.Reader, pc parser.Context) {
	if n.Kind() == ast.KindList {
		return // closing a list only restyles the paragraphs of its items
	}
	h.BlockParser.Close(n, r, pc)
	if lines := n.Lines(); lines.Len() > 0 {
		// The start stays: an underlined heading takes its place from it.
		lines.SetSliced(0, 1)
		lines.Set(0, text.NewSegment(lines.At(0).Start, lines.At(0).Start))
	}
}

// maxNesting is the deepest indentation, in bytes, that is parsed. A body that
// goes deeper is one block, because the parser's work grows with the square.
const maxNesting = 200

func tooDeep(body string) bool {
	for line := range strings.Lines(body) {
		if len(line) <= maxNesting/4 {
			continue
		}
		rest := strings.TrimLeft(line, " \t>-+*0123456789.)")
		if prefix := line[:len(line)-len(rest)]; strings.Count(prefix, " ")+4*strings.Count(prefix, "\t")+strings.Count(prefix, ">") > maxNesting {
			return true
		}
	}
	return false
}
