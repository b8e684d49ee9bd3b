package ceiling

import (
	"slices"
	"strings"
)

// relation is how a block stands to its counterpart in the draft.
type relation int

const (
	adds     relation = iota // each says something that the other does not
	covered                  // the draft's says it all
	covers                   // it says all that the draft's says, and more
	disputes                 // they cannot both hold, or may not
)

// fewWords is the most words that two blocks may swap and still be one clause
// said two ways.
const fewWords = 3

// onlyWording is the one dispute that either side settles.
const onlyWording = "the wording differs"

// relate compares two similar blocks. For a dispute it says why, and whether so
// little else differs that one of the two is enough.
func relate(held, other *block) (r relation, why string, slight bool) {
	switch {
	case extends(held.key, other.key):
		return covered, "", false
	case extends(other.key, held.key):
		return covers, "", false
	case held.kind == code:
		return disputes, "the code differs", false
	}
	a, b := words(held.key), words(other.key)
	onlyA, onlyB := unshared(a, b)
	spansA, spansB := unshared(codeSpans(held.key), codeSpans(other.key))
	slight = len(onlyA) <= fewWords && len(onlyB) <= fewWords
	switch {
	case slices.ContainsFunc(onlyA, negates) != slices.ContainsFunc(onlyB, negates):
		return disputes, "one has a negation that the other lacks", slight
	case slices.ContainsFunc(onlyA, isNumber) && slices.ContainsFunc(onlyB, isNumber):
		return disputes, "the numbers differ", slight
	case len(spansA) > 0 && len(spansB) > 0:
		return disputes, "the commands differ", slight
	case slices.ContainsFunc(onlyA, restricts) != slices.ContainsFunc(onlyB, restricts):
		return disputes, "one has a condition that the other lacks", slight
	case len(onlyB) == 0 && len(onlyA) > 0 && inOrder(b, a):
		return covered, "", false
	case len(onlyA) == 0 && len(onlyB) > 0 && inOrder(a, b):
		return covers, "", false
	case slight:
		return disputes, onlyWording, true
	}
	return adds, "", false
}

func restricts(w string) bool { return w == "only" || w == "unless" || w == "except" }

// codeSpans is what stands between backticks.
func codeSpans(text string) (spans []string) {
	for i, part := range strings.Split(text, "`") {
		if i%2 == 1 {
			spans = append(spans, part)
		}
	}
	return spans
}

// extends reports whether long is short and then further sentences.
func extends(long, short string) bool {
	rest, ok := strings.CutPrefix(long, short)
	return ok && (strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, "。"))
}

// unshared is what is left of a and of b, in no order, once equal words are paired off.
func unshared(a, b []string) (onlyA, onlyB []string) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	a, b = slices.Clone(a), slices.Clone(b)
	slices.Sort(a)
	slices.Sort(b)
	onlyA, onlyB = a[:0], b[:0]
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			onlyA, a = append(onlyA, a[0]), a[1:]
		case a[0] > b[0]:
			onlyB, b = append(onlyB, b[0]), b[1:]
		default:
			a, b = a[1:], b[1:]
		}
	}
	return append(onlyA, a...), append(onlyB, b...)
}

// inOrder reports whether long is short with words put in.
func inOrder(short, long []string) bool {
	for _, w := range long {
		if len(short) > 0 && short[0] == w {
			short = short[1:]
		}
	}
	return len(short) == 0
}
