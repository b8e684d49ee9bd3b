package skillscmd

import (
	"context"
	"io"
	"strings"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
)

// Step is the audit as the command line's wake runs it. A wake prints a step's
// lines after the step has ended, too late to learn whether they got out. So
// this step prints what must be delivered itself.
func Step(a *app.App) wakepurse.Step {
	step := skills.StepShowing(a.Values, func(lines, notices []string) error {
		if a.JSON {
			return writeLines(a, a.Stderr, notices)
		}
		return writeLines(a, a.Stdout, lines)
	})
	return wakepurse.Step{Name: step.Name, Run: func(ctx context.Context) (wakepurse.Outcome, error) {
		outcome, err := step.Run(ctx)
		if !a.JSON {
			outcome.Lines = nil // they are printed
		}
		return outcome, err
	}}
}

func writeLines(a *app.App, to io.Writer, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	return write(a, to, "[skills] "+strings.Join(lines, "\n[skills] ")+"\n")
}
