package samejob

import (
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/language"
)

const (
	evidenceWords = 3    // how many the evidence quotes
	evidenceProse = 1500 // the bytes of a body that are searched for their spelling
)

// evidence names the words that add most to the likeness of a and b.
func evidence(a, b *profile, v *vocabulary) string {
	const spare = 5 // for terms that turn out to have no word of their own
	theirs := weightsByTerm(b.terms)
	common := make([]weighted, 0, evidenceWords+spare)
	for _, w := range a.terms {
		if theirs[w.term] > 0 {
			common = keepHeaviest(common, weighted{w.term, w.weight * theirs[w.term]})
		}
	}
	var quoted []string
	for _, word := range asWritten(common, a, v) {
		if word != "" && len(quoted) < evidenceWords {
			quoted = append(quoted, `"`+word+`"`)
		}
	}
	switch last := len(quoted) - 1; {
	case last < 0:
		return "both use much the same words"
	case last == 0:
		return "both are about " + quoted[0]
	default:
		return "both are about " + strings.Join(quoted[:last], ", ") + " and " + quoted[last]
	}
}

// asWritten gives for each of terms the word that p uses most for it, or "" if
// the opening of p has none.
func asWritten(terms []weighted, p *profile, v *vocabulary) []string {
	best, uses := make([]string, len(terms)), map[string]int{}
	note := func(t term, word string) {
		at := slices.IndexFunc(terms, func(w weighted) bool { return w.term == t })
		if at < 0 || word == "" {
			return
		}
		uses[word]++
		if uses[word] > uses[best[at]] {
			best[at] = word
		}
	}
	v.read(p.doc.Description, note)
	read := 0
	for line := range language.Prose(p.doc.Body) {
		v.read(line, note)
		read += len(line)
		if read > evidenceProse {
			break
		}
	}
	v.read(p.doc.Name, note)
	for i, word := range best {
		// A capital that only opens a heading or a sentence is no part of the word.
		lower := strings.ToLower(word)
		if uses[lower] > 0 && lower[1:] == word[1:] {
			best[i] = lower
		}
	}
	return best
}
