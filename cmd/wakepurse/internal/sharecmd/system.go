// Package sharecmd is the `wakepurse share` commands.
package sharecmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/share"
)

// System is this package as the program sees it.
func System() app.System {
	return app.System{
		Commands: func(a *app.App) []*cobra.Command {
			group := &cobra.Command{Use: "share", Short: "Rent out idle skills on AgentBnB, and price them"}
			group.AddCommand(runCommand(a), quoteCommand(a))
			return []*cobra.Command{group}
		},
		Steps: []app.Step{{
			Name: "share",
			Run: func(ctx context.Context, a *app.App) (wakepurse.Outcome, error) {
				return share.StepReading(a.Values, a.Stdin).Run(ctx)
			},
			Sandbox: func(ctx context.Context, a *app.App) (wakepurse.Outcome, error) {
				return share.SandboxStep(a.Values).Run(ctx)
			},
		}},
		Doctor: doctor,
	}
}
