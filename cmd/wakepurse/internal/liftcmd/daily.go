package liftcmd

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/lift"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval/loop"
)

func dailyCommand(a *app.App) *cobra.Command {
	var o lift.RunOptions
	var force bool
	cmd := &cobra.Command{
		Use: "daily", Short: "Discover, run, sync and publish, once a day between 03:45 and 04:15", Args: cobra.NoArgs,
		Long: `Discover, run, sync and publish, once a day between 03:45 and 04:15 in lift.timezone.

A step that fails does not stop the later ones, but gives exit status 1 and leaves
the day open for another try. A second copy exits with 1 while the first runs.

Start it from cron at 04:00, or as a systemd user service of Type=oneshot, with the
model's key in its EnvironmentFile and a timer of OnCalendar=03:50 and
RandomizedDelaySec=20min; "loginctl enable-linger" keeps that timer running.`,
		Example: "  wakepurse lift daily --tasks ./tasks --agent claude --model sonnet --max-cost 5\n  wakepurse lift daily --now --tasks ./tasks --sources ./my-skills --agent claude --model sonnet",
		RunE: func(cmd *cobra.Command, _ []string) error {
			daily, err := jobs(a).Daily(o)
			if err != nil {
				return err
			}
			daily.Force = force
			daily.Discover = printed(a, daily.Discover, printDiscovered)
			daily.Run = printed(a, daily.Run, printRan)
			daily.Sync = printed(a, daily.Sync, printSynced)
			daily.Publish = printed(a, daily.Publish, printPublished)
			result, err := daily.RunIfDue(cmd.Context())
			if err != nil && !result.Ran {
				return err
			}
			if !result.Ran {
				a.Printf("Nothing to do: %s. --now runs it all the same.\n", result.Reason)
			} else if result.Error == "" {
				a.Printf("%s\n", strings.Join(lift.VerdictLines("", result.Publish.Groups), "\n"))
			}
			return errors.Join(err, app.Emit(a, result))
		},
	}
	cmd.Flags().BoolVar(&force, "now", false, "run outside the window, or again on the same day")
	runFlags(a, cmd, &o)
	bind(a, cmd, settings.LiftSources, settings.LiftSkillsRepo, settings.LiftHermesHome, settings.LiftCatalogDir, settings.LiftTimezone)
	return cmd
}

type stepResult interface {
	loop.Discovered | loop.Ran | loop.Synced | loop.Published
}

// printed makes a step print its result as it ends, which may be hours before
// the loop does. show may add advice to the result and the error.
func printed[R stepResult](a *app.App, step func(context.Context) (R, error), show func(*app.App, *R, error) error) func(context.Context) (R, error) {
	if step == nil {
		return nil
	}
	return func(ctx context.Context) (R, error) {
		result, err := step(ctx)
		err = show(a, &result, err)
		return result, err
	}
}
