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

// relate compares two similar blocks. For a dispute it says why, and whether so
// little else differs that one of the two is enough.
func relate(held, other *block) (r relation, why string, slight bool) {
	a, b := words(held.key), words(other.key)
	onlyA, onlyB := without(a, b), without(b, a)
	spansA, spansB := codeSpans(held.key), codeSpans(other.key)
	slight = len(onlyA) <= fewWords && len(onlyB) <= fewWords
	switch {
	case extends(held.key, other.key):
		return covered, "", false
	case extends(other.key, held.key):
		return covers, "", false
	case held.kind == code:
		return disputes, "the code differs", false
	case slices.ContainsFunc(onlyA, negates) != slices.ContainsFunc(onlyB, negates):
		return disputes, "one has a negation that the other lacks", slight
	case slices.ContainsFunc(onlyA, isNumber) && slices.ContainsFunc(onlyB, isNumber):
		return disputes, "the numbers differ", slight
	case len(without(spansA, spansB)) > 0 && len(without(spansB, spansA)) > 0:
		return disputes, "the commands differ", slight
	case slices.ContainsFunc(onlyA, restricts) != slices.ContainsFunc(onlyB, restricts):
		return disputes, "one has a condition that the other lacks", slight
	case len(onlyB) == 0 && len(onlyA) > 0 && inOrder(b, a):
		return covered, "", false
	case len(onlyA) == 0 && len(onlyB) > 0 && inOrder(a, b):
		return covers, "", false
	case slight:
		return disputes, "the wording differs", true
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

// without is a less one occurrence of each word of b.
func without(a, b []string) (rest []string) {
	left := make(map[string]int, len(b))
	for _, w := range b {
		left[w]++
	}
	for _, w := range a {
		if left[w]--; left[w] < 0 {
			rest = append(rest, w)
		}
	}
	return rest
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
