package ceiling

import (
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

type blockKind uint8

const (
	prose blockKind = iota
	listItem
	code
	heading
)

// block is a heading, a paragraph, a list item with all that is nested in it,
// a code block, a table, a quote or a piece of HTML, as it was written.
type block struct {
	text    string
	key     string // equal for blocks that say the same in the same words
	wordSet []word
	from    string   // folder
	home    *section // where the draft had it before this version
	after   []*block // what other versions add after it
	// echoedBy is the last version that has this block anywhere, and seenBy the
	// last that has been matched to it.
	echoedBy, seenBy int16
	kind             blockKind
	level            uint8 // of a heading
	tight            bool  // no blank line came before it
	shared           bool
}

// splitBlocks cuts body at the lines where CommonMark starts a top-level block
// or list item. Every line that is not blank lands in exactly one block.
func splitBlocks(body, folder string) []*block {
	if strings.TrimSpace(body) == "" {
		return nil
	}
	cuts := cutsOf(body)
	store, blocks := make([]block, len(cuts)), make([]*block, 0, len(cuts))
	for i, c := range cuts {
		end := len(body)
		if i+1 < len(cuts) {
			end = cuts[i+1].at
		}
		b := &store[i]
		*b = block{text: strings.TrimRight(body[c.at:end], " \t\n"), kind: c.kind, level: c.level, from: folder, tight: !strings.HasSuffix(body[:c.at], "\n\n")}
		if b.text == "" {
			continue
		}
		if c.fenced {
			b.text = closeFence(b.text)
		}
		b.key = b.normal()
		blocks = append(blocks, b)
	}
	return blocks
}

// words is the set of b's words, less those that only say yes or no.
func (b *block) words() []word {
	if b.wordSet == nil {
		b.wordSet = make([]word, 0, len(b.key)/5)
		eachWord(b.key, func(written string, w word) {
			if !negates(written) && written != "always" && written != "do" {
				b.wordSet = append(b.wordSet, w)
			}
		})
		b.wordSet = set(b.wordSet)
	}
	return b.wordSet
}

// closeFence ends a code block that ran to the end of its file, so that it
// does not swallow what a merge puts after it.
func closeFence(source string) string {
	open := strings.TrimLeft(source, " \t\n")
	fence := open[:len(open)-len(strings.TrimLeft(open, open[:1]))]
	at := strings.LastIndexByte(open, '\n')
	if last := strings.TrimSpace(open[at+1:]); at >= 0 && strings.HasPrefix(last, fence) && strings.Trim(last, fence[:1]) == "" {
		return source
	}
	return source + "\n" + fence
}

// normal is the block without what is only layout. In code, everything counts.
func (b *block) normal() string {
	switch b.kind {
	case code:
		return b.text
	case heading:
		parts := words(strings.ReplaceAll(strings.ReplaceAll(b.text, "++", "pp"), "C#", "Csharp"))
		if len(parts) > 1 && isNumber(parts[0]) {
			parts = parts[1:]
		}
		return "#" + strings.Join(parts, " ")
	}
	s := skillmd.Collapse(b.text)
	if b.kind == listItem {
		_, s, _ = strings.Cut(s, " ")
	}
	if s = strings.TrimRight(s, ".:;。"); !strings.Contains(s, "`") {
		s = strings.ToLower(strings.ReplaceAll(s, "**", ""))
	}
	return s
}

func isNumber(w string) bool { return w[0] >= '0' && w[0] <= '9' }

// negates knows English, Chinese and Japanese. "t" is what is left of "don't".
func negates(w string) bool {
	switch strings.ToLower(w) {
	case "no", "not", "never", "t", "don", "cannot", "avoid", "without", "nor", "none", "forbidden", "不", "勿", "别", "別", "禁", "没", "无", "無":
		return true
	}
	return false
}

// section is a heading with what stands under it. The root has no heading.
type section struct {
	head     *block
	blocks   []*block // the first is an empty anchor
	children []*section
	name     string
	parent   *section // in the draft before this version
	seenBy   int16
}

func newSection(head *block) *section {
	return &section{head: head, name: head.caption(), blocks: []*block{{}}}
}

// outline nests blocks under their headings. A title does not nest, so a
// version that has one lines up with a version that has none.
func outline(blocks []*block) (title *block, root *section) {
	if len(blocks) > 0 && blocks[0].level == 1 {
		title, blocks = blocks[0], blocks[1:]
	}
	open := []*section{newSection(nil)}
	for _, b := range blocks {
		if b.kind != heading {
			last := open[len(open)-1]
			last.blocks = append(last.blocks, b)
			continue
		}
		for len(open) > 1 && open[len(open)-1].head.level >= b.level {
			open = open[:len(open)-1]
		}
		s, parent := newSection(b), open[len(open)-1]
		parent.children, open = append(parent.children, s), append(open, s)
	}
	return title, open[0]
}

// walk visits s and the sections under it in reading order.
func (s *section) walk(visit func(*section)) {
	visit(s)
	for _, child := range s.children {
		child.walk(visit)
	}
}

// caption is a heading without its marks, and "" for none.
func (b *block) caption() string {
	if b == nil {
		return ""
	}
	return strings.Trim(skillmd.Collapse(b.text), "#=- ")
}

// settle moves what was added after each block into the section's own list.
func (s *section) settle() {
	if !slices.ContainsFunc(s.blocks, func(b *block) bool { return len(b.after) > 0 }) {
		return
	}
	var list []*block
	for _, b := range s.blocks {
		list = append(append(list, b), b.after...)
		b.after = nil
	}
	s.blocks = slices.Clip(list)
}
