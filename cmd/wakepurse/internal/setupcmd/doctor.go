package setupcmd

import (
	"context"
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
		Args: cobra.NoArgs, Annotations: map[string]string{app.LoadsConfig: "yes"},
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
			a.Printf("%d checks, %d to mend.\n", len(findings), problems)
			err := app.Emit(a, struct {
				OK       bool          `json:"ok"`
				Findings []app.Finding `json:"findings"`
			}{problems == 0, findings})
			if err == nil && problems > 0 {
				return app.ErrReported
			}
			return err
		},
	}
}

func examine(ctx context.Context, a *app.App, systems []app.System) []app.Finding {
	path := a.State(settings.ConfigName)
	detail := path
	if _, err := os.Stat(path); err != nil {
		detail = "none; `wakepurse init` writes " + path
	}
	config := app.Found("config", detail, a.Load(), "edit that line; nothing runs until the file can be read")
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
