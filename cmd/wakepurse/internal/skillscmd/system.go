// Package skillscmd is the `wakepurse skills` commands.
package skillscmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
	_ "time/tzdata" // small servers often have no zone files

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// System is this package as the program sees it.
func System() app.System {
	return app.System{
		Commands: commands,
		Steps:    []app.Step{{Name: "skills", Run: wake, Sandbox: sandbox}},
		Doctor:   doctor,
	}
}

func commands(a *app.App) []*cobra.Command {
	group := &cobra.Command{Use: "skills", Short: "Keep a skill library under its ceiling, and lose nothing"}
	a.Flag(group, "library", settings.SkillsLibrary)
	a.Flag(group, "ceiling", settings.SkillsCeiling)
	a.Flag(group, "budget", settings.SkillsBudget)
	a.Flag(group, "timezone", settings.SkillsTimezone)
	a.Flag(group, "agents", settings.SkillsAgents)
	a.Flag(group, "manifests", settings.SkillsManifests)
	a.Flag(group, "backups", settings.SkillsBackups)
	group.AddCommand(auditCommand(a), showCommand(a), decideCommand(a), applyCommand(a), restoreCommand(a), landedCommand(a))
	aliases := map[string]string{
		"backup": "backups", "backup-dir": "backups", "backups-dir": "backups", "agents-dir": "agents", "tz": "timezone", "quiet": "routine",
		"expected": "expect", "skills": "expect", "expected-file": "expect-file", "file": "expect-file", "agent": "bot",
	}
	group.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(aliases[name], name))
	})
	return []*cobra.Command{group}
}

// session is one command's hold on a library.
type session struct {
	*skillfs.Library
	a      *app.App
	source string // how the library was chosen
	policy ceiling.Policy
	zone   *time.Location
}

func (s *session) now() time.Time { return s.a.Now().In(s.zone).Truncate(time.Second) }

func stateDir(a *app.App) string { return a.State("skills") }

func policyOf(a *app.App) (p ceiling.Policy, zone *time.Location, err error) {
	const most = 100_000_000
	if p.Ceiling, err = a.Int(settings.SkillsCeiling, 1, most); err != nil {
		return p, nil, err
	}
	if p.Budget, err = a.Int(settings.SkillsBudget, 1, most); err != nil {
		return p, nil, err
	}
	for _, item := range a.List(settings.SkillsThresholds) {
		n, err := strconv.Atoi(item)
		if err != nil || n < 1 {
			return p, nil, fmt.Errorf("%s holds %q: set whole numbers from 1 up", settings.SkillsThresholds, item)
		}
		p.Thresholds = append(p.Thresholds, n)
	}
	if zone, err = time.LoadLocation(a.Get(settings.SkillsTimezone)); err != nil {
		return p, nil, fmt.Errorf("%s is %q: set a zone such as America/Denver or UTC", settings.SkillsTimezone, a.Get(settings.SkillsTimezone))
	}
	return p, zone, nil
}

func placesOf(a *app.App) skillfs.Places {
	home := a.Getenv("HOME")
	if home == "" {
		return skillfs.Places{}
	}
	work, _ := os.Getwd() // without one, projects are not searched
	return skillfs.Places{Home: home, Work: work, HermesHome: disk.ExpandHome(a.Getenv("HERMES_HOME"))}
}

type lastAudited struct {
	Library string `json:"library"`
}

const lastVersion = 1

func lastPath(a *app.App) string { return filepath.Join(stateDir(a), "last.json") }

// known is the configured library, else the one last audited, else "".
func known(a *app.App) (string, error) {
	if dir := a.Get(settings.SkillsLibrary); dir != "" {
		return dir, nil
	}
	last, _, err := disk.LoadState[lastAudited](lastPath(a), lastVersion)
	return last.Library, err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// choose picks the library, and says how.
func choose(a *app.App, given string) (dir, source string, err error) {
	if given != "" {
		return disk.ExpandHome(given), "as given", nil
	}
	switch dir, err := known(a); {
	case err != nil:
		return "", "", err
	case a.IsSet(settings.SkillsLibrary):
		return dir, "as configured", nil
	case isDir(dir):
		return dir, "last audited", nil
	}
	root, err := placesOf(a).Find()
	if err != nil {
		return "", "", fmt.Errorf("%w; name the folder, or set %s", err, settings.SkillsLibrary)
	}
	return root.Dir, "found where " + root.Runtime + " keeps skills", nil
}

func open(ctx context.Context, a *app.App, given string) (s *session, err error) {
	s = &session{a: a}
	if s.policy, s.zone, err = policyOf(a); err != nil {
		return nil, err
	}
	var dir string
	if dir, s.source, err = choose(a, given); err != nil {
		return nil, err
	}
	cfg := skillfs.Config{State: stateDir(a), Backups: a.PathOr(settings.SkillsBackups, "skill-backups"), LinkDirs: placesOf(a).LinkDirs(dir), Now: s.now}
	for _, extra := range a.List(settings.SkillsLinkDirs) {
		cfg.LinkDirs = append(cfg.LinkDirs, disk.ExpandHome(extra))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*time.Minute, errors.New("another skills command is still running"))
	defer cancel()
	if s.Library, err = skillfs.Open(ctx, dir, cfg); err != nil {
		return nil, err
	}
	return s, nil
}

// bots lists the account's bots. It is nil, with a warning if a folder was
// expected, when they cannot be known.
func (s *session) bots() (ids []string, warning string) {
	dir := cmp.Or(s.a.Get(settings.SkillsAgents), s.AgentsDir)
	if beside := filepath.Join(filepath.Dir(s.Dir()), "agents"); !s.a.IsSet(settings.SkillsAgents) && !isDir(dir) && isDir(beside) && beside != s.Dir() {
		dir = beside
	}
	if dir == "" {
		return nil, ""
	}
	ids, err := skillfs.Agents(dir)
	if err != nil {
		return nil, "new bots cannot be noticed: " + err.Error()
	}
	if abs, err := filepath.Abs(dir); err == nil {
		s.AgentsDir = abs
	}
	return ids, ""
}

// Trend is a library's size over time.
type Trend struct {
	Library string
	Ceiling int
	Points  []ceiling.Point // oldest first
}

// History gives the trend of the configured or last audited library, which is
// empty if there is none. It takes no lock and changes nothing.
func History(a *app.App) (Trend, error) {
	dir, err := known(a)
	if err != nil || dir == "" {
		return Trend{}, err
	}
	m, err := skillfs.Recall(stateDir(a), dir)
	if err != nil || m.Snapshot == nil {
		return Trend{}, err
	}
	trend := Trend{dir, m.Snapshot.Ceiling, m.History}
	if a.IsSet(settings.SkillsCeiling) {
		p, _, err := policyOf(a)
		trend.Ceiling = p.Ceiling
		return trend, err
	}
	return trend, nil
}
