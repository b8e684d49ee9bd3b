package ceiling

import (
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// How alike two blocks' words must be for one to be the other's counterpart,
// under the same heading and under another.
const (
	alikeHere      = 0.55
	alikeElsewhere = 0.75
	// distinctive is the fewest words that make a block mean the same under any
	// heading. "Run the tests" may well belong under two.
	distinctive = 8
	// mergeEffort bounds the words looked at in search of counterparts, for
	// each version. Past it, a block that is not an exact repeat is kept.
	mergeEffort = 20_000_000
)

// weaver folds versions of a body, one at a time, into the first.
type weaver struct {
	draft   *Draft
	title   *block
	root    *section
	version int16
	effort  int

	// The draft as it stood before this version.
	all      []*block
	byKey    map[string][]*block
	byHead   map[string][]*section
	incoming map[string]int // the keys of this version
}

// mergeBodies gives the combined body and records in d what became of each block.
func mergeBodies(d *Draft, versions []original) string {
	w := &weaver{draft: d}
	w.title, w.root = outline(splitBlocks(versions[0].Body(), versions[0].Folder))
	for _, v := range versions[1:] {
		blocks := splitBlocks(v.Body(), v.Folder)
		w.begin(blocks)
		title, root := outline(blocks)
		switch {
		case title == nil:
		case w.title == nil:
			w.title = title
		default:
			w.repeat(w.title, title, "", "the draft has another title")
		}
		w.fold(w.root, root)
		w.root.walk((*section).settle)
	}
	return w.render()
}

func (w *weaver) begin(blocks []*block) {
	sections, held := 0, 0
	w.root.walk(func(s *section) { sections, held = sections+1, held+len(s.blocks)-1 })
	w.version, w.effort, w.all = w.version+1, mergeEffort, make([]*block, 0, held)
	w.byKey, w.byHead = make(map[string][]*block, held), make(map[string][]*section, sections)
	w.incoming = make(map[string]int, len(blocks))
	w.root.walk(func(s *section) {
		for _, child := range s.children {
			w.byHead[child.head.key], child.parent = append(w.byHead[child.head.key], child), s
		}
		for _, b := range s.blocks[1:] {
			w.all, b.home, w.byKey[b.key] = append(w.all, b), s, append(w.byKey[b.key], b)
		}
	})
	for _, b := range blocks {
		if w.incoming[b.key]++; w.incoming[b.key] == 1 {
			for _, held := range w.byKey[b.key] {
				held.echoedBy = w.version
			}
		}
	}
}

// spend takes n from the effort, and reports whether there was that much.
func (w *weaver) spend(n int) bool {
	w.effort -= n
	return w.effort >= 0
}

// fold merges from into its counterpart in the draft. What is new goes after
// the last thing that the two have in common, so steps keep their order.
func (w *weaver) fold(into, from *section) {
	anchor, matched := into.blocks[0], false
	for _, b := range from.blocks[1:] {
		held, keep := w.place(into, b)
		if held != nil && held.home == into {
			anchor, matched = held, true
		}
		if keep {
			anchor.after = append(anchor.after, b)
		}
	}
	if last := into.blocks[len(into.blocks)-1]; !matched {
		anchor.after, last.after = nil, anchor.after
	}

	added := map[*section][]*section{}
	var previous *section
	for _, child := range from.children {
		if twin := w.counterpart(into, child); twin != nil {
			twin.seenBy = w.version
			w.repeat(twin.head, child.head, child.name, "the draft has this section under another heading")
			w.fold(twin, child)
			if twin.parent == into {
				previous = twin
			}
			continue
		}
		fresh := newSection(child.head)
		w.fold(fresh, child)
		if len(fresh.blocks[0].after)+len(fresh.children) == 0 && len(child.blocks)+len(child.children) > 1 {
			w.drop(child.head, child.name, "all that stood under it is elsewhere in the draft, or dropped")
			continue
		}
		added[previous] = append(added[previous], fresh)
	}
	var children []*section
	if previous != nil {
		children = added[nil]
	}
	for _, child := range into.children {
		children = append(append(children, child), added[child]...)
	}
	if previous == nil {
		children = append(children, added[nil]...)
	}
	into.children = children
}

// counterpart finds s in the draft: by its heading under the same parent, by a
// heading that each has just once, or by holding most of the same blocks.
func (w *weaver) counterpart(parent, s *section) *section {
	named := w.byHead[s.head.key]
	if !w.spend(len(named)) {
		return nil
	}
	for _, twin := range named {
		if twin.seenBy != w.version && (twin.parent == parent || len(named) == 1 && w.incoming[s.head.key] == 1) {
			return twin
		}
	}
	votes := map[*section]int{}
	for _, b := range s.blocks[1:] {
		if held := w.byKey[b.key]; len(held) == 1 && len(b.words()) > fewWords {
			twin := held[0].home
			if votes[twin]++; 2*votes[twin] > len(s.blocks)-1 && twin.head != nil && twin.seenBy != w.version && w.incoming[twin.head.key] == 0 {
				return twin
			}
		}
	}
	return nil
}

// place decides what becomes of b, which belongs in s. It gives the block of
// the draft that b repeats or answers, if any, and whether b goes in as well.
func (w *weaver) place(s *section, b *block) (held *block, keep bool) {
	if same := w.byKey[b.key]; w.spend(len(same)) {
		at := slices.IndexFunc(same, func(h *block) bool { return h.home == s && h.seenBy != w.version })
		if at < 0 && len(b.words()) >= distinctive && w.incoming[b.key] <= len(same) {
			at = 0
		}
		if at >= 0 {
			w.repeat(same[at], b, s.name, "the draft says the same, laid out another way")
			return same[at], false
		}
	}
	if held = w.likest(s.blocks[1:], b, alikeHere); held == nil && len(b.words()) > 1 {
		held = w.likest(w.all, b, alikeElsewhere)
	}
	if held == nil {
		return nil, true
	}
	held.seenBy = w.version
	r, why, slight := relate(held, b)
	// Under another heading a block may speak of another case, so both stay.
	here := held.home == s
	switch {
	case r == covered && here:
		w.drop(b, s.name, "the draft says this and more")
		return held, false
	case r == covers && here && held.kind == b.kind:
		w.drop(held, s.name, "the draft says this and more")
		held.text, held.key, held.wordSet, held.from, held.shared = b.text, b.key, b.wordSet, b.from, false
		return held, false
	case r == disputes:
		both := !slight || !here
		w.draft.Conflicts = append(w.draft.Conflicts, Conflict{Why: why, BothKept: both,
			First: Clause{Folder: held.from, Where: held.home.name, Text: held.text}, Second: Clause{Folder: b.from, Where: s.name, Text: b.text}})
		if !both {
			w.drop(b, s.name, "it conflicts with a clause that is kept")
		}
		return held, both
	}
	return held, true
}

// likest is the block most like b among those that b's own version lacks.
func (w *weaver) likest(blocks []*block, b *block, least float64) (best *block) {
	for _, held := range blocks {
		if !w.spend(1) {
			break
		}
		if held.seenBy == w.version || held.echoedBy == w.version || (held.kind == code) != (b.kind == code) {
			continue
		}
		total := float64(len(held.words()) + len(b.words()))
		if total == 0 || 2*float64(min(len(held.words()), len(b.words())))/total < least || !w.spend(int(total)) {
			continue
		}
		if score := 2 * float64(shared(held.words(), b.words())) / total; score >= least {
			best, least = held, score+1e-9
		}
	}
	return best
}

// repeat notes that b is in the draft as held. Unless they read alike, b's own
// text is listed as dropped.
func (w *weaver) repeat(held, b *block, where, why string) {
	held.seenBy, held.shared = w.version, true
	if !skillmd.SameText(held.text, b.text) {
		w.drop(b, where, why)
	} else {
		w.draft.Repeated++
	}
}

func (w *weaver) drop(b *block, where, why string) { w.draft.drop(b.from, where, b.text, why) }

// render writes the draft, and lists as kept each block that one version alone has.
func (w *weaver) render() string {
	size, own := 0, 0
	w.each(func(b *block, _ *section) { size, own = size+len(b.text)+len("\n\n"), own+oneIf(!b.shared) })
	w.draft.Kept = slices.Grow(w.draft.Kept, own)
	var out strings.Builder
	out.Grow(size)
	var last *block
	w.each(func(b *block, s *section) {
		// Blocks stay as close as they were written, but only items of a list
		// can touch without one running into the other.
		if last == nil || !b.tight || b.kind != listItem || last.kind != listItem {
			out.WriteString("\n")
		}
		out.WriteString(b.text)
		out.WriteString("\n")
		if last = b; !b.shared {
			w.draft.keep(b.from, s.name, b.text)
		}
	})
	return out.String()
}

// each visits the blocks of the draft in reading order.
func (w *weaver) each(visit func(*block, *section)) {
	if w.title != nil {
		visit(w.title, w.root)
	}
	w.root.walk(func(s *section) {
		if s.head != nil {
			visit(s.head, s)
		}
		for _, b := range s.blocks[1:] {
			visit(b, s)
		}
	})
}
