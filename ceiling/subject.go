package ceiling

import "slices"

// Shared text does not make two skills one: a hundred vendors can sit on one
// template. This file asks whether two skills are about different things.

// contrast looks at skill a for signs of a subject that b does not have.
type contrast struct {
	a, b *profile
	// own are the words of a's name and title that b's lack.
	own []word
	// echoes are where a merely spells out its whole name, if that is excused.
	echoes []int
}

// wordsPerEcho is how much shared text excuses one mention of a skill's own name.
const wordsPerEcho = 50

// newContrast sets a against b, with which it shares that many phrases.
func newContrast(a, b *profile, sharedPhrases int) contrast {
	c := contrast{a: a, b: b}
	for i, w := range a.labels {
		respelt := slices.Contains(b.joined, w) || slices.Contains(b.labels, a.joined[i]) ||
			i > 0 && slices.Contains(b.labels, a.joined[i-1])
		if !respelt && !slices.Contains(b.labels, w) && !slices.Contains(c.own, w) {
			c.own = append(c.own, w)
		}
	}
	// A copy that is refiled as "toolkit-smart-debug" has that name filled into
	// a few lines. That is no new subject, so long as the names are kin, the
	// title stays and the lines are a small part of what the two share.
	kin := slices.ContainsFunc(a.name, func(w word) bool { return slices.Contains(b.name, w) })
	if kin && len(a.name) > 1 && slices.Equal(a.title, b.title) {
		for i := 0; i+len(a.name) <= len(a.text); i++ {
			if a.text[i] == a.name[0] && slices.Equal(a.text[i:i+len(a.name)], a.name) {
				c.echoes = append(c.echoes, i)
			}
		}
		if len(c.echoes)*wordsPerEcho > sharedPhrases {
			c.echoes = nil
		}
	}
	return c
}

// uses lists where a uses w, echoes aside.
func (c contrast) uses(w word) (at []int) {
	for i, x := range c.a.text {
		if x != w {
			continue
		}
		if next, _ := slices.BinarySearch(c.echoes, i+1); next == 0 || i >= c.echoes[next-1]+len(c.a.name) {
			at = append(at, i)
		}
	}
	return at
}

func count(text []word, w word) (n int) {
	for _, x := range text {
		if x == w {
			n++
		}
	}
	return n
}

// dwells reports whether a keeps returning to a word of its name that b hardly
// uses. With inProse, the title and description alone are not enough.
func (c contrast) dwells(inProse bool) bool {
	nameIsUsed := false
	for _, w := range c.own { // the name's words come first
		inName := slices.Contains(c.a.name, w)
		if !inName && nameIsUsed {
			break // the title speaks only for a name that the text spells another way
		}
		at, theirs := c.uses(w), count(c.b.text, w)
		nameIsUsed = nameIsUsed || inName && len(at) > 0
		if len(at) < 2 || !inName && len(at) < 3 || inProse && at[len(at)-1] < c.a.proseAt {
			continue
		}
		if len(at) >= 3*theirs && len(at)*len(c.b.text) >= 2*theirs*len(c.a.text) {
			return true
		}
	}
	return false
}

// namesAnother reports whether a's name is b's with one word exchanged, as in
// "java-logging" and "kotlin-logging". If b dwells on its word in prose, a is for
// another subject and not a broader version, even if it takes its subject for granted.
func (c contrast) namesAnother() bool {
	if len(c.a.name) < 2 || len(c.a.name) != len(c.b.name) {
		return false
	}
	exchanged := slices.DeleteFunc(slices.Clone(c.a.name), func(w word) bool { return slices.Contains(c.b.name, w) })
	return len(exchanged) == 1 && slices.Contains(c.own, exchanged[0])
}

// maxFiller is the most words that a template's blank is taken to hold, and
// maxProbes the most uses of one word that are looked up.
const (
	maxFiller = 5
	maxProbes = 32
)

