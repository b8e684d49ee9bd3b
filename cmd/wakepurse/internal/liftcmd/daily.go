package liftcmd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
)

const (
	dailyVersion = 1
	// The window, in minutes of the day. Both ends are inside it.
	windowOpens, windowCloses = 3*60 + 45, 4*60 + 15
)

type dailyState struct {
	Day string `json:"day"` // the last on which every step succeeded
}

type dailyResult struct {
	Ran      bool           `json:"ran"`
	Reason   string         `json:"reason,omitempty"`
	Discover discoverResult `json:"discover,omitzero"`
	Run      runResult      `json:"run,omitzero"`
	Sync     syncResult     `json:"sync,omitzero"`
	Publish  publishResult  `json:"publish,omitzero"`
	Error    string         `json:"error,omitempty"`
}

func location(a *app.App) (*time.Location, error) {
	zone, err := time.LoadLocation(a.Get(settings.LiftTimezone))
	if err != nil {
		return nil, fmt.Errorf("%s is %q: set a zone such as UTC or Asia/Kolkata", settings.LiftTimezone, a.Get(settings.LiftTimezone))
	}
	return zone, nil
}

func dailyCommand(a *app.App) *cobra.Command {
	var o runOptions
	var force bool
	cmd := &cobra.Command{
		Use: "daily", Short: "Discover, run, sync and publish, once a day between 03:45 and 04:15", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := daily(cmd.Context(), a, o, force)
			if err != nil && !result.Ran {
				return err
			}
			if !result.Ran {
				a.Printf("Nothing to do: %s. --now runs it all the same.\n", result.Reason)
			}
			return errors.Join(err, app.Emit(a, result))
		},
	}
	cmd.Flags().BoolVar(&force, "now", false, "run outside the window, or again on the same day")
	runFlags(a, cmd, &o)
	bind(a, cmd, settings.LiftSources, settings.LiftSkillsRepo, settings.LiftHermesHome, settings.LiftCatalogDir, settings.LiftTimezone)
	return cmd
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

// daily runs every step, whatever became of the ones before it: yesterday's
// bundles can still be tried, and yesterday's results published.
func daily(ctx context.Context, a *app.App, o runOptions, force bool) (r dailyResult, err error) {
	zone, err := location(a)
	if err != nil {
		return r, err
	}
	unlock, err := disk.TryLock(a.State("lift", "daily.lock"))
	if err != nil {
		return r, fmt.Errorf("the daily loop may already be running: %w", err)
	}
	defer unlock()
	path, now := a.State("lift", "daily.json"), a.Now().In(zone)
	state, _, err := disk.LoadState[dailyState](path, dailyVersion)
	if err != nil {
		return r, err
	}
	if why := notDue(now, state.Day); why != "" && !force {
		return dailyResult{Reason: why}, nil
	}
	if _, err := newRunner(a, o); err != nil { // before anything is fetched
		return r, err
	}
	r.Ran = true
	step := func(name string, do func() error) {
		if ctx.Err() == nil {
			if failed := do(); failed != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, failed))
			}
		}
	}
	step("discover", func() (err error) { r.Discover, err = discover(ctx, a, nil); return err })
	step("run", func() (err error) { r.Run, err = run(ctx, a, o); return err })
	if a.IsSet(settings.LiftHermesHome) {
		step("sync", func() (err error) {
			r.Sync, err = syncProfiles(ctx, a, a.Get(settings.LiftSkillsRepo), false)
			return err
		})
	}
	step("publish", func() (err error) { r.Publish, err = publish(ctx, a, ""); return err })
	if err = errors.Join(err, ctx.Err()); err != nil {
		r.Error = err.Error()
		return r, err
	}
	for _, line := range verdictLines("", r.Publish.Groups) {
		a.Printf("%s\n", line)
	}
	return r, disk.SaveState(path, dailyVersion, dailyState{now.Format(time.DateOnly)})
}
