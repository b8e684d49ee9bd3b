package skilleval

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	resamples = 10_000
	// maxDraw bounds the tasks in one resample. Past it, the spread of the
	// smaller resample is scaled to the full number of tasks.
	maxDraw = 2_000
)

// interval is the 95% percentile bootstrap of lift over whole tasks. One task
// says nothing of the next, so it gives the widest interval there is.
func interval(clusters []cluster, lift float64, seed uint64) (low, high float64) {
	n := len(clusters)
	if n < 2 {
		return -1, 1
	}
	source := rand.NewPCG(seed, 0x6c696674)
	draw := min(n, maxDraw)
	lifts := make([]float64, resamples)
	for i := range lifts {
		var difference float64
		var pairs int64
		var random uint64
		for j := range draw {
			if random >>= 32; j%2 == 0 { // each number picks two tasks
				random = source.Uint64()
			}
			c := &clusters[uint64(uint32(random))*uint64(n)>>32]
			difference += c.difference
			pairs += int64(c.pairs)
		}
		lifts[i] = difference / float64(pairs)
	}
	slices.Sort(lifts)
	bound := func(p float64) float64 {
		q := lifts[int(math.Round(p*(resamples-1)))]
		if draw < n {
			return lift + (q-lift)*math.Sqrt(float64(draw)/float64(n))
		}
		return q
	}
	margin := unseen(clusters)
	return max(min(bound(0.025), lift-margin), -1), min(max(bound(0.975), lift+margin), 1)
}

// unseen is the least half-width of an interval. Resampling cannot draw what
// the sample lacks, so when hardly any task differs it would claim to know that
// none could. The margin is then about the share of tasks that a sample of this size
// misses one time in forty.
func unseen(clusters []cluster) float64 {
	const enough = 5
	differing := 0
	for _, c := range clusters {
		if math.Abs(c.difference) > tie {
			differing++
		}
	}
	if len(clusters) < MinTasks || differing >= enough {
		return 0
	}
	return math.Log(40) / float64(len(clusters))
}

const (
	maxExact = 200 // tasks that differ; past it the normal curve is close enough
	levels   = 60  // sizes of difference; halves to sixths come out whole
)

// signFlip gives the chances of a total as high, and as low, as the one seen,
// if each task's difference were as likely to have had the other sign.
//
// It is computed rather than sampled, because judging many candidates needs
// tails far smaller than a sample resolves. Rounding the sizes keeps the test
// exact, since it does not look at the signs.
func signFlip(clusters []cluster) (pBetter, pWorse float64) {
	var largest, sum, squares float64
	differing := 0
	for _, c := range clusters {
		if size := math.Abs(c.balanced); size > tie {
			largest, sum, squares = max(largest, size), sum+c.balanced, squares+size*size
			differing++
		}
	}
	if differing > maxExact {
		z := sum / math.Sqrt(2*squares)
		return math.Erfc(z) / 2, math.Erfc(-z) / 2
	}
	chance, seen := []float64{1}, 0 // chance[k]: the positive sizes add up to k
	for _, c := range clusters {
		if math.Abs(c.balanced) <= tie {
			continue
		}
		size := max(1, int(math.Round(levels*math.Abs(c.balanced)/largest)))
		if c.balanced > 0 {
			seen += size
		}
		chance = append(chance, make([]float64, size)...)
		for k := len(chance) - 1; k >= 0; k-- {
			if k >= size {
				chance[k] += chance[k-size]
			}
			chance[k] /= 2
		}
	}
	for k, p := range chance {
		if k >= seen {
			pBetter += p
		}
		if k <= seen {
			pWorse += p
		}
	}
	return min(pBetter, 1), min(pWorse, 1)
}

// holm raises each p for the number of them, so that the chance that any false
// one is under a level stays under that level, however they depend on each other.
func holm(ps []*float64) {
	slices.SortStableFunc(ps, func(a, b *float64) int { return cmp.Compare(*a, *b) })
	floor := 0.0
	for i, p := range ps {
		floor = min(1, max(floor, *p*float64(len(ps)-i)))
		*p = floor
	}
}
