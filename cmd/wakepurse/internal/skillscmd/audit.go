package skillscmd

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
)

func auditCommand(a *app.App) *cobra.Command {
	var routine, full bool
	cmd := &cobra.Command{
		Use:   "audit [DIR]",
		Short: "Count the skills, see which are used, and find those that overlap; changes no skill",
		Long: `Count the skills, see which are used, and find those that overlap. No skill is changed.

A folder with a SKILL.md is one skill, with all that is nested in it. A folder
with skills up to 6 levels below it counts as those. Any other top-level folder
counts as one and is flagged, as is a skill file that is unreadable or over 1 MiB.
A link to a counted skill adds nothing, and what a link elsewhere leads to is
counted and never changed. Dangling links, loose files, hidden folders,
node_modules, venv and __pycache__ count as nothing, and so does a version of a
plugin that is not installed. Broken front matter changes no count, but the
report warns that a runtime may skip such a skill.

The band is "room" under 80% of the ceiling, "near_ceiling" from there, and
"at_or_over" from the ceiling on.

The listing is the names and descriptions that a runtime puts in every prompt. For
Claude Code and Codex it counts their markup and their built-in and plugin skills,
and goes by their own last listing if there is one. For other runtimes the real
size is larger than the one shown. Manual-only skills take none of it.

Use is read from ~/.claude (or $CLAUDE_CONFIG_DIR) and ~/.codex (or $CODEX_HOME),
if that runtime loads this library. Only names, counts and times are kept.

A notice for a threshold comes once, and again after the count has dropped below
it. If it cannot be delivered, the audit exits 1 and the notice stays owed.`,
		Example: "  wakepurse skills audit ~/.claude/skills\n  wakepurse skills audit --full",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := open(cmd.Context(), a, strings.Join(args, ""))
			if err != nil {
				return err
			}
			defer s.Close()
			return s.Audit(cmd.Context(), func(r ceiling.Report) error {
				switch {
				case a.JSON:
					return app.Emit(a, s.Result(r))
				case routine && !r.Changed:
					return nil
				}
				return write(a, a.Stdout, s.here(skills.Report(s.Result(r), full)))
			})
		},
	}
	cmd.Flags().BoolVar(&routine, "routine", false, "print nothing when nothing has changed")
	cmd.Flags().BoolVar(&full, "full", false, "print every draft and every warning")
	cmd.Flags().Bool("brief", false, "give each item a few lines, as is done unless --full is given")
	return cmd
}

// write prints text for people, and fails if it did not get out.
func write(a *app.App, to io.Writer, text string) error {
	if _, err := io.WriteString(to, a.Clean(text)); err != nil {
		return fmt.Errorf("print the report: %w", err)
	}
	return nil
}
