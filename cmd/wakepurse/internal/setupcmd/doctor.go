package setupcmd

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Doctor is the command that checks the set-up of every system.
func Doctor(a *app.App, systems []app.System) *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check keys, paths and services, without spending, and say how to mend them",
		Example: "  wakepurse doctor",
		Args:    cobra.NoArgs, Annotations: map[string]string{app.LoadsConfig: "yes"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings, problems := examine(cmd.Context(), a, systems), 0
			for _, f := range findings {
				if f.Fix == "" {
					a.Printf("ok       %s: %s\n", f.Check, safetext.Line(f.Detail))
					continue
				}
				problems++
				a.Printf("PROBLEM  %s: %s\n         to mend: %s\n", f.Check, safetext.Line(f.Detail), safetext.Line(f.Fix))
			}
			next := nextStep(findings)
			a.Printf("%d checks, %d to mend.\nNext: %s\n", len(findings), problems, safetext.Line(next))
			err := app.Emit(a, struct {
				OK       bool          `json:"ok"`
				Findings []app.Finding `json:"findings"`
				Next     string        `json:"next"`
			}{problems == 0, findings, next})
			if err == nil && problems > 0 {
				return app.ErrReported
			}
			return err
		},
	}
}

// nextStep is the first thing to mend, or else to set up.
func nextStep(findings []app.Finding) string {
	var fix, next string
	for _, f := range findings {
		fix = cmp.Or(fix, f.Fix)
		next = cmp.Or(next, f.Next)
	}
	return cmp.Or(fix, next, "run `wakepurse wake` on a timer, or keep `wakepurse serve` running")
}

func examine(ctx context.Context, a *app.App, systems []app.System) []app.Finding {
	path := a.State(settings.ConfigName)
	config := app.Found("config", path, a.Load(), "edit that line; nothing runs until the file can be read")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		config = app.Finding{Check: "config", Detail: "none, so only variables and defaults apply", Next: "`wakepurse init` writes a config with safe limits"}
	}
	findings := []app.Finding{config, app.Writable("state folder", a.Dir)}
	if config.Fix != "" {
		return findings
	}
	if a.ConfigHasSecret() {
		findings = append(findings, app.Private("config mode", path))
	}
	for _, s := range systems {
		if s.Doctor != nil {
			findings = append(findings, s.Doctor(ctx, a)...)
		}
	}
	return findings
}
