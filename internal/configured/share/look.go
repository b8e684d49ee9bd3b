package share

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// LookOffline is one short line on the last cycle, or "" if sharing is not in
// use. It calls nobody and writes nothing.
func LookOffline(v *settings.Values) (line string, err error) {
	if err := v.CheckSection("share"); err != nil {
		return "", err
	}
	s := sharer.Sharer{Card: knownCard(v), Dir: v.State("share"), Records: v.Get(settings.ShareRecordsPath)}
	last, found, err := s.Last()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", errNoCard(s.Card)
	case err != nil:
		return "", err
	case found:
		return describeLast(last, v.Now()), nil
	case s.Card != "":
		return "no cycle has run yet; `wakepurse share run` runs the first", nil
	}
	return "", nil
}

func describeLast(last sharer.LastCycle, now time.Time) string {
	at := last.At.UTC()
	day := "that day"
	if at.Format(time.DateOnly) == now.UTC().Format(time.DateOnly) {
		day = "today"
	}
	return safetext.Line(fmt.Sprintf("%d of %d skills listed (%s) at %s, %s credits earned %s",
		len(last.Online), len(last.Online)+len(last.Offline), last.Mode, at.Format("2006-01-02 15:04 UTC"), last.EarnedToday, day))
}
