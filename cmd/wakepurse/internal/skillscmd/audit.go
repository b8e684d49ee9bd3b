package skillscmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/settings"
)

type auditResult struct {
	Library       string `json:"library"`
	LibrarySource string `json:"library_source"`
	AgentsDir     string `json:"agents_dir,omitzero"`
	ceiling.Report
}

func auditCommand(a *app.App) *cobra.Command {
	var routine, brief bool
	cmd := &cobra.Command{
		Use:   "audit [DIR]",
		Short: "Count the skills, find duplicates and propose merges; changes no skill",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := open(cmd.Context(), a, strings.Join(args, ""))
			if err != nil {
				return err
			}
			defer s.Close()
			return s.audit(cmd.Context(), func(r auditResult) error {
				switch {
				case a.JSON:
					return app.Emit(a, r)
				case routine && !r.Changed:
					return nil
				}
				return write(a, a.Stdout, report(r, !brief))
			})
		},
	}
	cmd.Flags().BoolVar(&routine, "routine", false, "print nothing when nothing has changed")
	cmd.Flags().BoolVar(&brief, "brief", false, "sum up each proposal, and leave the full drafts to 'skills show'")
	return cmd
}

// write prints text for people, and fails if it did not get out.
func write(a *app.App, to io.Writer, text string) error {
	if _, err := io.WriteString(to, a.Clean(text)); err != nil {
		return fmt.Errorf("print the report: %w", err)
	}
	return nil
}

// audit runs one audit and hands it to show. If show fails, the audit is
// not remembered; a notice counts as sent only if the channel took it as well.
func (s *session) audit(ctx context.Context, show func(auditResult) error) error {
	lib, err := s.Scan()
	if err != nil {
		return err
	}
	bots, warning := s.bots()
	if warning != "" {
		lib.Warnings = append(lib.Warnings, ceiling.Warning{Folder: "agents", Code: "agents-unreadable", Text: warning})
	}
	r, next, err := ceiling.Audit(ceiling.Input{Library: lib, Policy: s.policy, Now: s.now(), Agents: bots, Manifests: s.manifests()}, s.Memory)
	if err != nil {
		return err
	}
	var undelivered error
	for _, p := range r.Pings {
		if undelivered = s.notify(ctx, notify.Threshold, p.Event, p.Text); undelivered != nil {
			break // the rest would wait on the same channel
		}
		next.Pinged(p)
	}
	for _, l := range r.Landings {
		if l.Failed() && undelivered == nil {
			undelivered = s.notify(ctx, notify.MissingSkills, l.Event, l.Text)
		}
		if !l.Failed() || undelivered == nil {
			next.Checked(l)
		}
	}
	noted := make(chan error)
	go func() { noted <- s.noteLast() }() // the disk works while the report is printed
	if err = show(auditResult{s.Dir(), s.source, s.AgentsDir, r}); err == nil {
		s.Memory = next
		if err = s.Save(); err != nil {
			err = fmt.Errorf("save the snapshot: %w", err)
		}
	}
	return errors.Join(err, <-noted, undelivered)
}

// noteLast makes this the library that a command with no folder means.
func (s *session) noteLast() error {
	if last, _, err := disk.LoadState[lastAudited](lastPath(s.a), lastVersion); err != nil || last.Library == s.Dir() {
		return err
	}
	return disk.SaveState(lastPath(s.a), lastVersion, lastAudited{s.Dir()})
}

func (s *session) notify(ctx context.Context, kind notify.Kind, event, text string) error {
	return s.a.Notify(ctx, notify.Notice{Kind: kind, ID: "skills-" + s.Key() + "-" + event, Text: text + " Library: " + s.Dir()})
}

func (s *session) manifests() ceiling.Manifests {
	if dir := s.a.Get(settings.SkillsManifests); dir != "" {
		return skillfs.ManifestDir(dir)
	}
	return nil
}
