// Package wakelog remembers, from one wake to the next, when the last one ran and what
// has been amiss since when. No money depends on it, so it may be deleted.
package wakelog

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
)

const version = 1

// Record is all that is remembered.
type Record struct {
	LastWake time.Time `json:"last_wake,omitzero"`
	// Troubles is by name, such as "gas" or "step/share".
	Troubles map[string]Trouble `json:"troubles"`
}

// Trouble is something that has been amiss at each wake since a time.
type Trouble struct {
	Since time.Time `json:"since"`
	Wakes int       `json:"wakes"`
	// Text is how the latest wake found it.
	Text string `json:"text"`
}

// Meet counts one more wake with that trouble, and returns it.
func (r *Record) Meet(name, text string) Trouble {
	t, known := r.Troubles[name]
	if !known {
		t.Since = r.LastWake
	}
	t.Wakes++
	t.Text = text
	r.Troubles[name] = t
	return t
}

// Log keeps a Record in the file at Path, or with no Path in memory.
type Log struct {
	Path string

	mu     sync.Mutex
	memory Record
}

// Read creates nothing.
func (l *Log) Read() (Record, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.load()
}

func (l *Log) load() (r Record, err error) {
	r = l.memory
	if l.Path != "" {
		r, _, err = disk.LoadState[Record](l.Path, version)
	}
	troubles := map[string]Trouble{}
	maps.Copy(troubles, r.Troubles)
	r.Troubles = troubles
	return r, err
}

// AddWake notes a wake at the given time, and what note makes of it.
func (l *Log) AddWake(ctx context.Context, at time.Time, note func(*Record)) error {
	if l.Path != "" {
		unlock, err := disk.Lock(ctx, l.Path+".lock")
		if err != nil {
			return err
		}
		defer unlock()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	r, err := l.load()
	if err != nil {
		return err
	}
	r.LastWake = at.UTC().Truncate(time.Second)
	note(&r)
	if l.Path != "" {
		return disk.SaveState(l.Path, version, r)
	}
	l.memory = r
	return nil
}
