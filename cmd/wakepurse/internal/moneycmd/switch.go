package moneycmd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/internal/configured/books"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// stopCommand does what it can with a config or an env file that cannot be read,
// since a server that read them earlier may still be spending.
func stopCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "stop [REASON]", Short: "Turn the kill switch on: nothing new is spent",
		Example:     "  wakepurse guard stop\n  wakepurse guard stop checking a strange payment",
		Annotations: map[string]string{app.LoadsConfig: "yes"},
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			unread := a.Load()
			p, err := money.OpenFor(ctx, a.Values, "")
			if err != nil {
				return err
			}
			defer p.Close()
			reason := strings.Join(args, " ")
			err = p.Stop(ctx, reason)
			names := switchNames(p)
			if unread != nil {
				names = append(names, stopOwnSwitch(ctx, a, reason)...)
			}
			switch where := strings.Join(names, ", "); {
			case errors.Is(err, wakepurse.ErrOnlyMachineStopped):
				return errors.Join(unread, fmt.Errorf("%w (%s): stop again when the database is back, and resume on this machine", err, strings.Join(p.Books.SwitchFiles, ", ")))
			case errors.Is(err, wakepurse.ErrOnlyFleetStopped):
				return errors.Join(unread, fmt.Errorf("%w\nThe database's kill switch is ON all the same", err))
			case err != nil:
				return errors.Join(unread, err)
			case unread != nil:
				return fmt.Errorf("%w\nThe kill switch is ON (%s), but not any switch or database that only this file names: mend it and stop again", unread, where)
			case p.Broken.Books != nil:
				return fmt.Errorf("%w\nThe kill switch is ON (%s) all the same", p.Broken.Books, where)
			}
			return showSwitch(ctx, a, p)
		},
	}
}

// stopOwnSwitch turns on the switch that `init` would have named, in a config that cannot be
// read now. It returns its path if that worked.
func stopOwnSwitch(ctx context.Context, a *app.App, reason string) []string {
	path, err := books.PlaceForOwnSwitch(ctx, a.Values)
	if err == nil {
		err = withPurseOf(ctx, a.With(settings.OwnSwitch, path), "", func(p *money.Purse) error { return p.Stop(ctx, reason) })
	}
	if err != nil {
		return nil
	}
	return []string{path}
}

func resumeCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "resume", Short: "Turn the kill switch off", Args: cobra.NoArgs,
		Example: "  wakepurse guard resume",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
				if err := p.Resume(cmd.Context()); err != nil {
					return err
				}
				return showSwitch(cmd.Context(), a, p)
			})
		},
	}
}

func switchStatusCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show the kill switch", Args: cobra.NoArgs,
		Example: "  wakepurse guard status",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error { return showSwitch(cmd.Context(), a, p) })
		},
	}
}

func switchNames(p *money.Purse) []string {
	if p.Books.DB == nil {
		return p.Books.SwitchFiles
	}
	return append([]string{"the database"}, p.Books.SwitchFiles...)
}

func showSwitch(ctx context.Context, a *app.App, p *money.Purse) error {
	state, err := p.KillSwitch(ctx)
	if err != nil {
		return err
	}
	where := strings.Join(switchNames(p), ", ")
	var live []spend.Hold
	if state.On {
		why := state.Note
		if state.Automatic() { // whose amounts may be stale
			why = "the books halted; `wakepurse status` shows what is left to mend"
		}
		a.Printf("The kill switch is ON (%s): %s\nThe agent is stopped, and spends nothing new until `wakepurse guard resume`.\n", where, safetext.Line(why))
		live = printLive(ctx, a, p)
	} else {
		printSwitchOff(ctx, a, p, where)
	}
	return app.Emit(a, struct {
		guard.SwitchState
		Paths []string     `json:"paths"`
		Live  []spend.Hold `json:"live,omitempty"`
	}{state, switchNames(p), live})
}

func printSwitchOff(ctx context.Context, a *app.App, p *money.Purse, where string) {
	if v, _ := p.Solvent(ctx, ""); !v.Allowed && !errors.Is(p.Broken.Wallet, wakepurse.ErrNoWallet) {
		a.Printf("The kill switch is off, but the agent still spends nothing: %s. `wakepurse status` gives the way out.\n", safetext.Line(v.Detail))
	} else {
		a.Printf("The kill switch is off, so the agent runs.\n")
	}
	if where == killswitch.DefaultPath {
		a.Printf("All your agents share that switch (%s). For one of its own, set %s.\n", where, settings.OwnSwitch.Key)
	}
}

// printLive lists what was signed before a stop. The stop stands even if the
// journal cannot be read.
func printLive(ctx context.Context, a *app.App, p *money.Purse) (live []spend.Hold) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	open, err := p.Holds(ctx, true)
	for _, h := range open {
		if h.State == spend.Signed {
			a.Printf("%s\n", describe.Live(h))
			live = append(live, h)
		}
	}
	if err != nil {
		a.Warnf("note: transfers that are signed already may still land, and could not be listed: %s\n", safetext.Line(err.Error()))
	}
	return live
}
