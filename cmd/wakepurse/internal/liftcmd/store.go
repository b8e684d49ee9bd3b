package liftcmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval/d1"
	"github.com/wakepurse/wakepurse/skilleval/sqlite"
)

func storePath(a *app.App) string { return a.PathOr(settings.LiftDB, "lift/lift.db") }

// remote is the D1 table, or nil if none is set.
func remote(a *app.App) (*d1.Store, error) {
	if !a.IsSet(settings.LiftD1Database) {
		return nil, nil
	}
	for _, needed := range []settings.Setting{settings.LiftAccount, settings.LiftAPIToken} {
		if !a.IsSet(needed) {
			return nil, fmt.Errorf("%s is set, so set %s too", settings.LiftD1Database, needed)
		}
	}
	return d1.New(d1.Options{Account: a.Get(settings.LiftAccount), Database: a.Get(settings.LiftD1Database), Token: a.Get(settings.LiftAPIToken), API: a.Get(settings.LiftAPIURL)})
}

// stores is the local store, and its mirror in D1 if there is one.
type stores struct {
	*sqlite.Store
	mirror *d1.Mirror
}

func openStores(ctx context.Context, a *app.App) (s stores, err error) {
	table, err := remote(a)
	if err != nil {
		return s, err
	}
	if s.Store, err = sqlite.Open(ctx, storePath(a)); err == nil && table != nil {
		s.mirror = &d1.Mirror{Local: s.Store, Remote: table, Path: storePath(a) + ".d1.json"}
	}
	return s, err
}

// exchanged counts the trials that were new to D1, and new to this machine.
type exchanged struct {
	Pushed int    `json:"pushed"`
	Pulled int    `json:"pulled"`
	Error  string `json:"error,omitempty"`
}

// exchange sends what D1 lacks and, if asked, fetches what this machine lacks.
// An outage is only a warning, since the trials wait in the local store. With
// no D1 it gives nil.
func (s stores) exchange(ctx context.Context, a *app.App, pull bool) *exchanged {
	if s.mirror == nil {
		return nil
	}
	var e exchanged
	var err error
	if e.Pushed, err = s.mirror.Push(ctx); err == nil && pull {
		e.Pulled, err = s.mirror.Pull(ctx)
	}
	if err != nil {
		e.Error = err.Error()
		a.Warnf("warning: %v\nThis machine's trials are kept in %s until D1 has them; `wakepurse lift push` tries again.\n", err, storePath(a))
	}
	return &e
}

// refresh brings the local store level with D1, if there is one.
func refresh(ctx context.Context, a *app.App) (*exchanged, error) {
	if !a.IsSet(settings.LiftD1Database) {
		return nil, nil
	}
	s, err := openStores(ctx, a)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.exchange(ctx, a, true), nil
}

func pushCommand(a *app.App) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "push", Short: "Send D1 the trials that it lacks, and fetch those of other machines", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !a.IsSet(settings.LiftD1Database) {
				return fmt.Errorf("there is no D1 database to push to: set %s", settings.LiftD1Database)
			}
			if all {
				if err := os.Remove(storePath(a) + ".d1.json"); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
			}
			e, err := refresh(cmd.Context(), a)
			if err != nil {
				return err
			}
			a.Printf("%d trials sent to D1, %d fetched.\n", e.Pushed, e.Pulled)
			if err := app.Emit(a, e); err != nil || e.Error == "" {
				return err
			}
			return app.ErrReported
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "compare every trial again, as after a restore of either side")
	return cmd
}
