package liftcmd

import (
	"context"
	"fmt"
	"os"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/lift"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval"
)

func doctor(ctx context.Context, a *app.App) (findings []app.Finding) {
	check := func(when bool, name, fix string, do func() (detail string, err error)) {
		if !when {
			return
		}
		detail, err := do()
		findings = append(findings, app.Found("lift "+name, detail, err, fix))
	}
	check(a.IsSet(settings.LiftSources) || a.IsSet(settings.LiftSkillsRepo), "sources", "mend the setting; `wakepurse lift discover --help` lists the forms of a source", func() (string, error) {
		d, err := lift.Discovery(a.Values, nil)
		return fmt.Sprintf("%d sources for %d roles", len(d.Sources), len(d.Roles)), err
	})
	check(a.IsSet(settings.LiftTasksDir), "runner", "mend the task or the setting, or install the agent and bubblewrap", func() (string, error) {
		r, err := lift.Runner(a.Values, lift.RunOptions{})
		if err != nil {
			return "", err
		}
		limit := "no cost cap"
		if r.MaxCost.Known {
			limit = "a cap of $" + r.MaxCost.Value.String() + " a day, which one trial can pass"
		}
		return fmt.Sprintf("%d tasks for %s, %s", len(r.Tasks), r.Backend.Name(), limit), r.Backend.Check(ctx)
	})
	_, noStore := os.Stat(lift.StorePath(a.Values))
	check(noStore == nil, "store", "mend the row, or restore the file from a backup", func() (string, error) {
		report, err := lift.LocalReport(ctx, a.Values)
		return fmt.Sprintf("%d trials of %d skill sets", report.Trials, len(report.Groups)), err
	})
	check(a.IsSet(settings.LiftD1Database), "D1", fmt.Sprintf("check %s, %s and %s", settings.LiftD1Database, settings.LiftAccount, settings.LiftAPIToken), func() (string, error) {
		table, err := lift.D1(a.Values)
		if err == nil {
			_, _, err = table.Page(ctx, skilleval.Cursor{})
		}
		return "it answers", err
	})
	check(a.IsSet(settings.LiftR2Bucket), "R2", "set the key pair, or an API token", func() (string, error) {
		_, err := lift.Bucket(a.Values)
		return "it has credentials, which only `lift publish` tries", err
	})
	check(a.IsSet(settings.LiftHermesHome), "profiles", fmt.Sprintf("set %s to Hermes's folder", settings.LiftHermesHome), func() (string, error) {
		_, err := os.Stat(a.Get(settings.LiftHermesHome))
		return a.Get(settings.LiftHermesHome), err
	})
	return findings
}
