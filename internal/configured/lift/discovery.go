package lift

import (
	"errors"
	"fmt"
	"strings"

	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval/sources"
)

// Discovery is a search of the named sources or, with none, the configured ones.
func Discovery(v *settings.Values, names []string) (sources.Discovery, error) {
	d, badShape := bundleShape(v)
	maxPages, badPages := v.Int(settings.LiftMaxPages, 1, 1000)
	if err := errors.Join(badShape, badPages); err != nil {
		return d, err
	}
	d.MaxPages = maxPages
	d.GitHub = v.Get(settings.LiftGithubURL)
	d.LobeHub = sources.Login{ClientID: v.Get(settings.LiftLobeID), ClientSecret: v.Get(settings.LiftLobeSecret)}
	if v.IsSet(settings.LiftLobeID) != v.IsSet(settings.LiftLobeSecret) {
		return d, fmt.Errorf("set both %s and %s, or neither", settings.LiftLobeID, settings.LiftLobeSecret)
	}
	if len(names) == 0 {
		names = v.List(settings.LiftSources)
	}
	if v.IsSet(settings.LiftSkillsRepo) {
		repo, err := parseSource(v, v.Get(settings.LiftSkillsRepo))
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
		src, err := parseSource(v, name)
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
