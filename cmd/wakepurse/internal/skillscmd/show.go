package skillscmd

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/paste"
)

func showCommand(a *app.App) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "show [DIR] ID",
		Short: "Print one proposal in full, or write its draft to a file to edit",
		Long: `Print one proposal in full, by its id or its number in the last audit.

Versions are merged only if the result reads as one skill. One is kept as it is if
they differ in a negation, number, command, condition or piece of code, if each is
a whole procedure, or if each has its own copy of a file that the text names. The
draft is then that version, and what the others add is listed.

A merged draft starts from one version and folds in the others, by heading,
paragraph, list item, table and code block. Every block of every original is in
the draft, or is listed as dropped with the reason. Lists are not renumbered. A
support file whose path is taken goes under from-FOLDER/.`,
		Example: "  wakepurse skills show 1\n  wakepurse skills show 2 --out draft.md",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, refs := cutLibrary(args)
			if len(refs) != 1 {
				return app.Usagef("name one item, as in `wakepurse skills show 1`")
			}
			s, err := open(cmd.Context(), a, dir)
			if err != nil {
				return err
			}
			defer s.Close()
			items, err := s.Items()
			if err != nil {
				return err
			}
			it, err := s.find(items, refs[0])
			if err != nil {
				return advise(err)
			}
			it = s.Memory.Review(it)
			if out == "" {
				var p skills.Page
				p.Item(s.number(it), it, skills.Whole)
				a.Printf("%s", p.String())
				return app.Emit(a, it)
			}
			if it.Draft == nil {
				return fmt.Errorf("%s is not a merge, so it has no draft; `wakepurse skills merge --help` says how to get one", it.ID)
			}
			f, err := os.OpenFile(disk.ExpandHome(out), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			if err != nil {
				return err
			}
			_, err = f.WriteString(it.Draft.Text)
			err = errors.Join(err, f.Close())
			if err != nil {
				return err
			}
			a.Printf("Wrote the draft to %s. Edit it, then approve it:\n%s\n", out,
				s.here("  wakepurse skills decide --approve "+it.ID+" --draft "+paste.Word(disk.ExpandHome(out))))
			return app.Emit(a, it)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write the draft SKILL.md to this new `file`")
	return cmd
}
