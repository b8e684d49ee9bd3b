package row

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/wakepurse/wakepurse/skilleval"
)

func isNull(text string) bool {
	if text != "" && text[0] >= '0' && text[0] <= '9' || len(text) > 4 {
		return false
	}
	switch strings.ToLower(text) {
	case "", "null", "none", "na", "n/a", "#n/a", `\n`, "-":
		return true
	}
	return false
}

func flag(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "1", "1.0", "1,0", "1.00", "true", "yes", "y":
		return true, nil
	case "0", "0.0", "0,0", "0.00", "false", "no", "n":
		return false, nil
	}
	return false, errors.New("neither 0 nor 1")
}

func number(text string) (float64, error) {
	f, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) || strings.ContainsAny(text, "xX_") {
		return 0, errors.New("not a number")
	}
	return f, nil
}

// Fraction reads 0.5, 0,5 or 50%. No score has thousands, so a comma is a decimal mark.
func Fraction(text string) (float64, error) {
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		f, err := number(strings.TrimSpace(percent))
		return f / 100, err
	}
	return number(text)
}

var grouped = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([1-9]\d{0,2}(?:[,.' \x{a0}\x{202f}’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:[.,]00?)?$`)
})

// Whole reads a count, with or without marks between its thousands. If round
// is set, as for a measured time, it may have a fraction.
func Whole(text string, round bool) (int64, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if m := grouped().FindStringSubmatch(text); m != nil {
		if before, after, _ := strings.Cut(text, "."); len(before) <= 3 && len(after) == 3 && (round || after == "000") {
			return 0, errors.New("ambiguous: write it with no mark between the thousands, and no fraction")
		}
		if n, err := strconv.ParseInt(Fold(m[1]), 10, 64); err == nil {
			return n, nil
		}
	}
	f, err := number(text)
	if err != nil || math.Abs(f) > 1<<62 || !round && f != math.Trunc(f) {
		return 0, errors.New("not a whole number")
	}
	return int64(math.Round(f)), nil
}

func dollars(text string) (skilleval.USD, error) {
	text = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(strings.Trim(text, "$"), "USD"), "USD"))
	if strings.Contains(text, ",") {
		if whole, fraction, _ := strings.Cut(text, ","); len(fraction) == 3 && whole != "0" {
			return 0, errors.New("ambiguous: write it with a decimal point and no comma")
		}
		text = strings.Replace(text, ",", ".", 1)
	}
	return skilleval.ParseUSD(text)
}

// ParseTime gives Unix seconds for a Unix time or a date whose order is plain.
// A time with no zone is UTC.
func ParseTime(text string) (int64, error) {
	if n, err := Whole(text, true); err == nil {
		for n >= 1e11 { // milliseconds or finer: as seconds it would be past the year 5000
			n /= 1000
		}
		return n, nil
	}
	t, err := ParseDate(text)
	return t.Unix(), err
}

// ParseDate is ParseTime for dates alone, and keeps a fraction of a second.
func ParseDate(text string) (time.Time, error) {
	for _, date := range []string{"2006-1-2", "2006/1/2", "2 Jan 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006", "2 January 2006", "2.1.2006"} {
		for _, clock := range []string{"T15:04:05Z07:00", "T15:04:05", " 15:04:05", "", " 15:04:05Z07:00", "T15:04:05Z0700", " 15:04:05Z07", " 15:04:05 UTC", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM"} {
			if t, err := time.Parse(date+clock, text); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, errors.New("not a Unix time or a date with the year first, such as 2026-01-31")
}
