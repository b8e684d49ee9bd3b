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
)

var (
	library = app.Setting{Key: "skills.library", Env: "WAKEPURSE_SKILLS_LIBRARY", Kind: app.Path,
		Doc: "Folder of skills to audit; without it, the one last audited, else the first that a known runtime keeps."}
	ceilingAt = app.Setting{Key: "skills.ceiling", Env: "WAKEPURSE_SKILLS_CEILING", Default: strconv.Itoa(ceiling.DefaultCeiling),
		Doc: "Number of skills at which the host refuses new ones."}
	thresholds = app.Setting{Key: "skills.thresholds", Env: "WAKEPURSE_SKILLS_THRESHOLDS", Kind: app.List,
		Doc: "Counts to ping at; without it, 25, 50, 75, 90 and 100 percent of the ceiling."}
	budget = app.Setting{Key: "skills.budget", Env: "WAKEPURSE_SKILLS_BUDGET", Default: strconv.Itoa(ceiling.DefaultBudget),
		Doc: "Characters that the runtime spends on listing skill names and descriptions."}
	timezone = app.Setting{Key: "skills.timezone", Env: "WAKEPURSE_SKILLS_TIMEZONE", Default: "America/Denver",
		Doc: "Time zone of snapshots and of the dates on backups."}
	interval = app.Setting{Key: "skills.interval", Env: "WAKEPURSE_SKILLS_INTERVAL", Default: "12h",
		Doc: "Time after an audit before a wake runs the next."}
	agents = app.Setting{Key: "skills.agents", Env: "WAKEPURSE_SKILLS_AGENTS", Kind: app.Path,
		Doc: "Folder with one folder for each bot; without it, the one last used, else `agents` beside the library."}
	manifests = app.Setting{Key: "skills.manifests", Env: "WAKEPURSE_SKILLS_MANIFESTS", Kind: app.Path,
		Doc: "Folder of lists, each named for a bot's id, of the skills that it should bring."}
	backups = app.Setting{Key: "skills.backups", Env: "WAKEPURSE_SKILLS_BACKUPS", Kind: app.Path,
		Doc: "Folder for dated backups, outside the library; without it, `skill-backups` in the state folder."}
	linkDirs = app.Setting{Key: "skills.link_dirs", Env: "WAKEPURSE_SKILLS_LINK_DIRS", Kind: app.List,
		Doc: "Folders, besides the known runtimes', whose links into the library must not be left dangling."}
)

// System is this package as the program sees it.
func System() app.System {
	return app.System{
		Settings: []app.Setting{library, ceilingAt, thresholds, budget, timezone, interval, agents, manifests, backups, linkDirs},
		Commands: commands,
		Steps:    []app.Step{{Name: "skills", Run: wake, Sandbox: sandbox}},
		Doctor:   doctor,
	}
}

func commands(a *app.App) []*cobra.Command {
	group := &cobra.Command{Use: "skills", Short: "Keep a skill library under its ceiling, and lose nothing"}
	a.Flag(group, "library", library)
	a.Flag(group, "ceiling", ceilingAt)
	a.Flag(group, "budget", budget)
	a.Flag(group, "timezone", timezone)
	a.Flag(group, "agents", agents)
	a.Flag(group, "manifests", manifests)
	a.Flag(group, "backups", backups)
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
	if p.Ceiling, err = a.Int(ceilingAt, 1, most); err != nil {
		return p, nil, err
	}
	if p.Budget, err = a.Int(budget, 1, most); err != nil {
		return p, nil, err
	}
	for _, item := range a.List(thresholds) {
		n, err := strconv.Atoi(item)
		if err != nil || n < 1 {
			return p, nil, fmt.Errorf("%s holds %q: set whole numbers from 1 up", thresholds, item)
		}
		p.Thresholds = append(p.Thresholds, n)
	}
	if zone, err = time.LoadLocation(a.Get(timezone)); err != nil {
		return p, nil, fmt.Errorf("%s is %q: set a zone such as America/Denver or UTC", timezone, a.Get(timezone))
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
	if dir := a.Get(library); dir != "" {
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
	case a.IsSet(library):
		return dir, "as configured", nil
	case isDir(dir):
		return dir, "last audited", nil
	}
	root, err := placesOf(a).Find()
	if err != nil {
		return "", "", fmt.Errorf("%w; name the folder, or set %s", err, library)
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
	cfg := skillfs.Config{State: stateDir(a), Backups: a.PathOr(backups, "skill-backups"), LinkDirs: placesOf(a).LinkDirs(dir), Now: s.now}
	for _, extra := range a.List(linkDirs) {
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
	dir := cmp.Or(s.a.Get(agents), s.AgentsDir)
	if beside := filepath.Join(filepath.Dir(s.Dir()), "agents"); !s.a.IsSet(agents) && !isDir(dir) && isDir(beside) && beside != s.Dir() {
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
	if a.IsSet(ceilingAt) {
		p, _, err := policyOf(a)
		trend.Ceiling = p.Ceiling
		return trend, err
	}
	return trend, nil
}
