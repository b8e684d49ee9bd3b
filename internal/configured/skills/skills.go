// Package skills turns the skills.* settings into an open skillfs.Library and a
// step of a wake, and words an audit for people.
package skills

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
	_ "time/tzdata" // small servers often have no zone files

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/records"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Session is a hold on a library, until Close.
type Session struct {
	*skillfs.Library
	Now    func() time.Time // in the configured zone
	source string           // how the library was chosen
}

// Open opens the library in the folder given or, with none, the configured one,
// the one last audited, or the first that a known runtime keeps.
func Open(ctx context.Context, v *settings.Values, given string) (*Session, error) {
	policy, zone, err := Policy(v)
	if err != nil {
		return nil, err
	}
	if err := v.CheckSection("skills"); err != nil {
		return nil, err
	}
	dir, source, err := choose(v, given)
	if err != nil {
		return nil, err
	}
	cfg := skillfs.Config{
		State: StateDir(v), Backups: BackupsDir(v), LinkDirs: placesOf(v).LinkDirs(dir), Policy: policy, Agents: v.Get(settings.SkillsAgents),
		Now: func() time.Time { return v.Now().In(zone).Truncate(time.Second) },
		Notify: func(ctx context.Context, n skillfs.Notice) error {
			return v.Notify(ctx, notify.Notice{Kind: notify.Kind(n.Kind), ID: n.ID, Text: n.Text})
		},
	}
	cfg.Records = recordsOf(v)
	for _, extra := range v.List(settings.SkillsLinkDirs) {
		cfg.LinkDirs = append(cfg.LinkDirs, disk.ExpandHome(extra))
	}
	if lists := v.Get(settings.SkillsManifests); lists != "" {
		cfg.Manifests = skillfs.ManifestDir(lists)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*time.Minute, errors.New("another skills command is still running"))
	defer cancel()
	library, err := skillfs.Open(ctx, dir, cfg)
	if err != nil {
		return nil, err
	}
	return &Session{Library: library, Now: cfg.Now, source: source}, nil
}

// Result is an audit's report, and where it looked.
type Result struct {
	Library       string `json:"library"`
	LibrarySource string `json:"library_source"`
	AgentsDir     string `json:"agents_dir,omitzero"`
	ceiling.Report
}

// Result completes a report of this session.
func (s *Session) Result(r ceiling.Report) Result { return Result{s.Dir(), s.source, s.AgentsDir, r} }

// StateDir holds what is remembered of each library.
func StateDir(v *settings.Values) string { return v.State("skills") }

// BackupsDir holds the dated backups.
func BackupsDir(v *settings.Values) string { return v.PathOr(settings.SkillsBackups, "skill-backups") }

// Policy is the configured limits, and the zone of snapshots.
func Policy(v *settings.Values) (p ceiling.Policy, zone *time.Location, err error) {
	const most = 100_000_000
	p.Ceiling, err = v.Int(settings.SkillsCeiling, 1, most)
	if err != nil {
		return p, nil, err
	}
	if v.IsSet(settings.SkillsBudget) { // else the runtime's own listing may tell
		p.Budget, err = v.Int(settings.SkillsBudget, 1, most)
		if err != nil {
			return p, nil, err
		}
	}
	for _, item := range v.List(settings.SkillsThresholds) {
		n, err := strconv.Atoi(item)
		if err != nil || n < 1 {
			return p, nil, fmt.Errorf("%s holds %q: set whole numbers from 1 up", settings.SkillsThresholds, item)
		}
		p.Thresholds = append(p.Thresholds, n)
	}
	zone, err = time.LoadLocation(v.Get(settings.SkillsTimezone))
	if err != nil {
		return p, nil, fmt.Errorf("%s is %q: set a zone such as America/Denver or UTC", settings.SkillsTimezone, v.Get(settings.SkillsTimezone))
	}
	return p, zone, nil
}

// Known is the configured library, else the one last audited, else "".
func Known(v *settings.Values) (string, error) {
	if dir := v.Get(settings.SkillsLibrary); dir != "" {
		return dir, nil
	}
	return skillfs.LastAudited(StateDir(v))
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func placesOf(v *settings.Values) skillfs.Places {
	home := v.Getenv("HOME")
	if home == "" {
		return skillfs.Places{}
	}
	work, _ := os.Getwd() // without one, projects are not searched
	return skillfs.Places{Home: home, Work: work, HermesHome: disk.ExpandHome(v.Getenv("HERMES_HOME"))}
}

// recordsOf is the records of the runtimes in the user's home.
func recordsOf(v *settings.Values) (sources []records.Source) {
	folder := func(variable, usual string) string {
		if dir := v.Getenv(variable); dir != "" {
			return disk.ExpandHome(dir)
		}
		if home := v.Getenv("HOME"); home != "" {
			return filepath.Join(home, usual)
		}
		return ""
	}
	stateOf := func(dir string) string {
		return filepath.Join(StateDir(v), fmt.Sprintf("use-%.8x.json", sha256.Sum256([]byte(dir))))
	}
	if dir := folder("CLAUDE_CONFIG_DIR", ".claude"); dir != "" {
		sources = append(sources, records.ClaudeCode(dir, stateOf(dir)))
	}
	if dir := folder("CODEX_HOME", ".codex"); dir != "" {
		sources = append(sources, records.Codex(dir, stateOf(dir)))
	}
	return sources
}

// choose picks the library, and says how.
func choose(v *settings.Values, given string) (dir, source string, err error) {
	if given != "" {
		return disk.ExpandHome(given), "as given", nil
	}
	switch dir, err := Known(v); {
	case err != nil:
		return "", "", err
	case v.IsSet(settings.SkillsLibrary):
		return dir, "as configured", nil
	case IsDir(dir):
		return dir, "last audited", nil
	}
	root, err := placesOf(v).Find()
	if err != nil {
		return "", "", fmt.Errorf("%w; name the folder, or set %s", err, settings.SkillsLibrary)
	}
	return root.Dir, "found where " + root.Runtime + " keeps skills", nil
}
