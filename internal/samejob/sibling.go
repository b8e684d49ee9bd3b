package samejob

import (
	"slices"
	"strings"
	"unicode"
)

// siblings reports whether two skills are alike only because they treat two
// subjects in one way: another language, cloud or vendor.
func siblings(a, b *profile) bool {
	if strings.EqualFold(a.doc.Name, b.doc.Name) {
		return false
	}
	return numberedAlike(a.doc.Name, b.doc.Name) || !mentions(a, b) && !mentions(b, a) ||
		hasOwnSubject(a, b) && hasOwnSubject(b, a) || oneTemplate(a, b) && (!announces(a, b) || !announces(b, a))
}

// announces reports whether a's name or description has every word of b's subject.
func announces(a, b *profile) bool {
	return !slices.ContainsFunc(b.subject, func(w weighted) bool {
		_, announced := a.use(w.term)
		return !announced
	})
}

// numberedAlike reports whether two names differ only in their numbers, as
// "react18-tests" and "react19-tests" do.
func numberedAlike(a, b string) bool {
	return strings.ContainsFunc(a, unicode.IsDigit) && strings.ContainsFunc(b, unicode.IsDigit) &&
		slices.Equal(strings.FieldsFunc(a, unicode.IsDigit), strings.FieldsFunc(b, unicode.IsDigit))
}

// mentions reports whether a uses any word of b's subject.
func mentions(a, b *profile) bool {
	return slices.ContainsFunc(b.subject, func(w weighted) bool {
		weight, _ := a.use(w.term)
		return weight > 0
	})
}

const (
	// mainWeight is the weight from which a term is a main subject of a skill.
	mainWeight = 0.3
	// inPassing is the most of that weight that a passing mention gives it.
	inPassing = 0.25
)

// hasOwnSubject reports whether a is mainly about a word of its name that b
// mentions at most in passing.
func hasOwnSubject(a, b *profile) bool {
	return slices.ContainsFunc(a.subject, func(own weighted) bool {
		theirs, announced := b.use(own.term)
		return own.weight >= mainWeight && theirs < inPassing*own.weight && !announced
	})
}

// templateLikeness is more than two texts reach that were written separately.
const templateLikeness = 0.85

// oneTemplate reports whether a and b are much the same text once the words of
// their names are taken out.
func oneTemplate(a, b *profile) bool {
	theirs := weightsByTerm(b.terms[b.named:])
	var product, ourSquares, theirSquares float32
	for _, w := range a.terms[a.named:] {
		if !b.names(w.term) {
			product += w.weight * theirs[w.term]
			ourSquares += w.weight * w.weight
		}
	}
	for _, w := range b.terms[b.named:] {
		if !a.names(w.term) {
			theirSquares += w.weight * w.weight
		}
	}
	return product >= templateLikeness*root(ourSquares*theirSquares)
}
