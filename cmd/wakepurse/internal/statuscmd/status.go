// Package statuscmd is `wakepurse status`.
package statuscmd

import (
	"fmt"
	"io"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/status"
)

// Command shows the agent on one screen.
func Command(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show on one screen how the agent is doing, and what needs you", Args: cobra.NoArgs,
		Long: `Show on one screen how the agent is doing, and what needs you.

It changes nothing, and works with the node down. It exits 0 for a stopped agent too:
a script reads "halted" and "needs_you" from --json. NO_COLOR turns the colours off.`,
		Example: "  wakepurse status\n  wakepurse status --json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			screen, err := status.Gather(cmd.Context(), a.Values)
			if err != nil {
				return err
			}
			screen = screen.InFolder(a.NamedDir())
			if a.JSON {
				return app.Emit(a, screen)
			}
			_, err = io.WriteString(a.Stdout, render(screen, a.Painter()))
			return err
		},
	}
}

func render(s status.Screen, paint func(app.Style, string) string) string {
	var b strings.Builder
	state, why := s.Headline()
	style := app.Good
	if s.Halted {
		style = app.Bad
	}
	fmt.Fprintf(&b, "%s %s\n\n", paint(style, state+"."), paint(app.Plain, why))
	for _, row := range s.Rows() {
		fmt.Fprintf(&b, "  %s %s\n", paint(app.Faint, fmt.Sprintf("%-10s", row.Label)), paint(app.Plain, row.Value))
	}
	if len(s.NeedsYou) == 0 {
		return b.String() + "\nNothing needs you.\n"
	}
	fmt.Fprintf(&b, "\n%s\n", paint(app.Warning, "Needs you"))
	for i, need := range s.NeedsYou {
		const indent, width = "     ", 94
		text := paint(app.Plain, need.Text)
		if !strings.Contains(text, "`") { // a command must stay on one line
			text = strings.ReplaceAll(wordwrap.WrapString(text, width), "\n", "\n"+indent)
		}
		fmt.Fprintf(&b, "%3d. %s\n%s%s\n", i+1, text, indent, paint(app.Command, need.Command))
	}
	return b.String()
}
