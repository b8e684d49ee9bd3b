package samejob

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/wakepurse/wakepurse/internal/language"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// Skills by one author are alike in their words, but are seldom written to do one
// job twice. This file looks for the signs that two were made to stand side by side.

const (
	phraseWords = 4
	// minPhrases is the fewest shared phrases that are no chance.
	minPhrases = 8
	// The part of the shorter skill's phrases that the other has if both have one
	// author, and if both are on one template.
	oneHand, oneForm = 0.05, 0.25
	// minHeadings shared headings are one outline, if they are headingShare of the shorter one.
	minHeadings, headingShare = 3, 0.3
	// seriesWords is how many words the names of a series have in common.
	seriesWords = 3
)

// companions reports whether a and b seem made to be used together.
func companions(a, b *profile) bool {
	if strings.EqualFold(a.doc.Name, b.doc.Name) {
		return false
	}
	if pointsTo(a, b) || pointsTo(b, a) {
		return true
	}
	x, y := a.style(), b.style()
	if shareAtLeast(x.phrases, y.phrases, minPhrases, oneForm) {
		return true
	}
	return !namedAlike(a, b) && (x.author != "" && x.author == y.author || inSeries(a, b) ||
		shareAtLeast(x.phrases, y.phrases, minPhrases, oneHand) || shareAtLeast(x.headings, y.headings, minHeadings, headingShare))
}

func nameWords(p *profile) []string { return slices.Collect(words(strings.ToLower(p.doc.Name))) }

func countIn(list, other []string) (n int) {
	for _, word := range list {
		if slices.Contains(other, word) {
			n++
		}
	}
	return n
}

// pointsTo reports whether a sends its reader to b by name. A name of one word, or
// one that is a part of a's own, would be in a's text anyway.
func pointsTo(a, b *profile) bool {
	inOwnName := !slices.ContainsFunc(nameWords(b), func(word string) bool { return !strings.Contains(strings.ToLower(a.doc.Name), word) })
	return strings.Contains(b.doc.Name, "-") && !inOwnName &&
		(strings.Contains(a.doc.Body, b.doc.Name) || strings.Contains(a.doc.Description, b.doc.Name))
}

// inSeries reports whether two long names are the same but for a part that each has
// of its own, as with "oracle-migration-test-plan" and "oracle-migration-test-review".
func inSeries(a, b *profile) bool {
	x, y := nameWords(a), nameWords(b)
	return min(countIn(x, y), countIn(y, x)) >= seriesWords && countIn(x, y) < len(x) && countIn(y, x) < len(y)
}

// style is what tells a skill's author.
type style struct {
	author            string
	phrases, headings []uint64 // sorted hashes
}

var authorKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:author|origin)"?: *"?([^",}]+)`) })

func styleOf(doc skillmd.Doc) (s style) {
	for _, f := range doc.Fields {
		if match := authorKey().FindStringSubmatch(f.Key + ": " + f.Value); match != nil && !strings.EqualFold(match[1], "community") {
			s.author = match[1]
		}
	}
	var text []uint64
	for line := range language.Prose(doc.Body) {
		line = strings.ToLower(line)
		if strings.HasPrefix(line, "##") {
			s.headings = append(s.headings, hashOf(strings.Trim(line, "# \n")))
		}
		for word := range words(line) {
			text = append(text, hashOf(word))
		}
	}
	for ; len(text) >= phraseWords; text = text[1:] {
		var phrase uint64
		for _, word := range text[:phraseWords] {
			phrase = phrase*31 + word
		}
		s.phrases = append(s.phrases, phrase)
	}
	slices.Sort(s.phrases)
	slices.Sort(s.headings)
	s.phrases, s.headings = slices.Compact(s.phrases), slices.Compact(s.headings)
	return s
}

// shareAtLeast reports whether two sorted sets have that many in common, and that part of the smaller.
func shareAtLeast(a, b []uint64, count int, part float64) bool {
	common := 0
	for _, x := range a {
		if _, found := slices.BinarySearch(b, x); found {
			common++
		}
	}
	return common >= count && float64(common) >= part*float64(min(len(a), len(b)))
}
