package loop

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/hermes"
	"github.com/wakepurse/wakepurse/skilleval/sources"
)

// Synced is what Sync did. Error is set if some roles failed, and Profiles has the rest.
type Synced struct {
	Home     string           `json:"hermes_home"`
	DryRun   bool             `json:"dry_run"`
	Profiles []hermes.Changes `json:"profiles"`
	Error    string           `json:"error,omitempty"`
}

// Sync installs the bundles of Discovery.Repository into the Hermes profiles.
// With no repository it installs what [skilleval.Report.Choose] gives for
// Runner.Model. A role that fails is left as it was, and the others go on.
func (l Loop) Sync(ctx context.Context, dryRun bool) (Synced, error) {
	result := Synced{Home: l.HermesHome, DryRun: dryRun}
	l, err := l.withDefaults()
	if err != nil {
		return result, err
	}
	if _, err := os.Stat(l.HermesHome); err != nil {
		return result, fmt.Errorf("loop: HermesHome: %w", err)
	}
	bundles, err := l.toInstall(ctx)
	if err != nil {
		return result, err
	}
	var failures []error
	for _, bundle := range bundles {
		if err := bundle.Check(l.Discovery.MaxSkills); err != nil {
			failures = append(failures, err)
			continue
		}
		changes, err := hermes.Sync(ctx, l.HermesHome, bundle, dryRun)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		result.Profiles = append(result.Profiles, changes)
	}
	err = errors.Join(failures...)
	result.Error = errorText(err)
	return result, err
}

func (l Loop) toInstall(ctx context.Context) ([]skilleval.Bundle, error) {
	if repo := l.Discovery.Repository; repo != nil {
		return sources.ReadRepository(ctx, *repo, l.Discovery.Roles)
	}
	report, _, err := l.Score(ctx, nil)
	if err != nil {
		return nil, err
	}
	var bundles []skilleval.Bundle
	for _, role := range l.Discovery.Roles {
		ids, decided := report.Choose(role.Name, l.Runner.Model)
		if !decided {
			continue
		}
		bundle, err := l.adoptedBundle(role.Name, ids)
		if err != nil {
			return nil, err
		}
		bundles = append(bundles, bundle)
	}
	return bundles, nil
}

func (l Loop) adoptedBundle(role string, skillIDs []string) (skilleval.Bundle, error) {
	pinned := sources.Pinned{Role: role}
	for _, id := range skillIDs {
		pin, err := l.library().Pin(id)
		if err != nil {
			return skilleval.Bundle{}, fmt.Errorf("the adopted bundle of %s: %w", role, err)
		}
		pinned.Skills = append(pinned.Skills, pin)
	}
	return l.library().Bundle(pinned)
}
