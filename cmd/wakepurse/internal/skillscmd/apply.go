package skillscmd

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
)

type applyResult struct {
	Library string           `json:"library"`
	Applied []skillfs.Result `json:"applied"`
	Error   string           `json:"error,omitzero"`
}

func applyCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "apply [DIR] [ID...]",
		Short: "Carry out the approved items, each behind a verified backup",
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, ids := cutLibrary(args)
			s, err := open(cmd.Context(), a, dir)
			if err != nil {
				return err
			}
			defer s.Close()
			for i, ref := range ids {
				ids[i] = s.id(ref)
			}
			done, err := s.Apply(cmd.Context(), ids...)
			result := applyResult{Library: s.Dir(), Applied: done}
			var p skills.Page
			for _, r := range done {
				p.WriteString(describeChange(r))
			}
			if err != nil {
				result.Error = err.Error()
			} else if len(done) == 0 {
				p.Line("Nothing is approved and waiting in %s, so nothing was changed.", s.Dir())
			}
			a.Printf("%s", p.String())
			return errors.Join(err, app.Emit(a, result))
		},
	}
}

// describeChange says what an apply or a restore did to one item.
func describeChange(r skillfs.Result) string {
	var p skills.Page
	switch {
	case r.Undo && len(r.Created) == 0:
		p.Line("%s: the originals are already in place.", r.ID)
	case r.Undo && len(r.Removed) == 0:
		p.Line("%s: restored %s.", r.ID, skills.List(r.Created))
	case r.Undo:
		p.Line("%s: restored %s, and took out the combined skill %s.", r.ID, skills.List(r.Created), skills.List(r.Removed))
	case len(r.Created) > 0:
		p.Line("%s: merged %s into %s.", r.ID, skills.List(r.Removed), skills.List(r.Created))
	default:
		p.Line("%s: deleted %s.", r.ID, skills.List(r.Removed))
	}
	if r.Backup != "" {
		p.Line("  Backup: %s", r.Backup)
	}
	if !r.Undo {
		p.Line("  To undo: wakepurse skills restore %s", r.ID)
	}
	return p.String()
}

type restoreResult struct {
	Library  string           `json:"library"`
	Restored []skillfs.Result `json:"restored"`
	Error    string           `json:"error,omitzero"`
}

func restoreCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "restore [DIR] ID|BACKUP...",
		Short: "Undo applied items exactly, from their backups",
		RunE: func(cmd *cobra.Command, args []string) error {
			// A backup is a folder too, and knows which library it came from.
			var items, others []string
			origin := ""
			for _, arg := range args {
				if from, err := skillfs.LibraryOf(arg); err == nil {
					items, origin = append(items, arg), from
				} else if from, err := skillfs.LibraryOf(filepath.Dir(filepath.Clean(arg))); err == nil && strings.Contains(arg, "/") {
					items, origin = append(items, filepath.Dir(filepath.Clean(arg))), from
				} else {
					others = append(others, arg)
				}
			}
			dir, others := cutLibrary(others)
			if dir == "" && !cmd.Flags().Changed("library") {
				dir = origin
			}
			s, err := open(cmd.Context(), a, dir)
			if err != nil {
				return err
			}
			defer s.Close()
			items = append(items, others...)
			if len(items) == 0 {
				var applied []string
				for _, r := range s.Changes() {
					applied = slices.DeleteFunc(applied, func(id string) bool { return id == r.ID })
					if !r.Undo {
						applied = append(applied, r.ID)
					}
				}
				return app.Usagef("name an item's id or its backup; applied to %s: [%s]", s.Dir(), skills.List(applied))
			}
			result := restoreResult{Library: s.Dir()}
			for _, item := range items {
				var r skillfs.Result
				r, err = s.Restore(item)
				if err != nil {
					result.Error = err.Error()
					break
				}
				a.Printf("%s", describeChange(r))
				result.Restored = append(result.Restored, r)
			}
			return errors.Join(err, app.Emit(a, result))
		},
	}
}
