package samejob

import (
	"math"
	"slices"

	"github.com/wakepurse/wakepurse/internal/language"
)

const (
	// minScore is what a pair needs to be listed.
	minScore = 0.38
	// minScoreInGroup is enough if a third skill speaks for the pair.
	minScoreInGroup = minScore / 2
	// minScoreOutsideEnglish is higher, as generic words there pass for a subject.
	minScoreOutsideEnglish = 0.75
	// closeLikeness is what a skill needs with both of a pair to join them.
	closeLikeness = 0.5
)

// The more skills there are, the more have a near neighbour by chance. So each doubling
// past largeLibrary adds perDoubling to the scores that are needed, up to mostAdded.
const largeLibrary, perDoubling, mostAdded = 200, 0.1, 0.3

func addedFor(skills int) float64 {
	return min(mostAdded, perDoubling*math.Log2(max(1, float64(skills)/largeLibrary)))
}

// rated is a link with its score.
type rated struct {
	link
	score float64
}

// sameJobs keeps the links between skills that do one job.
func sameJobs(profiles []profile, links []link) []rated {
	nearest := nearestLikeness(len(profiles), links)
	sure, closeTo := make(graph, len(profiles)), make(graph, len(profiles))
	added := addedFor(len(profiles))
	var plausible []rated
	for _, l := range links {
		a, b := &profiles[l.a], &profiles[l.b]
		r := rated{l, score(a, b, float64(l.likeness), max(nearest[l.a], nearest[l.b]))}
		if r.score < minScoreInGroup+added || !isPlausible(a, b, r.score) {
			continue
		}
		plausible = append(plausible, r)
		if r.score >= minScore+added {
			sure.add(l)
		}
		if r.likeness >= closeLikeness {
			closeTo.add(l)
		}
	}
	return slices.DeleteFunc(plausible, func(r rated) bool {
		sharePartner := meet(sure[r.a], sure[r.b])
		joinsPair := r.likeness >= closeLikeness && (meet(sure[r.a], closeTo[r.b]) || meet(closeTo[r.a], sure[r.b]))
		return r.score < minScore+added && !sharePartner && !joinsPair
	})
}

// isPlausible reports whether a and b may do one job, whatever other skills there are.
func isPlausible(a, b *profile, score float64) bool {
	if siblings(a, b) || language.Differ(a.language(), b.language()) || companions(a, b) {
		return false
	}
	return a.language() == language.English || score >= minScoreOutsideEnglish || namedAlike(a, b)
}

// graph holds for each skill those that it is linked with.
type graph [][]int

func (g graph) add(l link) {
	g[l.a] = append(g[l.a], l.b)
	g[l.b] = append(g[l.b], l.a)
}

// meet reports whether some skill is in both lists.
func meet(a, b []int) bool {
	return slices.ContainsFunc(a, func(skill int) bool { return slices.Contains(b, skill) })
}
