package sharer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/pricing"
)

const maxPulseBytes = 1 << 20

// Reading is a pulse, or the reason that there is none.
type Reading struct {
	Pulse    *pricing.Pulse
	Missing  string // why Pulse is nil
	Provider int    // the provider number, if the pulse gives it
	// AskNode lets a cycle with no Pulse take the idle rate from the node, where
	// it would otherwise hold. The node knows of rentals alone, and not of the
	// agent's own work, so a lower rate that the agent gave to an earlier cycle
	// stands until it is stale.
	AskNode bool
}

// ReadPulseFile reads a PulseReport. A file that is absent or empty is a
// missing pulse, and one without a timestamp is as old as its last change.
func ReadPulseFile(path string) (Reading, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Reading{Missing: "there is no file " + path}, nil
	}
	if err != nil {
		return Reading{}, fmt.Errorf("read the pulse: %w", err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return Reading{}, err
	}
	return ReadPulse(f, path, info.ModTime())
}

// ReadPulse reads a PulseReport of up to 1 MiB from r, which errors call name.
// Its timestamp names a zone, or is in Unix seconds or milliseconds. A report
// without one dates from written.
func ReadPulse(r io.Reader, name string, written time.Time) (Reading, error) {
	data, err := io.ReadAll(io.LimitReader(disk.Text(r), maxPulseBytes+1))
	switch {
	case err != nil:
	case len(data) > maxPulseBytes:
		err = fmt.Errorf("larger than the limit of %d bytes", maxPulseBytes)
	case len(bytes.TrimSpace(data)) == 0:
		return Reading{Missing: name + " is empty"}, nil
	default:
		var reading Reading
		if reading, err = parsePulse(data, written); err == nil {
			return reading, nil
		}
	}
	return Reading{}, fmt.Errorf("the pulse in %s: %w", name, err)
}

func parsePulse(data []byte, written time.Time) (Reading, error) {
	f, err := readFields(data)
	if err != nil {
		return Reading{}, err
	}
	f.require("idle_rate", "0.85")
	// Shell scripts and `jq --arg` put the number in quotes.
	rate, err := pricing.ParseRate(strings.Trim(string(f.members["idle_rate"]), `"`))
	if err != nil {
		f.failf("idle_rate", "%v", err)
	}
	pulse := pricing.Pulse{IdleRate: rate, At: written}
	if f.has("timestamp") {
		pulse.At = timestamp(f, "timestamp")
	}
	// The number only labels a tier, so a summary in another shape is no fault.
	var summary struct {
		Provider int `json:"provider_number"`
	}
	_ = json.Unmarshal(f.members["self_summary"], &summary)
	return Reading{Pulse: &pulse, Provider: summary.Provider}, f.problems.err()
}

// timestamp reads a time that names its zone, or Unix seconds or milliseconds.
func timestamp(f fields, name string) time.Time {
	const want = "a time with its zone, such as 2026-05-08T09:30:00Z"
	if f.members[name].Kind() == '0' {
		const firstMillisecond, lastMillisecond = 1e11, 1e14 // 1973 to 5138
		n := field(f, name, want, 0.0)
		if n < firstMillisecond {
			n *= 1000
		}
		if n < 0 || n > lastMillisecond {
			f.failf(name, "not %s", want)
		}
		return time.UnixMilli(int64(n))
	}
	text := field(f, name, want, "")
	spelled := strings.ReplaceAll(strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1), " ", "")
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05UTC"} {
		if t, err := time.Parse(layout, spelled); err == nil {
			return t
		}
	}
	f.failf(name, "%q is not %s", safetext.Clip(text, 40), want)
	return time.Time{}
}
