package match

import "time"

// widths are the ranges of blocks that providers allow, narrowest first.
var widths = []uint64{1, 5, 10, 50, 200, 500, 2000, 10_000}

// refusalLasts is when a refused width is tried again. The refusal may have been
// throttling, or of one busy stretch, or another node's.
const refusalLasts = time.Hour

// Width is what has been learned of the ranges whose logs a node serves. No
// refusal is parsed, since providers word them differently and some name a range
// that they refuse too. The zero Width tries the widest.
type Width struct {
	Served    uint64    `json:"served,omitzero"`  // the widest that was
	Refused   uint64    `json:"refused,omitzero"` // the narrowest that was
	RefusedAt time.Time `json:"refused_at,omitzero"`
}

// None reports whether the node refused even one block.
func (w Width) None() bool { return w.Refused == 1 }

// Next is the width to ask for. After a refusal it climbs from a narrow one, so that
// a node with no logs is found out in three calls, and every other call reads something.
func (w Width) Next(now time.Time) uint64 {
	switch {
	case w.None():
		return 1
	case w.Refused == 0, now.Sub(w.RefusedAt) >= refusalLasts:
		return widths[len(widths)-1]
	}
	for _, width := range widths[1:] {
		if width > w.Served && width < w.Refused {
			return width
		}
	}
	return max(w.Served, 1)
}

// AfterServing is w once the node has served that many blocks.
func (w Width) AfterServing(blocks uint64) Width {
	if blocks >= w.Refused {
		w.Refused = 0
		w.RefusedAt = time.Time{}
	}
	w.Served = max(w.Served, blocks)
	return w
}

// AfterRefusing is w once the node has refused that many blocks.
func (w Width) AfterRefusing(blocks uint64, now time.Time) Width {
	if blocks <= w.Served {
		w.Served = 0
	}
	w.Refused = blocks
	w.RefusedAt = now
	return w
}
