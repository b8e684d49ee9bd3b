package ceiling

import (
	"cmp"
	"slices"
	"strings"
)

// How much of the smaller body's phrases the other body must hold. Unrelated
// skills share a few percent. The less two skills say that they are one, in
// name, title and description, the more their text has to.
const (
	needWithOneName = 0.10
	needWithSupport = 0.25
	needAlone       = 0.60
	// minPhrases is the least shared text that counts without a shared name.
	minPhrases = 8
)

// likeness is the verdict on one pair. It depends on those two skills alone, so
// a library of two gives the same verdict as one of ten thousand.
type likeness struct {
	near  bool
	score float64 // orders the joins
}

func compare(a, b *profile) likeness {
	common := shared(a.phrases(), b.phrases())
	small, large := min(len(a.phrases()), len(b.phrases())), max(len(a.phrases()), len(b.phrases()))
	if small == 0 {
		return likeness{}
	}
	contained, mutual := float64(common)/float64(small), float64(common)/float64(large)
	oneName := a.key != "" && a.key == b.key
	if !oneName && contained < needWithSupport {
		return likeness{}
	}
	described, _ := overlap(set(runs(nil, a.description(), 2)), set(runs(nil, b.description(), 2)))
	oneDescription := described >= 0.6
	if !oneName && common < minPhrases && !oneDescription {
		return likeness{}
	}
	subject := compareSubjects(a, b, common, mutual >= 0.8)
	l := likeness{score: contained + mutual}
	switch {
	case subject == differentSubject:
	case oneName:
		l.score += 2
		l.near = contained >= needWithOneName || oneDescription && sharesVocabulary(a, b)
	case oneDescription || len(a.title) > 0 && slices.Equal(a.title, b.title):
		l.near = subject == sameSubject || oneDescription || contained >= needAlone
	case !sharesTopic(a, b):
		l.near = mutual >= needAlone // anything less may be a collection's boilerplate
	case subject == sameSubject:
		l.near = contained >= needAlone || mutual >= needWithSupport
	default:
		l.near = contained >= needAlone && mutual >= needWithSupport
	}
	l.near = l.near && !translated(a, b)
	return l
}

// sharesTopic reports whether two skills present themselves in like words.
func sharesTopic(a, b *profile) bool {
	ofSmaller, _ := overlap(set(slices.Concat(a.labels, a.description())), set(slices.Concat(b.labels, b.description())))
	return ofSmaller >= 0.4
}

// sharesVocabulary tells a rewrite from a stranger under a placeholder name.
func sharesVocabulary(a, b *profile) bool {
	ofSmaller, _ := overlap(set(slices.Clone(a.body())), set(slices.Clone(b.body())))
	return ofSmaller >= 0.4
}

// clash reports whether a and b must stay apart, even if a third skill is near both.
func clash(a, b *profile) bool {
	if translated(a, b) {
		return true
	}
	_, mutual := overlap(a.phrases(), b.phrases())
	return compareSubjects(a, b, shared(a.phrases(), b.phrases()), mutual >= 0.8) == differentSubject
}

// Bounds that keep the work linear in the size of the library.
const (
	sampleEvery   = 4  // one phrase in this many is indexed, chosen by its hash
	shortBody     = 64 // words; all of a body this short is indexed
	window        = 8  // a phrase links each holder to this many next in name order
	maxCandidates = 16
	maxVersions   = 12 // in one proposal
)

// sample is the phrases of body that are indexed.
func sample(body []word) []word {
	if len(body)-2 <= shortBody {
		return runs(nil, body, 3)
	}
	list := make([]word, 0, len(body)/sampleEvery+shortBody/2)
	for i := range len(body) - 2 {
		if w := run(body[i : i+3]); w%sampleEvery == 0 {
			list = append(list, w)
		}
	}
	return list
}

