package moneycmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/stores"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// stopCommand does what it can with a config or an env file that cannot be read,
// since a server that read them earlier may still be spending.
func stopCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "stop [REASON]", Short: "Turn the kill switch on: nothing new is spent",
		Annotations: map[string]string{app.LoadsConfig: "yes"},
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, unread := cmd.Context(), a.Load()
			withEnv, badEnv := withEnvFile(a) // which cannot name a switch or a database
			hideKeys(cmp.Or(withEnv, a))
			reason := cmp.Or(strings.Join(args, " "), "no reason given")
			note := fmt.Sprintf("stopped by the operator (%s): %s", a.Now().UTC().Format(time.RFC3339), safetext.Line(reason))
			set, err := stores.Open(ctx, a, "")
			if err != nil {
				return errors.Join(err, unread, badEnv, stopMachine(ctx, a, note))
			}
			defer set.Close()
			err = set.Switch.Stop(ctx, note)
			switch where := strings.Join(set.SwitchNames, ", "); {
			case err != nil && set.DB != nil:
				if state, readErr := set.DB.Switch().Read(ctx); readErr == nil && state.On {
					return fmt.Errorf("%w\nThe database's kill switch is ON all the same", errors.Join(err, unread, badEnv))
				}
				return errors.Join(err, unread, badEnv, stopMachine(ctx, a, note))
			case err != nil:
				return errors.Join(err, unread, badEnv)
			case unread != nil:
				return fmt.Errorf("%w\nThe kill switch is ON (%s), but not any switch or database that only this file names: mend it and stop again", unread, where)
			case badEnv != nil:
				return fmt.Errorf("%w\nThe kill switch is ON (%s) all the same", badEnv, where)
			}
			return showSwitch(ctx, a, set)
		},
	}
}

// stopMachine is the stop when the database does not take it, and never succeeds
// in full. Without it, this machine would spend again once the database is back.
func stopMachine(ctx context.Context, a *app.App, note string) error {
	local, paths := stores.MachineSwitch(a)
	if err := local.Stop(ctx, note); err != nil {
		return err
	}
	return fmt.Errorf("only this machine's kill switch is ON (%s): stop again when the database is back, and resume on this machine", strings.Join(paths, ", "))
}

// switchCommand runs change, if there is one, and shows the switch.
func switchCommand(a *app.App, cmd *cobra.Command, change func(context.Context, *purse) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		return withPurse(ctx, a, "", func(p *purse) error {
			if change != nil {
				if err := change(ctx, p); err != nil {
					return err
				}
			}
			return showSwitch(ctx, a, p.Set)
		})
	}
	return cmd
}

func showSwitch(ctx context.Context, a *app.App, set *stores.Set) error {
	state, err := set.Switch.Read(ctx)
	if err != nil {
		return err
	}
	where := strings.Join(set.SwitchNames, ", ")
	if state.On {
		a.Printf("The kill switch is ON (%s): %s\nNothing new is spent until `wakepurse guard resume`.\n", where, safetext.Line(state.Note))
	} else {
		a.Printf("The kill switch is off (%s).\n", where)
	}
	return app.Emit(a, struct {
		guard.SwitchState
		Paths []string `json:"paths"`
	}{state, set.SwitchNames})
}
