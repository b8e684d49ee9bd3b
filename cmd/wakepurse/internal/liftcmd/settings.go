package liftcmd

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/sources"
)

// bind gives cmd a flag for each setting, named after its key.
func bind(a *app.App, cmd *cobra.Command, list ...settings.Setting) {
	for _, s := range list {
		name := strings.ReplaceAll(strings.TrimPrefix(s.Key, "lift."), "_", "-")
		a.Flag(cmd, name, s)
		switch flag := cmd.PersistentFlags().Lookup(name); {
		case s.Kind == settings.List:
			flag.Value = &repeatable{}
		case s == settings.LiftOffline:
			flag.NoOptDefVal = "true"
		}
	}
}

// repeatable is a flag of a list, which may be given more than once.
type repeatable []string

func (r *repeatable) Set(value string) error { *r = append(*r, value); return nil }
func (r *repeatable) String() string         { return strings.Join(*r, ",") }
func (r *repeatable) Type() string           { return "list" }

// flagName maps the other natural spellings of a flag to its name.
func flagName(name string) string {
	name = strings.ReplaceAll(name, "_", "-")
	for _, spellings := range [][]string{
		{"roles", "role"}, {"sources", "source"}, {"skills-repo", "from"}, {"tasks", "tasks-dir", "task"}, {"mounts", "mount"},
		{"max-cost-usd", "max-cost", "cost-cap"}, {"token-price-usd", "token-price"}, {"trials", "repeats"}, {"catalog-dir", "out"},
		{"no-isolation", "no-sandbox", "unisolated"}, {"skills", "skill-ids", "skills-dir", "bundle"}, {"arm", "variant"}, {"now", "force"},
	} {
		if slices.Contains(spellings, name) {
			return spellings[0]
		}
	}
	return name
}

func roles(a *app.App) ([]skilleval.Role, error) {
	var list []skilleval.Role
	for _, text := range a.List(settings.LiftRoles) {
		role, err := skilleval.ParseRole(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", settings.LiftRoles, err)
		}
		if !slices.ContainsFunc(list, func(r skilleval.Role) bool { return r.Name == role.Name }) {
			list = append(list, role)
		}
	}
	if list == nil {
		list = skilleval.DefaultRoles()
	}
	return list, nil
}

func skillCap(a *app.App) (int, error) { return a.Int(settings.LiftMaxSkills, 1, 100) }

func library(a *app.App) sources.Library {
	return sources.Library{Dir: a.State("lift", "skills"), Lock: a.PathOr(settings.LiftLockPath, "lift/skills.lock.json")}
}

// parseSource also finds a relative path in the state folder, beside wakepurse.toml.
func parseSource(a *app.App, text string) (sources.Source, error) {
	src, err := sources.Parse(disk.ExpandHome(text))
	if _, missing := os.Stat(a.State(text)); err != nil && missing == nil && filepath.IsLocal(text) {
		return sources.Parse(a.State(text))
	}
	return src, err
}

func scoring(a *app.App) (o skilleval.Options, err error) {
	if o.Seed, err = strconv.ParseUint(a.Get(settings.LiftSeed), 10, 64); err != nil {
		return o, fmt.Errorf("%s is %q: set a whole number", settings.LiftSeed, a.Get(settings.LiftSeed))
	}
	if o.MinTasks, err = a.Int(settings.LiftMinTasks, skilleval.MinTasks, math.MaxInt32); err != nil {
		return o, err
	}
	percent, err := a.Int(settings.LiftMinCoverage, 100*skilleval.MinCoverage, 100)
	o.MinCoverage = float64(percent) / 100
	return o, err
}
