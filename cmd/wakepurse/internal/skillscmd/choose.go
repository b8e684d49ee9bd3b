package skillscmd

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// This file is the owner's own choice of skills: remove and merge.

type chosenResult struct {
	Library string         `json:"library"`
	Items   []ceiling.Item `json:"items"`
}

func removeCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "remove [DIR] SKILL...",
		Short: "Approve the deletion of skills that you name; apply carries it out",
		Long: `Approve the deletion of skills that you name, each by its folder, its path or its
name. It says how much each is used and which skills refer to it. Nothing is
deleted until "skills apply", which backs each one up first.`,
		Example: "  wakepurse skills remove cold-email lead-score\n  wakepurse skills apply",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return choose(cmd, a, args, func(s *session, names []string) ([]ceiling.Item, error) {
				return s.Remove(cmd.Context(), names...)
			})
		},
	}
}

func mergeCommand(a *app.App) *cobra.Command {
	var draftFile string
	cmd := &cobra.Command{
		Use:   "merge [DIR] SKILL SKILL...",
		Short: "Approve the merge of skills that you name into the first; apply carries it out",
		Long: `Approve the merge of skills that you name into the first of them. It prints what
the draft adds and what it leaves out, and warns if it may not read as one skill.
Nothing is changed until "skills apply", which backs up the originals first.`,
		Example: "  wakepurse skills merge lead-score lead-score-2\n  wakepurse skills merge lead-score lead-score-2 --draft draft.md",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			draft, err := readDraft(draftFile)
			if err != nil {
				return err
			}
			return choose(cmd, a, args, func(s *session, names []string) ([]ceiling.Item, error) {
				item, err := s.Merge(cmd.Context(), draft, names...)
				return []ceiling.Item{item}, err
			})
		},
	}
	cmd.Flags().StringVar(&draftFile, "draft", "", "use this SKILL.md `file` as the combined skill")
	return cmd
}

// choose opens the library, lets record take the skills that args name, and prints the items.
func choose(cmd *cobra.Command, a *app.App, args []string, record func(*session, []string) ([]ceiling.Item, error)) error {
	dir := ""
	if len(args) > 1 && isLibrary(a, disk.ExpandHome(args[0])) {
		dir, args = args[0], args[1:]
	}
	s, err := open(cmd.Context(), a, dir)
	if err != nil {
		return err
	}
	defer s.Close()
	for i, arg := range args {
		args[i], err = s.inLibrary(arg, dir != "" || cmd.Flags().Changed("library"))
		if err != nil {
			return err
		}
	}
	items, err := record(s, args)
	if err != nil {
		return err
	}
	var p skills.Page
	var ids []string
	for _, it := range items {
		p.Item(0, it, skills.Difference)
		ids = append(ids, it.ID)
	}
	p.Line("Nothing has changed yet in %s: `wakepurse skills apply` carries this out, behind a backup.", s.Dir())
	p.Line("To take it back: `wakepurse skills decide --reject %s`", strings.Join(ids, " "))
	a.Printf("%s", s.here(p.String()))
	return app.Emit(a, chosenResult{s.Dir(), items})
}

// isLibrary reports whether dir is a folder that is no skill, and no part of the known library.
func isLibrary(a *app.App, dir string) bool {
	dir, err := disk.RealPath(dir)
	if err != nil || !skills.IsDir(dir) || isSkill(dir) {
		return false
	}
	known, _ := skills.Known(a.Values) // opening the library reports this error
	known, err = disk.RealPath(cmp.Or(known, dir))
	return err != nil || !strings.HasPrefix(dir, known+"/")
}

func isSkill(dir string) bool {
	entries, _ := os.ReadDir(dir) // what cannot be read is no skill
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return skillmd.IsFileName(e.Name()) })
}

// inLibrary gives what the library calls the skill that arg names. A path is taken from
// the working folder, as the shell takes it, unless the library was named and has it.
func (s *session) inLibrary(arg string, libraryNamed bool) (string, error) {
	given := filepath.Clean(disk.ExpandHome(arg))
	// Only the parent is resolved: the name of a link must not come to mean its target.
	parent, err := disk.RealPath(filepath.Dir(given))
	if err != nil || !skills.IsDir(given) || libraryNamed && !strings.HasPrefix(arg, ".") && skills.IsDir(filepath.Join(s.Dir(), given)) {
		return arg, nil //nolint:nilerr // it is no path, so it may be a name
	}
	if folder, inside := strings.CutPrefix(filepath.Join(parent, filepath.Base(given)), s.Dir()+"/"); inside {
		return folder, nil
	}
	if isSkill(given) || strings.Contains(arg, "/") {
		return "", fmt.Errorf("%s is in %s, and the library is %s: name the library that you mean with --library", arg, parent, s.Dir())
	}
	return arg, nil
}
