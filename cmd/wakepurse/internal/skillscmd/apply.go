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
		Long: `Carry out the approved items. Exit 1 if any failed, or if its approval lapsed.
That happens when a byte or a mode in its folders changes, when another skill
comes to refer to one that would go, or when a skill offered as unused is used.

For each item, the combined skill is built in .wakepurse-swap in the library.
Each original is copied to a dated folder in skills.backups and verified by
SHA-256. The originals are renamed aside, all is checked once more, and only then
are they deleted. A failure before that puts everything back. After a crash, every
skill is in place or in a verified backup, and the next apply finishes the job. A
file that is written into a folder after it was set aside stops the delete.

Links inside a skill are copied as links. A folder that a link in the library, in
a runtime's folder or in skills.link_dirs leads into is kept, or the item is
blocked. A folder that holds a pipe or a device, or passes 4 GiB, 200,000 files or
64 levels, is never deleted.`,
		Example: "  wakepurse skills apply\n  wakepurse skills apply 1",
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
			if slices.Contains(ids, wholePlan) {
				return app.Usagef("`wakepurse skills apply` by itself carries out all that you approved, in a plan or not")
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
				p.Line("Nothing is approved and waiting in %s, so nothing was changed. `wakepurse skills decide` asks about each item.", s.Dir())
			}
			a.Printf("%s", s.here(p.String()))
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
		p.Line("  To undo: `wakepurse skills restore %s`", r.ID)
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
		Long: `Undo applied items from their backups. Name an item's id, a folder that it
removed, or its backup's path.

Names, bytes, modes, link targets and file times come back. Owners, extended
attributes and hard links do not. A combined skill is backed up before it is taken
out. If it was edited, or an original's path is taken, nothing is changed. Backups
are never removed.`,
		Example: "  wakepurse skills restore cold-email-copy    # by the name of a folder that was removed",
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
				if len(applied) == 0 {
					return app.Usagef("no item has been applied to %s, so there is nothing to undo; for another library's, name the backup's path", s.Dir())
				}
				return app.Usagef("name the item to undo, as in `wakepurse skills restore %s`; applied to %s: %s", applied[len(applied)-1], s.Dir(), skills.List(applied))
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
