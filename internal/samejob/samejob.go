package samejob

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// Pair is two skills of which a user would want only one.
type Pair struct {
	A, B  int     // places in the list given to Find; A < B
	Score float64 // from 0 to 1; the higher, the surer
	// Evidence is one short sentence for the owner, on what the two have in common.
	Evidence string
}

// maxPairs is the most pairs that one skill is in.
const maxPairs = 8

// Find gives the pairs, the surest first. The order of docs makes no difference.
// Pass one doc for each group of copies or near duplicates, and give each a name.
func Find(docs []skillmd.Doc) []Pair {
	places, sorted := inNameOrder(docs)
	profiles, vocabulary := newProfiles(sorted)
	found := sameJobs(profiles, links(profiles, vocabulary.size()))
	slices.SortStableFunc(found, func(x, y rated) int { return cmp.Compare(y.score, x.score) })

	var pairs []Pair
	listed := make([]int, len(docs))
	for _, r := range found {
		if listed[r.a] == maxPairs || listed[r.b] == maxPairs {
			continue
		}
		listed[r.a]++
		listed[r.b]++
		a, b := places[r.a], places[r.b]
		pairs = append(pairs, Pair{
			A: min(a, b), B: max(a, b), Score: r.score,
			Evidence: evidence(&profiles[r.a], &profiles[r.b], vocabulary),
		})
	}
	return pairs
}

// inNameOrder sorts a copy of docs, so that ties fall the same way whatever order
// they came in. sorted[i] is docs[places[i]].
func inNameOrder(docs []skillmd.Doc) (places []int, sorted []skillmd.Doc) {
	places = make([]int, len(docs))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(i, j int) int {
		a, b := &docs[i], &docs[j]
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Description, b.Description), strings.Compare(a.Body, b.Body))
	})
	sorted = make([]skillmd.Doc, len(docs))
	for i, place := range places {
		sorted[i] = docs[place]
	}
	return places, sorted
}
