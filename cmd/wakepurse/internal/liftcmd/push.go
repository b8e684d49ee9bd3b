package liftcmd

import (
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
)

func pushCommand(a *app.App) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "push", Short: "Send D1 the trials that it lacks, and fetch those of other machines", Args: cobra.NoArgs,
		Long: `Send D1 the trials that it lacks, 1,000 to a request, and fetch those of other
machines. It needs lift.d1_database, CLOUDFLARE_ACCOUNT_ID and CLOUDFLARE_API_TOKEN.
While D1 is down, trials wait on this machine.`,
		Example: "  wakepurse lift push\n  wakepurse lift push --all",
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := jobs(a).Push(cmd.Context(), all)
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
