package skillscmd

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/notify"
)

type landedResult struct {
	Library string            `json:"library"`
	Count   int               `json:"count"`
	Band    ceiling.Band      `json:"band"`
	Missing []string          `json:"missing"` // of all the checks
	Checks  []ceiling.Landing `json:"checks"`
	Queue   []ceiling.Bot     `json:"landing_queue"`
}

// landedFlags is what the owner says of a bot.
type landedFlags struct {
	bot, name, url, file string
	expect               []string
}

func landedCommand(a *app.App) *cobra.Command {
	var f landedFlags
	cmd := &cobra.Command{
		Use:   "landed [DIR] [BOT]",
		Short: "Check that a new bot's skills really landed; exit 1 if any is missing",
		Args:  cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, rest := cutLibrary(args)
			if len(rest) > 1 || len(rest) == 1 && f.bot != "" {
				return app.Usagef("name one bot, and its skills with --expect")
			}
			f.bot = cmp.Or(f.bot, strings.Join(rest, ""))
			given, err := f.manifest(cmd.Flags().Changed("expect"))
			if err != nil {
				return err
			}
			s, err := open(cmd.Context(), a, dir)
			if err != nil {
				return err
			}
			defer s.Close()
			result, err := s.check(f.bot, given)
			if err != nil {
				return err
			}
			var p page
			var undelivered error
			for _, l := range result.Checks {
				p.line("%s", l.Text)
				if l.Failed() && undelivered == nil {
					undelivered = s.notify(cmd.Context(), notify.MissingSkills, l.Event, l.Text)
				}
				// Counts alone settle only a bot that was asked about by name.
				if (!l.Failed() || undelivered == nil) && (l.Outcome != ceiling.NoList || f.bot != "") {
					s.Memory.Checked(l)
				}
			}
			for _, bot := range s.Memory.Queue {
				p.line("%s stays queued: wakepurse skills landed BOT --expect NAMES", bot.ID)
			}
			if result.Queue = s.Memory.Queue; a.JSON {
				err = app.Emit(a, result)
			} else {
				err = write(a, a.Stdout, p.String())
			}
			if err == nil && s.Memory.Snapshot != nil {
				err = s.Save()
			}
			if err = errors.Join(err, undelivered); err == nil && slices.ContainsFunc(result.Checks, ceiling.Landing.Failed) {
				return app.ErrReported
			}
			return err
		},
	}
	cmd.Flags().StringVar(&f.bot, "bot", "", "the bot's id (default: those that are queued)")
	cmd.Flags().StringVar(&f.name, "name", "", "the bot's name, for the notice")
	cmd.Flags().StringVar(&f.url, "url", "", "the page that it came from, for the notice")
	cmd.Flags().StringSliceVar(&f.expect, "expect", nil, "the skills that it should bring, comma-separated")
	cmd.Flags().StringVar(&f.file, "expect-file", "", "a `file` that lists them: text, CSV or JSON")
	return cmd
}

func (f landedFlags) manifest(listed bool) (m ceiling.Manifest, err error) {
	if len(f.expect) == 1 && f.file == "" && slices.Contains([]string{".txt", ".json", ".csv"}, filepath.Ext(f.expect[0])) {
		f.file, f.expect = f.expect[0], nil
	}
	if f.file != "" {
		if m, err = skillfs.ReadManifest(f.file); err != nil {
			return m, err
		}
	}
	for _, name := range f.expect {
		m.Skills = append(m.Skills, ceiling.Expected{Name: strings.TrimSpace(name)})
	}
	m.Name, m.URL, m.Listed = cmp.Or(f.name, m.Name), cmp.Or(f.url, m.URL), m.Listed || listed
	return m, nil
}

// check queues the bots that are new, then checks the one named, or else all
// that are queued, or else the library against the list alone.
func (s *session) check(id string, given ceiling.Manifest) (landedResult, error) {
	lib, err := s.Scan()
	if err != nil {
		return landedResult{}, err
	}
	ids, warning := s.bots()
	if warning != "" {
		s.a.Warnf("Warning: %s.\n", warning)
	}
	s.Memory.Notice(ids, s.now())
	bots := slices.DeleteFunc(slices.Clone(s.Memory.Queue), func(b ceiling.Bot) bool { return id != "" && b.ID != id })
	if len(bots) > 1 && given.Listed {
		var queued []string
		for _, b := range bots {
			queued = append(queued, b.ID)
		}
		return landedResult{}, app.Usagef("whose list is it? Name one of the queued bots: %s", list(queued))
	}
	if len(bots) == 0 {
		bots = []ceiling.Bot{{ID: id}}
		if last := s.Memory.Snapshot; last != nil {
			bots[0].Before = &last.Count
		}
	}
	result := landedResult{Library: s.Dir(), Count: len(lib.Skills), Band: s.policy.Band(len(lib.Skills))}
	for _, bot := range bots {
		want := given
		if host := s.manifests(); host != nil && !given.Listed && bot.ID != "" {
			if want, err = host.Manifest(bot.ID); err != nil && !errors.Is(err, ceiling.ErrNoManifest) {
				return landedResult{}, err
			}
			want.Name, want.URL = cmp.Or(given.Name, want.Name), cmp.Or(given.URL, want.URL)
		}
		l := ceiling.CheckLanding(bot, want, lib.Skills, s.policy)
		result.Checks, result.Missing = append(result.Checks, l), append(result.Missing, l.Missing...)
	}
	return result, nil
}
