package samejob

import (
	"cmp"
	"slices"

	"github.com/wakepurse/wakepurse/internal/language"
)

// Bounds that keep the work linear in the size of the library.
const (
	maxKeyTerms   = 16 // by which a skill is indexed
	maxHolders    = 24 // of one term in the index: those that give it most weight
	maxNeighbours = 8  // that are compared in full with one skill
)

// minLikeness is what unrelated skills can reach by chance.
const minLikeness = 0.2

// holder is a skill, by its place among the profiles, with a weight.
type holder struct {
	skill  int32
	weight float32
}

func (h holder) heaviness() float32   { return h.weight }
func (w weighted) heaviness() float32 { return w.weight }

// link joins two skills whose words are alike.
type link struct {
	a, b     int     // places among the profiles; a < b
	likeness float32 // the cosine of their weights
}

// links finds each skill's nearest neighbours, and gives each pair once.
func links(profiles []profile, terms int) []link {
	index := newIndex(profiles, terms)
	weights := make([]float32, terms) // of the skill in hand, by term
	var found []link
	for i := range profiles {
		p := &profiles[i]
		for _, w := range p.terms {
			weights[w.term] = w.weight
		}
		for _, neighbour := range index.neighbours(i) {
			j := int(neighbour.skill)
			var likeness float32
			for _, w := range profiles[j].terms {
				likeness += w.weight * weights[w.term]
			}
			if likeness >= minLikeness && !isTranslation(p, &profiles[j]) {
				found = append(found, link{min(i, j), max(i, j), likeness})
			}
		}
		for _, w := range p.terms {
			weights[w.term] = 0
		}
	}
	slices.SortStableFunc(found, func(x, y link) int { return cmp.Or(x.a-y.a, x.b-y.b) })
	return slices.CompactFunc(found, func(x, y link) bool { return x.a == y.a && x.b == y.b })
}

// isTranslation goes by the name first, which is quicker and which translators keep.
// A translation must not count as a skill's nearest neighbour.
func isTranslation(a, b *profile) bool {
	return a.doc.Name == b.doc.Name && language.Differ(a.language(), b.language())
}

// index finds skills by their heaviest terms.
type index struct {
	keyTerms [][]weighted // by skill
	holders  [][]holder   // by term
	sums     []float32    // by skill; all zero between calls
}

func newIndex(profiles []profile, terms int) index {
	x := index{make([][]weighted, len(profiles)), make([][]holder, terms), make([]float32, len(profiles))}
	for i, p := range profiles {
		keys := make([]weighted, 0, maxKeyTerms)
		for _, w := range p.terms {
			keys = keepHeaviest(keys, w)
		}
		x.keyTerms[i] = keys
		for _, w := range keys {
			if x.holders[w.term] == nil {
				x.holders[w.term] = make([]holder, 0, maxHolders)
			}
			x.holders[w.term] = keepHeaviest(x.holders[w.term], holder{int32(i), w.weight})
		}
	}
	return x
}

// neighbours are the skills that are likest to skill, going by key terms alone.
func (x index) neighbours(skill int) []holder {
	for _, key := range x.keyTerms[skill] {
		for _, h := range x.holders[key.term] {
			x.sums[h.skill] += key.weight * h.weight
		}
	}
	x.sums[skill] = 0
	best := make([]holder, 0, maxNeighbours)
	for _, key := range x.keyTerms[skill] {
		for _, h := range x.holders[key.term] {
			if x.sums[h.skill] > 0 {
				best = keepHeaviest(best, holder{h.skill, x.sums[h.skill]})
				x.sums[h.skill] = 0
			}
		}
	}
	return best
}

// keepHeaviest adds next to best, which it keeps heaviest first and no longer
// than its capacity. Of equals, the earlier stays ahead.
func keepHeaviest[T interface{ heaviness() float32 }](best []T, next T) []T {
	at := len(best)
	for at > 0 && best[at-1].heaviness() < next.heaviness() {
		at--
	}
	if at == cap(best) {
		return best
	}
	return slices.Insert(best[:min(len(best), cap(best)-1)], at, next)
}
