// Package plain writes times and counts as a person would. It does no I/O, so pure packages may use it.
package plain

import (
	"fmt"
	"time"
)

// Time is t to the minute, in UTC.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Ago is roughly how long before now t was.
func Ago(t, now time.Time) string {
	switch passed := now.Sub(t); {
	case passed < -time.Minute:
		return "at " + Time(t)
	case passed < time.Minute:
		return "just now"
	case passed < 2*time.Hour:
		return Count(int(passed/time.Minute), "minute") + " ago"
	case passed < 48*time.Hour:
		return Count(int(passed/time.Hour), "hour") + " ago"
	default:
		return Count(int(passed/(24*time.Hour)), "day") + " ago"
	}
}

// Span is the length of a window, such as "24 hours".
func Span(d time.Duration) string {
	switch {
	case d%time.Hour == 0:
		return Count(int(d/time.Hour), "hour")
	case d%time.Minute == 0:
		return Count(int(d/time.Minute), "minute")
	}
	return d.String()
}

// Count is n things.
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
