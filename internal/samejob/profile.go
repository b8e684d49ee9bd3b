package samejob

import (
	"math"
	"slices"
	"sync"

	"github.com/wakepurse/wakepurse/internal/language"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// What one use of a word counts for, by where it stands. Code counts for nothing.
const (
	inName        = 2
	inDescription = 3
	inHeading     = 1
	inProse       = 0.3
	// ifGeneric scales the count of a generic word.
	ifGeneric = 0.1
)

// The most bytes that are read of a name and of a description.
const (
	maxName        = 128
	maxDescription = 2048
)

type weighted struct {
	term   term
	weight float32
}

// profile is what a skill is about.
type profile struct {
	doc skillmd.Doc // with its name and description cut to length
	// terms has each term once. The squares of the weights add up to 1.
	terms []weighted
	// The first named of terms are from the name, and the first announced are
	// from the name or the description.
	named, announced int
	// subject is the terms of the name that are not generic, or all if all are.
	subject  []weighted
	language func() language.Language
	style    func() style
}

// newProfiles reads a library. The profiles are in the order of docs.
func newProfiles(docs []skillmd.Doc) ([]profile, *vocabulary) {
	profiles, names := make([]profile, len(docs)), make([]string, len(docs))
	for i, doc := range docs {
		doc.Name = doc.Name[:min(len(doc.Name), maxName)]
		doc.Description = doc.Description[:min(len(doc.Description), maxDescription)]
		names[i], profiles[i].doc = doc.Name, doc
		profiles[i].language = sync.OnceValue(func() language.Language { return language.Of(doc.Description, doc.Body) })
		profiles[i].style = sync.OnceValue(func() style { return styleOf(doc) })
	}
	c := counter{vocabulary: newVocabulary(names)}
	for i := range profiles {
		c.count(&profiles[i])
	}
	rarity := rarities(profiles, c.vocabulary.size())
	for i := range profiles {
		profiles[i].weigh(rarity, c.vocabulary.generic)
	}
	return profiles, c.vocabulary
}

// counter adds up the uses of each term, in one skill after another.
type counter struct {
	vocabulary *vocabulary
	counts     []float32 // by term
	seen       []term    // in order of first use
}

// count gives p its terms, with their counts for weights.
func (c *counter) count(p *profile) {
	c.add(p.doc.Name, inName)
	p.named = len(c.seen)
	c.add(p.doc.Description, inDescription)
	p.announced = len(c.seen)
	for line := range language.Prose(p.doc.Body) {
		if line[0] == '#' {
			c.add(line, inHeading)
		} else {
			c.add(line, inProse)
		}
	}
	p.terms = make([]weighted, len(c.seen))
	for i, t := range c.seen {
		p.terms[i] = weighted{t, c.counts[t]}
		c.counts[t] = 0
	}
	c.seen = c.seen[:0]
}

func (c *counter) add(text string, worth float32) {
	c.vocabulary.read(text, func(t term, _ string) {
		for int(t) >= len(c.counts) {
			c.counts = append(c.counts, 0)
		}
		if c.counts[t] == 0 {
			c.seen = append(c.seen, t)
		}
		c.counts[t] += worth
	})
}

// usualLibrary is the size that a smaller library is taken to have. Between two
// skills alone, every shared word would otherwise seem to be everywhere.
const usualLibrary = 100

// rarities gives each term the root of its inverse document frequency. The root
// keeps a subject that many skills share from counting for too little.
func rarities(profiles []profile, terms int) []float32 {
	rarity := make([]float32, terms)
	for _, p := range profiles {
		for _, w := range p.terms {
			rarity[w.term]++
		}
	}
	library := max(float64(len(profiles)), usualLibrary) + 1
	for t, holders := range rarity {
		rarity[t] = float32(math.Sqrt(math.Log(library / max(1, float64(holders)))))
	}
	return rarity
}

// weigh turns p's counts into weights.
func (p *profile) weigh(rarity []float32, generic []bool) {
	var squares float32
	for i, w := range p.terms {
		count := w.weight
		if generic[w.term] {
			count *= ifGeneric
		}
		// The power of 3/4 lets each further use add a little less.
		weight := root(count*root(count)) * rarity[w.term]
		p.terms[i].weight = weight
		squares += weight * weight
	}
	length := root(squares)
	for i := range p.terms {
		p.terms[i].weight /= length
	}
	p.subject = slices.DeleteFunc(slices.Clone(p.terms[:p.named]), func(w weighted) bool { return generic[w.term] })
	if len(p.subject) == 0 {
		p.subject = p.terms[:p.named]
	}
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// use gives the weight of t in p, and whether p's name or description has it.
func (p *profile) use(t term) (weight float32, announced bool) {
	for i, w := range p.terms {
		if w.term == t {
			return w.weight, i < p.announced
		}
	}
	return 0, false
}

// names reports whether t is from the name of p.
func (p *profile) names(t term) bool {
	return slices.ContainsFunc(p.terms[:p.named], func(w weighted) bool { return w.term == t })
}

func weightsByTerm(terms []weighted) map[term]float32 {
	weights := make(map[term]float32, len(terms))
	for _, w := range terms {
		weights[w.term] = w.weight
	}
	return weights
}
