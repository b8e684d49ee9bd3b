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
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// stopCommand does what it can with a config that cannot be read, since a
// server that read it earlier may still be spending.
func stopCommand(a *app.App) *cobra.Command {
	var unread error
	cmd := &cobra.Command{
		Use: "stop [REASON]", Short: "Turn the kill switch on: nothing new is spent",
		Annotations: map[string]string{app.LoadsConfig: "yes"},
		PreRun:      func(*cobra.Command, []string) { unread = a.Load() },
	}
	return switchCommand(a, cmd, func(ctx context.Context, p *purse, args []string) error {
		reason := cmp.Or(strings.Join(args, " "), "no reason given")
		err := p.Switch.Stop(ctx, fmt.Sprintf("stopped by the operator (%s): %s", a.Now().UTC().Format(time.RFC3339), safetext.Line(reason)))
		if err == nil && unread != nil {
			return fmt.Errorf("%w\nThe kill switch is ON (%s), but not any switch or database that only this file names: mend it and stop again",
				unread, strings.Join(p.SwitchNames, ", "))
		}
		return errors.Join(err, unread)
	})
}

// switchCommand runs change, if there is one, and shows the switch.
func switchCommand(a *app.App, cmd *cobra.Command, change func(context.Context, *purse, []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		return withPurse(ctx, a, "", func(p *purse) error {
			if change != nil {
				if err := change(ctx, p, args); err != nil {
					return err
				}
			}
			state, err := p.Switch.Read(ctx)
			if err != nil {
				return err
			}
			where := strings.Join(p.SwitchNames, ", ")
			if state.On {
				a.Printf("The kill switch is ON (%s): %s\nNothing new is spent until `wakepurse guard resume`.\n", where, safetext.Line(state.Note))
			} else {
				a.Printf("The kill switch is off (%s).\n", where)
			}
			return app.Emit(a, struct {
				guard.SwitchState
				Paths []string `json:"paths"`
			}{state, p.SwitchNames})
		})
	}
	return cmd
}
