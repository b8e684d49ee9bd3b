package samejob

import (
	"math"
	"slices"
)

const (
	// amplyAlike is the likeness from which a nearer neighbour no longer counts against a pair.
	amplyAlike = 0.6
	// unseenRival is the likeness of the neighbour that a skill in a tiny library
	// would be likely to have in a usual one.
	unseenRival = 0.45
)

// nearestLikeness gives for each skill the likeness that its pairs are measured
// against: that of its nearest neighbour. Being nearest says little among a few
// skills, so the smaller the library, the higher the least value.
func nearestLikeness(skills int, links []link) []float64 {
	least := unseenRival * (1 - float64(skills)/usualLibrary)
	nearest := slices.Repeat([]float64{least}, skills)
	for _, l := range links {
		likeness := min(float64(l.likeness), amplyAlike)
		nearest[l.a], nearest[l.b] = max(nearest[l.a], likeness), max(nearest[l.b], likeness)
	}
	return nearest
}

// score is from 0 to 1. The bare likeness counts least, as it depends much on the
// authors' style. It counts more that neither skill has a nearer neighbour, and
// that each speaks of what the other is named for.
func score(a, b *profile, likeness, nearest float64) float64 {
	standing := min(1, likeness/nearest)
	if namedAlike(a, b) {
		standing = 1
	}
	return math.Pow(min(1, likeness), 0.25) * math.Pow(standing, 2.5) * math.Exp(-2*(neglect(a, b)+neglect(b, a)))
}

// namedAlike reports whether two names are equal but for generic words.
func namedAlike(a, b *profile) bool {
	return len(a.subject) > 0 && len(a.subject) == len(b.subject) &&
		!slices.ContainsFunc(a.subject, func(w weighted) bool { return !b.names(w.term) })
}

// fullUse is the part of a term's weight in one skill that is as good as all of it in another.
const fullUse = 0.6

// neglect is from 0 to 1: the weight of a's subject that b does not match.
func neglect(a, b *profile) float64 {
	var squares float32
	for _, own := range a.subject {
		theirs, _ := b.use(own.term)
		lacking := max(0, own.weight-theirs/fullUse)
		squares += lacking * lacking
	}
	return float64(root(squares))
}
