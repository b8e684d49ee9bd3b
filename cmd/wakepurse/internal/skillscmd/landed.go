package skillscmd

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/disk"
)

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
		Long: `Check that a new bot's skills really landed in the library. Exit 1 if any is
missing; those also go to the notification channel.

A list has a name on each line, is a table with a name column, or is JSON:
{"name": "Sales", "skills": ["a", {"name": "b", "body": "..."}]}. Names match a
skill's name or folder, whatever the case and separators. With no list, only the
counts are compared, and that clears only a bot that you named. No marketplace
page is fetched.`,
		Example: "  wakepurse skills landed sales-bot --expect \"Cold Email,Lead Score\"\n  wakepurse skills landed sales-bot --expect-file skills.txt",
		Args:    cobra.MaximumNArgs(2),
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
			failed := false
			err = s.CheckLandings(cmd.Context(), f.bot, given, func(result skillfs.Landings) error {
				failed = slices.ContainsFunc(result.Checks, ceiling.Landing.Failed)
				return printLandings(a, result)
			})
			if err == nil && failed {
				return app.ErrReported
			}
			return advise(err)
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
		m, err = skillfs.ReadManifest(disk.ExpandHome(f.file))
		if err != nil {
			return m, err
		}
	}
	for _, name := range f.expect {
		m.Skills = append(m.Skills, ceiling.Expected{Name: strings.TrimSpace(name)})
	}
	m.Name, m.URL, m.Listed = cmp.Or(f.name, m.Name), cmp.Or(f.url, m.URL), m.Listed || listed
	return m, nil
}

func printLandings(a *app.App, result skillfs.Landings) error {
	if result.Warning != "" {
		a.Warnf("Warning: %s.\n", result.Warning)
	}
	if a.JSON {
		return app.Emit(a, result)
	}
	var p skills.Page
	for _, landing := range result.Checks {
		p.Line("%s", landing.Text)
	}
	for _, bot := range result.Queue {
		p.Line("%s stays queued. %s", bot.ID, skills.LandingAdvice(bot.ID))
	}
	return write(a, a.Stdout, p.String())
}
