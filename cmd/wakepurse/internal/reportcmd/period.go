package reportcmd

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse"
)

// periodFlags is what was typed for each flag, or nil if it was left out.
type periodFlags struct{ month, from, to *string }

func (f *periodFlags) addTo(flags *pflag.FlagSet) {
	into := func(typed **string) func(string) error {
		return func(text string) error {
			*typed = &text
			return nil
		}
	}
	flags.Func("month", "a statement for one `MONTH` in UTC: 2026-11, last or this", into(&f.month))
	flags.Func("from", "a statement from the start of `DATE`, such as 2026-11-01", into(&f.from))
	flags.Func("to", "a statement to the end of `DATE`, such as 2026-11-30", into(&f.to))
}

func (f periodFlags) given() bool { return f != periodFlags{} }

func (f periodFlags) period(now time.Time) (period wakepurse.Period, _ error) {
	if f.month != nil {
		if f.from != nil || f.to != nil {
			return period, errors.New("--month is a whole period, so it cannot go with --from or --to")
		}
		return parseMonth(*f.month, now)
	}
	if f.from != nil {
		first, err := parseDate("--from", *f.from)
		if err != nil {
			return period, err
		}
		period.From = first.From
	}
	if f.to != nil {
		last, err := parseDate("--to", *f.to)
		if err != nil {
			return period, err
		}
		period.Before = last.Before
	}
	if f.from != nil && f.to != nil && !period.From.Before(period.Before) {
		return period, fmt.Errorf("the period runs backward: --from %s is after --to %s", *f.from, *f.to)
	}
	return period, nil
}

func monthOf(t time.Time) wakepurse.Period {
	year, month, _ := t.UTC().Date()
	start := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	return wakepurse.Period{From: start, Before: start.AddDate(0, 1, 0)}
}

func isMonth(p wakepurse.Period) bool {
	month := monthOf(p.From)
	return p.From.Equal(month.From) && p.Before.Equal(month.Before)
}

func parseMonth(typed string, now time.Time) (wakepurse.Period, error) {
	switch strings.ToLower(strings.TrimSpace(typed)) {
	case "this":
		return monthOf(now), nil
	case "last":
		return monthOf(monthOf(now).From.Add(-day)), nil
	}
	period, err := parseDate("--month", typed)
	if err == nil && !isMonth(period) {
		err = fmt.Errorf("--month %q is not one month; write it as 2026-11, last or this, or use --from and --to", typed)
	}
	return period, err
}

// dateForms are the ways to write a date, and how long each lasts.
var dateForms = []struct {
	layout              string
	years, months, days int
	length              time.Duration
}{
	{layout: "2006", years: 1},
	{layout: "2006-1", months: 1},
	{layout: "2006-1-2", days: 1},
	{layout: "2006-1-2T15:04", length: time.Minute},
	{layout: "2006-1-2T15:04:05", length: time.Second},
	{layout: time.RFC3339, length: time.Second},
}

// parseDate is all the time that a date names: a whole month for 2026-11, and one
// second for an RFC 3339 time.
func parseDate(flag, typed string) (wakepurse.Period, error) {
	const firstYear = 1970
	text := strings.NewReplacer("/", "-", " ", "T").Replace(strings.ToUpper(strings.TrimSpace(typed)))
	for _, form := range dateForms {
		start, err := time.Parse(form.layout, text)
		if err != nil {
			continue
		}
		if start.Year() < firstYear {
			return wakepurse.Period{}, fmt.Errorf("%s %q is before %d", flag, typed, firstYear)
		}
		start = start.UTC().Truncate(time.Second)
		end := start.AddDate(form.years, form.months, form.days).Add(form.length)
		return wakepurse.Period{From: start, Before: end}, nil
	}
	example := "2026-11-30, 2026-11 or 2026-11-30T18:00:00Z"
	if flag == "--month" {
		example = "2026-11, last or this"
	}
	return wakepurse.Period{}, fmt.Errorf("%s %q %s; write it as %s", flag, typed, whyNoDate(text), example)
}

func whyNoDate(text string) string {
	matches := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(text) }
	switch {
	case matches(`^\d\d?[-.]\d\d?[-.]\d{2,4}$`):
		return "is ambiguous, since the day or the month could come first"
	case matches(`^\d\d?([-.]\d\d?)?$`):
		return "is ambiguous, since it has no year of four digits"
	case matches(`^\d{4}-\d\d?(-\d\d?)?$`):
		return "is not in the calendar"
	}
	return "is not a date with the year first"
}

// describePeriod names both ends as included, as they are typed.
func describePeriod(p wakepurse.Period) string {
	layout := time.DateOnly
	if !p.From.Equal(p.From.Truncate(day)) || !p.Before.Equal(p.Before.Truncate(day)) {
		layout = time.DateTime
	}
	first := p.From.Format(layout)
	last := p.Before.Add(-time.Second).Format(layout)
	switch {
	case isMonth(p):
		return p.From.Format("January 2006") + ", UTC"
	case p.From.IsZero():
		return "all up to " + last + ", UTC"
	case p.Before.IsZero():
		return first + " onward, UTC"
	}
	return first + " to " + last + ", UTC"
}
