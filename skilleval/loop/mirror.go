package loop

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/wakepurse/wakepurse/skilleval/d1"
	"github.com/wakepurse/wakepurse/skilleval/sqlite"
)

// Exchange counts the trials that were new to D1, and new to this machine.
// Error is D1's outage, if there was one.
type Exchange struct {
	Pushed int    `json:"pushed"`
	Pulled int    `json:"pulled"`
	Error  string `json:"error,omitempty"`
}

// Push sends D1 the trials that it lacks, and fetches those of other machines.
// With all it compares every trial again, as is needed after a restore of
// either side. With no D1 it gives nil.
func (l Loop) Push(ctx context.Context, all bool) (*Exchange, error) {
	l, err := l.withDefaults()
	if err != nil || l.D1 == nil {
		return nil, err
	}
	if all {
		err := os.Remove(l.mirrorPath())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	store, err := sqlite.Open(ctx, l.DB)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	return l.exchange(ctx, store, pushAndPull), nil
}

func (l Loop) mirrorPath() string { return l.DB + ".d1.json" }

type direction int

const (
	pushOnly direction = iota
	pushAndPull
)

// exchange gives nil with no D1.
func (l Loop) exchange(ctx context.Context, store *sqlite.Store, way direction) *Exchange {
	if l.D1 == nil {
		return nil
	}
	mirror := d1.Mirror{Local: store, Remote: l.D1, Path: l.mirrorPath()}
	var e Exchange
	var err error
	e.Pushed, err = mirror.Push(ctx)
	if err == nil && way == pushAndPull {
		e.Pulled, err = mirror.Pull(ctx)
	}
	if err != nil {
		e.Error = err.Error()
		if l.Outage != nil {
			l.Outage(err)
		}
	}
	return &e
}
