package sharer

import (
	"bytes"
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/pricing"
)

// LastCycle is how the newest complete cycle left things.
type LastCycle struct {
	At              time.Time
	Mode            pricing.Mode
	Online, Offline []string
	EarnedToday     decimal.Decimal // on the day of At, in UTC
}

// Last reads the newest cycle's record. It needs no Market and no Card, calls
// nobody and writes nothing. Before the first cycle, found is false.
func (s Sharer) Last() (last LastCycle, found bool, err error) {
	dir := s.Dir
	if s.Card != "" {
		h, err := s.findHome()
		if err != nil {
			return LastCycle{}, false, err
		}
		dir = h.dir
	}
	err = disk.ReadBytes(cmp.Or(s.Records, filepath.Join(dir, recordsName)), func(file io.ReaderAt, size int64) error {
		// The file only grows, so its end is read first. No record is longer than a card.
		for _, span := range []int64{16 << 10, 2 * maxCardBytes} {
			tail := make([]byte, min(span, size))
			if len(tail) == 0 || found {
				break
			}
			if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
				return err
			}
			last, found = lastReport(tail)
		}
		return nil
	})
	return last, found, err
}

// lastReport passes over lines that are cut short or are another program's.
func lastReport(lines []byte) (LastCycle, bool) {
	for _, line := range slices.Backward(bytes.Split(lines, []byte("\n"))) {
		var r reportRecord
		if json.Unmarshal(line, &r) != nil || r.Type != reportType || r.Version != recordVersion {
			continue
		}
		if earned, err := creditsOrZero(string(r.EarnedToday)); err == nil {
			return LastCycle{At: r.Timestamp, Mode: r.Mode, Online: r.Online, Offline: r.Offline, EarnedToday: earned}, true
		}
	}
	return LastCycle{}, false
}