// blank reports whether a's word at i fills a blank: b has the two words
// before it and the two after it, with something else between. The blank may
// take in neighbours from terms, or from a's name and title.
func (c contrast) blank(i int, terms []word) bool {
	a, b := c.a.text, c.b.text
	if i < 2 || i+2 >= len(a) {
		return false
	}
	inBlank := func(w word) bool { return slices.Contains(terms, w) || slices.Contains(c.a.labels, w) }
	start, end := i, i+1
	for i-start < maxFiller && start > 2 && inBlank(a[start-1]) {
		start--
	}
	for end-i < maxFiller && end < len(a)-2 && inBlank(a[end]) {
		end++
	}
	// The tightest fit decides.
	for from := i; from >= start; from-- {
		found := false
		for j := 2; j < len(b); j++ {
			if b[j-1] != a[from-1] || b[j-2] != a[from-2] {
				continue
			}
			for k := j; k <= j+maxFiller && k+1 < len(b); k++ {
				for to := i + 1; to <= end; to++ {
					if b[k] != a[to] || b[k+1] != a[to+1] {
						continue
					}
					if slices.Contains(b[j:k], a[i]) {
						return false
					}
					found = true
				}
			}
		}
		if found {
			return true
		}
	}
	return false
}

// fills reports whether one of terms fills at least least blanks of text that
// the two share, one of them past the title, and does so in a fair share of its
// uses. That is the mark of a template, even where the word is a common one.
func (c contrast) fills(terms []word, least int) bool {
	for _, w := range terms {
		at := c.uses(w)
		at = at[:min(len(at), maxProbes)]
		need, blanks := max(least, (len(at)+3)/4), 0
		for n, i := range at {
			if blanks+len(at)-n < need {
				break
			}
			if c.blank(i, terms) {
				if blanks++; blanks >= need && i >= c.a.proseAt {
					return true
				}
			}
		}
	}
	return false
}

// announces reports whether a's description has a blank filled by a word of its
// name or title that b never uses.
func (c contrast) announces() bool {
	return slices.ContainsFunc(c.own, func(w word) bool {
		return !slices.Contains(c.b.text, w) &&
			slices.ContainsFunc(c.uses(w), func(i int) bool { return i < c.a.bodyAt && c.blank(i, c.own) })
	})
}

// foreign is the words of list that b never uses.
func (c contrast) foreign(list []word) []word {
	return slices.DeleteFunc(set(slices.Clone(list)), func(w word) bool { return slices.Contains(c.b.text, w) })
}

// subjects says how far apart the subjects of two skills are.
type subjects int

const (
	sameSubject      subjects = iota
	oneIsNarrower             // one dwells on something that the other does not
	differentSubject          // never to be merged, even by way of a third skill
)

// compareSubjects is told how many phrases a and b share, and whether their
// bodies are all but equal.
func compareSubjects(a, b *profile, sharedPhrases int, twins bool) subjects {
	ab, ba := newContrast(a, b, sharedPhrases), newContrast(b, a, sharedPhrases)
	if a.key != "" && a.key == b.key {
		// One name is one subject, unless it was left in a filled-in template.
		if ab.fills(ab.foreign(a.title), 3) && ba.fills(ba.foreign(b.title), 3) {
			return differentSubject
		}
		return sameSubject
	}
	if ab.fills(ab.own, 2) || ba.fills(ba.own, 2) || ab.announces() && ba.announces() {
		return differentSubject
	}
	// Names and titles may say nothing, and then the descriptions have to.
	aDwells, bDwells := ab.dwells(twins), ba.dwells(twins)
	switch {
	case aDwells && bDwells, ab.fills(ab.foreign(a.description()), 3) && ba.fills(ba.foreign(b.description()), 3):
		return differentSubject
	case ba.namesAnother() && ab.dwells(true), ab.namesAnother() && ba.dwells(true):
		return differentSubject
	case aDwells || bDwells:
		return oneIsNarrower
	}
	return sameSubject
}
