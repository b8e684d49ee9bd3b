package reportcmd

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func labelsOf(a axis) string {
	var labels []string
	for _, t := range a.Ticks {
		labels = append(labels, t.Label)
	}
	return strings.Join(labels, ", ")
}

func date(year int, month time.Month, dayOfMonth int) time.Time {
	return time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC)
}

func TestNumberAxisHasRoundTicksAroundZeroAndEveryValue(t *testing.T) {
	for _, c := range []struct {
		name   string
		values []float64
		finest float64
		want   string
	}{
		{"one value", []float64{931.5}, 1e-6, "0, 200, 400, 600, 800, 1000"},
		{"equal values", []float64{4, 4, 4}, 1e-6, "0, 1, 2, 3, 4"},
		{"all zero", []float64{0, 0}, 1, "0, 1"},
		{"losses", []float64{-0.25, -0.4}, 1e-6, "-0.4, -0.3, -0.2, -0.1, 0"},
		{"gains and losses", []float64{-34.2, 43.3}, 1, "-40, -20, 0, 20, 40"},
		{"a count has no fractions", []float64{2}, 1, "0, 1, 2"},
		{"dust", []float64{1e-30}, 1e-6, "0, 0.000001"},
		{"thousands", []float64{-1, 140_000}, 1e-6, "0, 50k, 100k, 150k"},
		{"millions", []float64{4e6}, 1e-6, "0, 1M, 2M, 3M, 4M"},
		{"huge", []float64{-1e40, 1.4e40}, 1e-6, "-1e+40, -5e+39, 0, 5e+39, 1e+40, 1.5e+40"},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := numberAxis(c.values, c.finest)
			require.Equal(t, c.want, labelsOf(a))
			for _, value := range c.values {
				require.InDelta(t, 50, float64(a.place(value)), 50.001)
			}
		})
	}
}

func TestASmallLossTakesHalfAStep(t *testing.T) {
	// The axis runs from -100 to 900.
	require.Equal(t, percent(10), numberAxis([]float64{-1, 850}, 1).place(0))
}

func TestDateAxisHasTicksOnRoundDates(t *testing.T) {
	noon := date(2026, 7, 1).Add(12 * time.Hour)
	for _, c := range []struct {
		name        string
		first, last time.Time
		want        string
	}{
		{"one moment", noon, noon, "1 Jul, 2 Jul"},
		{"a month", noon, date(2026, 7, 31), "1 Jul, 8 Jul, 15 Jul, 22 Jul, 29 Jul"},
		{"a year", date(2025, 12, 25), date(2026, 12, 25), "Jan 2026, Mar 2026, May 2026, Jul 2026, Sep 2026, Nov 2026"},
		{"many years", date(1970, 1, 1), noon, "1970, 1980, 1990, 2000, 2010, 2020"},
		{"more than a Duration holds", noon, date(9999, 1, 1), "4000, 6000, 8000"},
	} {
		t.Run(c.name, func(t *testing.T) { require.Equal(t, c.want, labelsOf(dateAxis(c.first, c.last))) })
	}
}

func TestDateAxisHasAFewTicksAtAnyLength(t *testing.T) {
	first := date(2026, 1, 31)
	for days := range 20_000 {
		ticks := dateAxis(first, first.AddDate(0, 0, days)).Ticks
		require.GreaterOrEqual(t, len(ticks), 2, days)
		require.LessOrEqual(t, len(ticks), dateSteps+1, days)
	}
}
