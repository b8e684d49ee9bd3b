package liftcmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/sources"
)

type discoverResult struct {
	sources.Result
	Lock  string `json:"lock"`
	Error string `json:"error,omitempty"`
}

func discoverCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discover [SOURCE...]",
		Short: "Search the sources, and pin a bundle of skills for each role",
		Long: `Search the sources, and pin a bundle of skills for each role.

A source is a folder, a git address (with #REF if need be), a Markdown list of
links, or one of skillsbench, skillnet, clawhub, awesome, skillcorpus and
lobehub; "public" is those six. NAME=ADDRESS finds one of them elsewhere, and
git=, list= or folder= says what an address is.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := discover(cmd.Context(), a, args)
			if result.Sources == nil {
				return err
			}
			return errors.Join(err, app.Emit(a, result))
		},
	}
	bind(a, cmd, settings.LiftSources, settings.LiftRoles, settings.LiftMaxSkills, settings.LiftSkillsRepo, settings.LiftMaxPages, settings.LiftLockPath, settings.LiftGithubURL)
	return cmd
}

func discovery(a *app.App, names []string) (d sources.Discovery, err error) {
	var errs [3]error
	d.Roles, errs[0] = roles(a)
	d.MaxSkills, errs[1] = skillCap(a)
	d.MaxPages, errs[2] = a.Int(settings.LiftMaxPages, 1, 1000)
	if err := errors.Join(errs[:]...); err != nil {
		return d, err
	}
	if d.LobeHub = (sources.Login{ClientID: a.Get(settings.LiftLobeID), ClientSecret: a.Get(settings.LiftLobeSecret)}); a.IsSet(settings.LiftLobeID) != a.IsSet(settings.LiftLobeSecret) {
		return d, fmt.Errorf("set both %s and %s, or neither", settings.LiftLobeID, settings.LiftLobeSecret)
	}
	if len(names) == 0 {
		names = a.List(settings.LiftSources)
	}
	if d.GitHub = a.Get(settings.LiftGithubURL); a.IsSet(settings.LiftSkillsRepo) {
		repo, err := parseSource(a, a.Get(settings.LiftSkillsRepo))
		if err != nil {
			return d, fmt.Errorf("%s: %w", settings.LiftSkillsRepo, err)
		}
		d.Repository = &repo
	} else if len(names) == 0 {
		d.Sources = sources.Public()
	}
	for _, name := range names {
		if strings.EqualFold(name, "public") {
			d.Sources = append(d.Sources, sources.Public()...)
			continue
		}
		src, err := parseSource(a, name)
		if err != nil && strings.Contains(name, "/") && !strings.ContainsAny(name, "=:") {
			// A folder that has gone is a dead source like any other.
			src, err = sources.Parse("folder=" + name)
		}
		if err != nil {
			return d, err
		}
		d.Sources = append(d.Sources, src)
	}
	return d, nil
}

func discover(ctx context.Context, a *app.App, names []string) (r discoverResult, err error) {
	d, err := discovery(a, names)
	if err != nil {
		return r, err
	}
	report, _, err := scoreFleet(ctx, a, filter{})
	if err != nil {
		return r, err
	}
	d.Skip = map[string][]string{}
	for _, g := range report.Groups {
		if g.Verdict == skilleval.Retire {
			d.Skip[g.Role] = append(d.Skip[g.Role], g.SkillIDs...)
		}
	}
	r.Lock = library(a).Lock
	r.Result, err = d.Run(ctx, library(a))
	for _, s := range r.Sources {
		if s.Error != "" {
			a.Warnf("warning: %s: %s\n", s.Source, safetext.Line(s.Error))
			if strings.HasPrefix(s.Source, "lobehub") && s.NeedsLogin {
				a.Warnf("The login is %s and %s.\n", settings.LiftLobeID, settings.LiftLobeSecret)
			}
			continue
		}
		line := fmt.Sprintf("%s: %d candidates", s.Source, s.Candidates)
		if s.Unsupported > 0 {
			line += fmt.Sprintf(", %d links not to GitHub passed over", s.Unsupported)
		}
		if s.Truncated {
			line += ", and more past --max-pages"
		}
		a.Printf("%s\n", line)
	}
	for _, rejected := range r.Rejected {
		a.Printf("rejected %s: %s\n", safetext.Line(rejected.Origin), safetext.Line(rejected.Reason))
	}
	if err != nil {
		r.Error = err.Error()
		return r, err
	}
	for _, b := range r.Bundles {
		line := "no skill fits"
		if len(b.Skills) > 0 {
			var ids []string
			for _, pin := range b.Skills {
				ids = append(ids, pin.ID)
			}
			line = strings.Join(ids, ", ")
		}
		a.Printf("%-11s %s\n", b.Role, line)
	}
	a.Printf("Pinned in %s; %d duplicates dropped.\n", r.Lock, r.Duplicates)
	return r, nil
}
