// Package skillscmd is the `wakepurse skills` commands.
package skillscmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/paste"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// System is this package as the program sees it.
func System() app.System {
	return app.System{
		Commands: commands,
		Doctor:   doctor,
	}
}

func commands(a *app.App) []*cobra.Command {
	group := &cobra.Command{
		Use: "skills", Short: "Keep a skill library under its ceiling, and lose nothing",
		Long: `Keep a skill library under its ceiling, and lose nothing.

Every command takes the library as DIR or --library. Without one it uses
skills.library, then the library last audited, then the first of these that holds
a folder: /home/box/agent-data/workflows, ~/agent-data/workflows,
$HERMES_HOME/skills, the project's and then the home folder's .claude, .agents,
.codex and .cursor skills, OpenClaw's, Hermes's, ./skills and /etc/codex/skills.`,
		Example: "  wakepurse skills audit ~/.claude/skills\n  wakepurse skills plan\n  wakepurse skills decide\n  wakepurse skills apply",
	}
	a.Flag(group, "library", settings.SkillsLibrary)
	a.Flag(group, "ceiling", settings.SkillsCeiling)
	a.Flag(group, "budget", settings.SkillsBudget)
	a.Flag(group, "timezone", settings.SkillsTimezone)
	a.Flag(group, "agents", settings.SkillsAgents)
	a.Flag(group, "manifests", settings.SkillsManifests)
	a.Flag(group, "backups", settings.SkillsBackups)
	group.AddCommand(auditCommand(a), planCommand(a), showCommand(a), decideCommand(a), removeCommand(a), mergeCommand(a),
		applyCommand(a), restoreCommand(a), landedCommand(a))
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
	*skills.Session
	a *app.App
}

func open(ctx context.Context, a *app.App, given string) (*session, error) {
	held, err := skills.Open(ctx, a.Values, given)
	if err != nil {
		return nil, err
	}
	return &session{held, a}, nil
}

// here makes the commands in text work on this library, where the settings name another.
// Without that setting, they go to the library last used.
func (s *session) here(text string) string {
	configured := s.a.WithoutFlags().Get(settings.SkillsLibrary)
	if dir, err := disk.RealPath(configured); configured == "" || err == nil && dir == s.Dir() {
		return text
	}
	named := "wakepurse skills --library " + paste.Word(s.Dir()) + " "
	return strings.NewReplacer("`wakepurse skills ", "`"+named, "  wakepurse skills ", "  "+named).Replace(text)
}

// advise adds the next step on the command line to an error of the library.
func advise(err error) error {
	switch {
	case errors.Is(err, skillfs.ErrNotAudited):
		return fmt.Errorf("%w: run `wakepurse skills audit` and read the report first", err)
	case errors.Is(err, skillfs.ErrNoItem):
		return fmt.Errorf("%w: `wakepurse skills audit` lists them", err)
	case errors.Is(err, skillfs.ErrTwoAnswers), errors.Is(err, skillfs.ErrWhichBot):
		return app.Usagef("%w", err)
	}
	return err
}
