package liftcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/hermes"
	"github.com/wakepurse/wakepurse/skilleval/sources"
)

type syncResult struct {
	Home     string           `json:"hermes_home"`
	DryRun   bool             `json:"dry_run"`
	Profiles []hermes.Changes `json:"profiles"`
	Error    string           `json:"error,omitempty"`
}

func syncCommand(a *app.App) *cobra.Command {
	var adopted, dryRun bool
	cmd := &cobra.Command{
		Use:   "sync [REPOSITORY]",
		Short: "Install the skills repository's bundles into Hermes profiles",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			repo := cmp.Or(strings.Join(args, ""), a.Get(settings.LiftSkillsRepo))
			if adopted {
				repo = ""
			} else if repo == "" {
				return fmt.Errorf("there is no skills repository: name one, set %s, or pass --adopted", settings.LiftSkillsRepo)
			}
			result, err := syncProfiles(cmd.Context(), a, repo, dryRun)
			if result.Profiles == nil && err != nil {
				return err
			}
			return errors.Join(err, app.Emit(a, result))
		},
	}
	cmd.Flags().BoolVar(&adopted, "adopted", false, "install each role's best adopted bundle instead")
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "say what would change, and change nothing")
	bind(a, cmd, settings.LiftSkillsRepo, settings.LiftHermesHome, settings.LiftRoles, settings.LiftMaxSkills)
	return cmd
}

// syncProfiles installs the bundles of repo or, with none, the adopted ones.
// A role that fails is left as it was, and the others go on.
func syncProfiles(ctx context.Context, a *app.App, repo string, dryRun bool) (r syncResult, err error) {
	r = syncResult{Home: cmp.Or(a.Get(settings.LiftHermesHome), a.Getenv("HERMES_HOME"), disk.ExpandHome("~/.hermes")), DryRun: dryRun}
	if root, _, inProfile := strings.Cut(r.Home, "/.hermes/profiles/"); inProfile { // as inside a running agent
		r.Home = root + "/.hermes"
	}
	if !exists(r.Home) {
		return r, fmt.Errorf("there is no Hermes folder at %s: set %s", r.Home, settings.LiftHermesHome)
	}
	limit, err := skillCap(a)
	if err != nil {
		return r, err
	}
	list, err := toInstall(ctx, a, repo)
	if err != nil {
		return r, err
	}
	changed := false
	for _, bundle := range list {
		var c hermes.Changes
		failed := bundle.Check(limit)
		if failed == nil {
			c, failed = hermes.Sync(ctx, r.Home, bundle, dryRun)
		}
		if err = errors.Join(err, failed); failed != nil {
			r.Error = err.Error()
			continue
		}
		r.Profiles = append(r.Profiles, c)
		for i, names := range [][]string{c.Installed, c.Updated, c.Removed, c.Kept} {
			if changed = changed || len(names) > 0; len(names) > 0 {
				a.Printf("%s: %s %s\n", c.Role, []string{"installed", "updated", "removed", "left alone, as someone else added or changed it:"}[i], strings.Join(names, ", "))
			}
		}
	}
	if dryRun {
		a.Printf("This was a dry run, and nothing changed.\n")
	} else if !changed && err == nil {
		a.Printf("The profiles in %s are up to date.\n", r.Home)
	}
	return r, err
}

func toInstall(ctx context.Context, a *app.App, repo string) (list []skilleval.Bundle, err error) {
	wanted, err := roles(a)
	if err != nil {
		return nil, err
	}
	if repo != "" {
		src, err := parseSource(a, repo)
		if err != nil {
			return nil, err
		}
		return sources.ReadRepository(ctx, src, wanted)
	}
	report, _, err := scoreFleet(ctx, a, filter{})
	if err != nil {
		return nil, err
	}
	for _, role := range wanted {
		// The best is the one surest to help, of those for the model in use.
		var best *skilleval.Group
		retired := false
		for _, g := range report.Groups {
			retired = retired || g.Role == role.Name && g.Verdict == skilleval.Retire
			if g.Role == role.Name && g.Verdict == skilleval.Adopt && g.Model == cmp.Or(a.Get(settings.LiftModel), g.Model) && (best == nil || g.CILow > best.CILow) {
				best = &g
			}
		}
		if best == nil {
			if retired { // what was once adopted may be what is now retired
				list = append(list, skilleval.Bundle{Role: role.Name})
			}
			continue
		}
		pinned := sources.Pinned{Role: role.Name}
		for _, id := range best.SkillIDs {
			pin, err := library(a).Pin(id)
			if err != nil {
				return nil, fmt.Errorf("the adopted bundle of %s: %w", role.Name, err)
			}
			pinned.Skills = append(pinned.Skills, pin)
		}
		bundle, err := library(a).Bundle(pinned)
		if err != nil {
			return nil, err
		}
		list = append(list, bundle)
	}
	return list, nil
}
