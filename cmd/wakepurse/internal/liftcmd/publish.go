package liftcmd

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval/loop"
)

func publishCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish [FOLDER]",
		Short: "Write the catalog, as Markdown and JSON, to a folder or to R2",
		Long: `Write catalog.md and catalog.json to a folder, or to lift.r2_bucket. R2 is written
through its S3 API if the key pair is set, and otherwise with the API token.

The Worker in skilleval/worker serves them: / and /catalog.md, /api/verdicts, and
/api/trials, which takes agent_role, task_id, variant, model, repo, skill_id, since,
until, limit (100, at most 1,000) and cursor, and gives trials and next_cursor.
"npx wrangler secret put API_TOKEN" makes every request need that bearer token.`,
		Example: "  wakepurse lift publish ./site",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := jobs(a).Publish(cmd.Context(), strings.Join(args, ""))
			err = printPublished(a, &result, err)
			if err != nil {
				return err
			}
			return app.Emit(a, result)
		},
	}
	bind(a, cmd, settings.LiftCatalogDir, settings.LiftR2Bucket)
	return cmd
}

func printPublished(a *app.App, r *loop.Published, err error) error {
	if err == nil {
		a.Printf("Published %d skill sets to %s\n", r.Sets, strings.Join(r.Written, ", "))
	}
	return err
}