// candidates calls visit once for each pair worth comparing: those that share
// a name, and those that share the most phrases, rare ones counting for more.
// profiles are in name order.
func candidates(profiles []*profile, visit func(i, j int)) {
	total := 0
	for _, p := range profiles {
		total += len(p.sample)
	}
	index := make([]uint64, 0, total) // phrase in the high half, holder in the low
	sampled := make([]int, len(profiles))
	for i, p := range profiles {
		for _, w := range p.sample {
			index = append(index, uint64(w)<<32|uint64(i))
		}
	}
	slices.Sort(index)
	index = slices.Compact(index)
	for _, entry := range index {
		sampled[uint32(entry)]++
	}

	// A span is the later holders of one phrase.
	type span struct {
		from, to int32
		weight   float32
	}
	spans, room := make([][]span, len(profiles)), make([]int, len(profiles))
	for at := 1; at < len(index); at++ {
		room[uint32(index[at-1])] += oneIf(index[at]>>32 == index[at-1]>>32)
	}
	for i, n := range room {
		spans[i] = make([]span, 0, n)
	}
	for from, to := 0, 0; from < len(index); from = to {
		for to < len(index) && index[to]>>32 == index[from]>>32 {
			to++
		}
		for at := from; at < to-1; at++ {
			holder := uint32(index[at])
			spans[holder] = append(spans[holder], span{int32(at + 1), int32(min(to, at+1+window)), 1 / float32(to-from)})
		}
	}

	hits, weight := make([]int, len(profiles)), make([]float32, len(profiles))
	var touched, best []int
	for i, p := range profiles {
		for _, s := range spans[i] {
			for _, entry := range index[s.from:s.to] {
				j := int(uint32(entry))
				if hits[j]++; hits[j] == 1 {
					touched = append(touched, j)
				}
				weight[j] += s.weight
			}
		}
		for _, j := range touched {
			if hits[j]*12 >= min(sampled[i], sampled[j]) { // a third of needWithSupport, as a sample is noisy
				best = append(best, j)
			}
		}
		slices.SortFunc(best, func(x, y int) int { return cmp.Or(cmp.Compare(weight[y], weight[x]), x-y) })
		best = best[:min(len(best), maxCandidates)]
		for j := i + 1; j < min(len(profiles), i+maxVersions) && p.key != "" && profiles[j].key == p.key; j++ {
			if !slices.Contains(best, j) {
				best = append(best, j)
			}
		}
		for _, j := range best {
			visit(i, j)
		}
		for _, j := range touched {
			hits[j], weight[j] = 0, 0
		}
		touched, best = touched[:0], best[:0]
	}
}

// nearSets joins versions of one skill. Each of groups holds exact copies, and
// stands as one skill. The likest pairs join first, and two sets stay apart if
// any two of their members have different subjects or languages.
func nearSets(groups []copies) [][]copies {
	type entry struct {
		copies  copies
		profile *profile
	}
	entries := make([]entry, len(groups))
	inParallel(len(groups), func(i int) { entries[i] = entry{groups[i], newProfile(groups[i][0])} })
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(strings.Compare(a.profile.key, b.profile.key), slices.Compare(a.profile.text, b.profile.text),
			strings.Compare(a.copies[0].sum, b.copies[0].sum))
	})
	profiles := make([]*profile, len(entries))
	setOf, members := make([]int, len(entries)), make([][]int, len(entries))
	for i, e := range entries {
		profiles[i], setOf[i], members[i] = e.profile, i, []int{i}
	}

	type pair struct {
		i, j int
		likeness
	}
	var pairs []pair
	// While one processor finds the pairs, the others get namesakes ready, as
	// those are sure to be compared.
	inParallel(len(profiles), func(at int) {
		if at == 0 {
			candidates(profiles, func(i, j int) { pairs = append(pairs, pair{i: i, j: j}) })
		} else if a, b := profiles[at-1], profiles[at]; a.key != "" && a.key == b.key {
			a.phrases()
			b.phrases()
		}
	})
	inParallel(len(pairs), func(at int) { pairs[at].likeness = compare(profiles[pairs[at].i], profiles[pairs[at].j]) })
	pairs = slices.DeleteFunc(pairs, func(p pair) bool { return !p.near })
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.score, a.score) })
	for _, p := range pairs {
		x, y := setOf[p.i], setOf[p.j]
		if x == y || len(members[x])+len(members[y]) > maxVersions || slices.ContainsFunc(members[x], func(i int) bool {
			return slices.ContainsFunc(members[y], func(j int) bool { return (i != p.i || j != p.j) && clash(profiles[i], profiles[j]) })
		}) {
			continue
		}
		for _, j := range members[y] {
			setOf[j] = x
		}
		members[x], members[y] = append(members[x], members[y]...), nil
	}

	var sets [][]copies
	for _, m := range members {
		if len(m) > 1 {
			var versions []copies
			for _, i := range m {
				versions = append(versions, entries[i].copies)
			}
			sets = append(sets, versions)
		}
	}
	return sets
}
