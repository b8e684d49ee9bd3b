package skillscmd

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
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
			var p page
			for _, r := range done {
				p.change(r)
			}
			if err != nil {
				result.Error = err.Error()
			} else if len(done) == 0 {
				p.line("Nothing is approved and waiting in %s, so nothing was changed.", s.Dir())
			}
			a.Printf("%s", p.String())
			return errors.Join(err, app.Emit(a, result))
		},
	}
}

func (p *page) change(r skillfs.Result) {
	switch {
	case r.Undo && len(r.Created) == 0:
		p.line("%s: the originals are already in place.", r.ID)
	case r.Undo && len(r.Removed) == 0:
		p.line("%s: restored %s.", r.ID, list(r.Created))
	case r.Undo:
		p.line("%s: restored %s, and took out the combined skill %s.", r.ID, list(r.Created), list(r.Removed))
	case len(r.Created) > 0:
		p.line("%s: merged %s into %s.", r.ID, list(r.Removed), list(r.Created))
	default:
		p.line("%s: deleted %s.", r.ID, list(r.Removed))
	}
	if r.Backup != "" {
		p.line("  Backup: %s", r.Backup)
	}
	if !r.Undo {
		p.line("  To undo: wakepurse skills restore %s", r.ID)
	}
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
			if items = append(items, others...); len(items) == 0 {
				var applied []string
				for _, r := range s.Changes() {
					if applied = slices.DeleteFunc(applied, func(id string) bool { return id == r.ID }); !r.Undo {
						applied = append(applied, r.ID)
					}
				}
				return app.Usagef("name an item's id or its backup; applied to %s: [%s]", s.Dir(), list(applied))
			}
			result := restoreResult{Library: s.Dir()}
			for _, item := range items {
				var r skillfs.Result
				if r, err = s.Restore(item); err != nil {
					result.Error = err.Error()
					break
				}
				var p page
				p.change(r)
				a.Printf("%s", p.String())
				result.Restored = append(result.Restored, r)
			}
			return errors.Join(err, app.Emit(a, result))
		},
	}
}
