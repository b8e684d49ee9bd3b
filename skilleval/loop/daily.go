package loop

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
)

const (
	dailyVersion = 1
	// The window, in minutes of the day. Both ends are inside it.
	windowOpens, windowCloses = 3*60 + 45, 4*60 + 15
)

type dailyState struct {
	Day string `json:"day"` // the last on which every step succeeded
}

// Daily runs four steps once a day, starting from 03:45 to 04:15. [Loop.Daily]
// makes one, whose steps a host may wrap or replace. A nil step is left out.
type Daily struct {
	Dir   string           // for its lock, and the last day that went well
	Now   func() time.Time // in the zone of the window; by default time.Now
	Force bool             // run outside the window, or again on the same day

	// Check can refuse a loop that is due, before anything is fetched.
	Check    func() error
	Discover func(context.Context) (Discovered, error)
	Run      func(context.Context) (Ran, error)
	Sync     func(context.Context) (Synced, error)
	Publish  func(context.Context) (Published, error)
}

// Day is what a daily loop did. Error is set if a step failed.
type Day struct {
	Ran      bool       `json:"ran"`
	Reason   string     `json:"reason,omitempty"` // why it was not due
	Discover Discovered `json:"discover,omitzero"`
	Run      Ran        `json:"run,omitzero"`
	Sync     Synced     `json:"sync,omitzero"`
	Publish  Published  `json:"publish,omitzero"`
	Error    string     `json:"error,omitempty"`
}

// Daily is the daily loop over l's steps. It syncs only if HermesHome is set.
func (l Loop) Daily() Daily {
	d := Daily{Dir: l.Dir, Now: l.Now, Check: l.checkRunner, Discover: l.Discover, Publish: l.Publish}
	d.Run = func(ctx context.Context) (Ran, error) { return l.Run(ctx, false) }
	if l.HermesHome != "" {
		d.Sync = func(ctx context.Context) (Synced, error) { return l.Sync(ctx, false) }
	}
	return d
}

// RunIfDue runs every step, whatever became of the ones before it: yesterday's
// bundles can still be tried, and yesterday's results published. A failure
// leaves the day open for another try. While one call runs, another is an error.
func (d Daily) RunIfDue(ctx context.Context) (Day, error) {
	if d.Dir == "" {
		return Day{}, errNoDir
	}
	if d.Now == nil {
		d.Now = time.Now
	}
	unlock, err := disk.TryLock(filepath.Join(d.Dir, "daily.lock"))
	if err != nil {
		return Day{}, fmt.Errorf("the daily loop may already be running: %w", err)
	}
	defer unlock()
	path := filepath.Join(d.Dir, "daily.json")
	state, _, err := disk.LoadState[dailyState](path, dailyVersion)
	if err != nil {
		return Day{}, err
	}
	now := d.Now()
	if why := notDue(now, state.Day); why != "" && !d.Force {
		return Day{Reason: why}, nil
	}
	if d.Check != nil {
		if err := d.Check(); err != nil {
			return Day{}, err
		}
	}
	day := Day{Ran: true}
	err = errors.Join(
		runStep(ctx, "discover", d.Discover, &day.Discover),
		runStep(ctx, "run", d.Run, &day.Run),
		runStep(ctx, "sync", d.Sync, &day.Sync),
		runStep(ctx, "publish", d.Publish, &day.Publish),
		ctx.Err(),
	)
	if err != nil {
		day.Error = err.Error()
		return day, err
	}
	return day, disk.SaveState(path, dailyVersion, dailyState{now.Format(time.DateOnly)})
}

// runStep does nothing once ctx has ended.
func runStep[R Discovered | Ran | Synced | Published](ctx context.Context, name string, step func(context.Context) (R, error), result *R) error {
	var err error
	if step != nil && ctx.Err() == nil {
		*result, err = step(ctx)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// notDue says why the loop should not start now, or "".
func notDue(now time.Time, lastDay string) string {
	if now.Format(time.DateOnly) == lastDay {
		return "today's loop has already run"
	}
	if minute := now.Hour()*60 + now.Minute(); minute < windowOpens || minute > windowCloses {
		return fmt.Sprintf("it is %s, outside the window of 03:45 to 04:15", now.Format("15:04 MST"))
	}
	return ""
}
