package match_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/match"
)

// asked is the widths of the next calls to a node that serves up to widest blocks.
func asked(w *match.Width, widest uint64, now time.Time, calls int) (widths []uint64) {
	for range calls {
		width := w.Next(now)
		widths = append(widths, width)
		if width <= widest {
			*w = w.AfterServing(width)
		} else {
			*w = w.AfterRefusing(width, now)
		}
	}
	return widths
}

func TestTheWidthFollowsWhatTheNodeServes(t *testing.T) {
	var w match.Width
	now := time.Unix(1_800_000_000, 0)
	require.Equal(t, []uint64{10_000, 5, 1, 1}, asked(&w, 0, now, 4))
	require.True(t, w.None())
	require.Equal(t, []uint64{1, 10_000, 5, 10, 50, 10, 10}, asked(&w, 10, now, 7), "a free plan")
	require.Equal(t, []uint64{10, 10}, asked(&w, 10_000, now, 2), "a paid one, within the hour")
	require.Equal(t, []uint64{10_000, 10_000}, asked(&w, 10_000, now.Add(time.Hour), 2))
	require.Equal(t, []uint64{10_000, 5, 10, 50, 200, 500, 200}, asked(&w, 200, now.Add(time.Hour), 7))
}
