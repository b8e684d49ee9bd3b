package reportcmd

import (
	"math"
	"strconv"
	"time"

	"github.com/shopspring/decimal"
)

// percent is a place on an axis: 0 at its low end and 100 at its high end.
type percent float64

func (p percent) String() string { return strconv.FormatFloat(float64(p), 'f', 2, 64) }

type tick struct {
	At    percent
	Label string
}

// axis places values from low to high, which is the greater.
type axis struct {
	low, high float64
	Ticks     []tick
}

func (a axis) place(value float64) percent { return percent(100 * (value - a.low) / (a.high - a.low)) }

func (a *axis) mark(value float64, label string) {
	a.Ticks = append(a.Ticks, tick{a.place(value), label})
}

// numberSteps is the most steps that the values span.
const numberSteps = 6

// numberAxis covers zero and every value. Its ticks are round numbers, at least
// finest apart.
func numberAxis(values []float64, finest float64) axis {
	var low, high float64
	for _, value := range values {
		low = min(low, value)
		high = max(high, value)
	}
	if max(-low, high) < finest {
		high = finest
	}
	step := roundStep(max((high-low)/numberSteps, finest))
	// The ends are rounded out to half a step, so that a small loss takes little room.
	half := step.Mul(decimal.New(5, -1))
	first := decimal.NewFromFloat(low).Div(half).Floor().Mul(half)
	last := decimal.NewFromFloat(high).Div(half).Ceil().Mul(half)
	a := axis{low: first.InexactFloat64(), high: last.InexactFloat64()}
	for value := first.Div(step).Ceil().Mul(step); value.LessThanOrEqual(last); value = value.Add(step) {
		a.mark(value.InexactFloat64(), numberLabel(value, step))
	}
	return a
}

// roundStep is the smallest of 1, 2 or 5 times a power of ten that reaches least.
func roundStep(least float64) decimal.Decimal {
	exponent := int32(math.Floor(math.Log10(least)))
	for _, digit := range []int64{1, 2, 5} {
		if step := decimal.New(digit, exponent); step.InexactFloat64() >= least {
			return step
		}
	}
	return decimal.New(10, exponent)
}

// numberLabel keeps a large value short, in one unit for the whole axis.
func numberLabel(value, step decimal.Decimal) string {
	switch size := step.InexactFloat64(); {
	case value.IsZero() || size < 1e4:
		return value.String()
	case size < 1e6:
		return value.Shift(-3).String() + "k"
	case size < 1e9:
		return value.Shift(-6).String() + "M"
	default:
		return strconv.FormatFloat(value.InexactFloat64(), 'e', -1, 64)
	}
}

const (
	day = 24 * time.Hour
	// dateSteps is the most steps across a date axis.
	dateSteps = 7
)

func seconds(t time.Time) float64 { return float64(t.Unix()) }

// dateAxis covers the whole days, in UTC, from first to last. Its ticks are on
// the starts of days, months or years.
func dateAxis(first, last time.Time) axis {
	start := first.UTC().Truncate(day)
	end := last.UTC().Truncate(day).Add(day)
	a := axis{low: seconds(start), high: seconds(end)}
	step := calendarStepOf((a.high - a.low) / day.Seconds() / dateSteps)
	for at := step.floor(start); !at.After(end); at = at.AddDate(step.years, step.months, step.days) {
		if !at.Before(start) {
			a.mark(seconds(at), at.Format(step.layout))
		}
	}
	return a
}

// calendarStep is a number of years, of months or of days.
type calendarStep struct {
	years, months, days int
	layout              string
}

// calendarStepOf is the shortest usual step of at least that many days.
func calendarStepOf(leastDays float64) calendarStep {
	const daysInYear = 365.25
	for _, days := range []int{1, 2, 4, 7, 14} {
		if float64(days) >= leastDays {
			return calendarStep{days: days, layout: "2 Jan"}
		}
	}
	for _, months := range []int{1, 2, 3, 6} {
		if float64(months)*daysInYear/12 >= leastDays {
			return calendarStep{months: months, layout: "Jan 2006"}
		}
	}
	years := roundStep(max(leastDays/daysInYear, 1))
	return calendarStep{years: int(years.IntPart()), layout: "2006"}
}

// floor is the round date from which to count steps up to start.
func (s calendarStep) floor(start time.Time) time.Time {
	year, month, _ := start.Date()
	switch {
	case s.years > 0:
		return time.Date(year-year%s.years, time.January, 1, 0, 0, 0, 0, time.UTC)
	case s.months > 0:
		return time.Date(year, month-(month-1)%time.Month(s.months), 1, 0, 0, 0, 0, time.UTC)
	}
	return start
}
