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
	var routine, brief bool
	cmd := &cobra.Command{
		Use:   "audit [DIR]",
		Short: "Count the skills, find duplicates and propose merges; changes no skill",
		Args:  cobra.MaximumNArgs(1),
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
				return write(a, a.Stdout, skills.Report(s.Result(r), !brief))
			})
		},
	}
	cmd.Flags().BoolVar(&routine, "routine", false, "print nothing when nothing has changed")
	cmd.Flags().BoolVar(&brief, "brief", false, "sum up each proposal, and leave the full drafts to 'skills show'")
	return cmd
}

// write prints text for people, and fails if it did not get out.
func write(a *app.App, to io.Writer, text string) error {
	if _, err := io.WriteString(to, a.Clean(text)); err != nil {
		return fmt.Errorf("print the report: %w", err)
	}
	return nil
}
