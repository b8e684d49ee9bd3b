package reportcmd

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

func periodOf(t *testing.T, args string) (string, error) {
	var dates periodFlags
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	dates.addTo(flags)
	require.NoError(t, flags.Parse(strings.Fields(args)))
	stillMarchInUTC := time.Date(2027, 4, 1, 1, 0, 0, 0, time.FixedZone("", 2*60*60))
	period, err := dates.period(stillMarchInUTC)
	return describePeriod(period), err
}

func TestDatesAreReadAsPeopleTypeThem(t *testing.T) {
	for args, want := range map[string]string{
		"--month 2026-11":                   "November 2026, UTC",
		"--month 2026/2":                    "February 2026, UTC",
		"--month Last":                      "February 2027, UTC",
		"--month this":                      "March 2027, UTC",
		"--from 2026-11-01 --to 2026/11/30": "November 2026, UTC",
		"--from 2026-11-30 --to 2026-11-30": "2026-11-30 to 2026-11-30, UTC",
		"--from 2026-10 --to 2026":          "2026-10-01 to 2026-12-31, UTC",
		"--to 2028-02":                      "all up to 2028-02-29, UTC",
		"--from 2026-11-30T01:00:00+02:00":  "2026-11-29 23:00:00 onward, UTC",
		"--to 2026-11-30t18:00:00.5z":       "all up to 2026-11-30 18:00:00, UTC",
	} {
		got, err := periodOf(t, args)
		require.NoError(t, err, args)
		require.Equal(t, want, got, args)
	}
}

func TestAWrongPeriodIsToldItsCause(t *testing.T) {
	for args, want := range map[string]string{
		"--from 11/12/2026":                 "the day or the month could come first",
		"--to 01.02.26":                     "the day or the month could come first",
		"--month 11":                        "no year",
		"--to 2026-11-31":                   "not in the calendar",
		"--month 2026-11-30":                "not one month",
		"--from=":                           "not a date",
		"--to 0000":                         "before 1970",
		"--month last --to 2026-11":         "cannot go with",
		"--from 2026-12-01 --to 2026-11-30": "runs backward",
	} {
		_, err := periodOf(t, args)
		require.ErrorContains(t, err, want, args)
	}
}
