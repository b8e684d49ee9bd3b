package reportcmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// point is a place in a chart, from its bottom left corner.
type point struct{ X, Y percent }

// curve is points in the order of X. A single point is drawn as a dot.
type curve []point

// String is the points as SVG lists them.
func (c curve) String() string {
	var list []string
	for _, p := range c {
		list = append(list, fmt.Sprint(p.X, ",", p.Y))
	}
	if len(list) == 1 { // a line of no length, whose round ends make the dot
		list = append(list, list[0])
	}
	return strings.Join(list, " ")
}

// columns is how many strips a curve is thinned in, besides its right edge.
const columns = 250

func (p point) column() int { return int(p.X * columns / 100) }

// thin keeps at most four points of each column: the first, lowest, highest and
// last. So the page stays small however long the history, and no spike is lost.
func (c curve) thin() curve {
	byHeight := func(a, b point) int { return cmp.Compare(a.Y, b.Y) }
	var kept curve
	for len(c) > 0 {
		count := slices.IndexFunc(c, func(p point) bool { return p.column() != c[0].column() })
		if count < 0 {
			count = len(c)
		}
		strip := c[:count]
		extremes := curve{slices.MinFunc(strip, byHeight), slices.MaxFunc(strip, byHeight)}
		if extremes[0].X > extremes[1].X {
			slices.Reverse(extremes)
		}
		kept = append(kept, strip[0], extremes[0], extremes[1], strip[count-1])
		c = c[count:]
	}
	return slices.Compact(kept)
}
