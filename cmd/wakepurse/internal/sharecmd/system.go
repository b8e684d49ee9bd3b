// Package sharecmd is the `wakepurse share` commands.
package sharecmd

import (
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
)

// System is this package as the program sees it.
func System() app.System {
	return app.System{
		Commands: func(a *app.App) []*cobra.Command {
			group := &cobra.Command{
				Use: "share", Short: "Rent out idle skills on AgentBnB, and price them",
				Example: "  wakepurse share init\n  wakepurse share run --dry-run\n  wakepurse share quote --target 10",
			}
			group.AddCommand(initCommand(a), runCommand(a), quoteCommand(a))
			return []*cobra.Command{group}
		},
		Doctor: doctor,
	}
}
