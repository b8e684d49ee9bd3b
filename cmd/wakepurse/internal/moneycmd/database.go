package moneycmd

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/stores"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger/postgres"
)

func importCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "import [LEDGER]", Short: "Copy this machine's books into an empty database; stop its agents first"}
	return onLedger(a, cmd, 0, func(ctx context.Context, p *purse, _ []string) error {
		if p.DB == nil {
			return fmt.Errorf("there is no database to import into: set %s", settings.Database)
		}
		files := postgres.Files{Ledger: p.LedgerFile, UBILedger: p.PathOr(settings.UBILedger, ubiLedgerName)}
		var err error
		if files.Journals, err = p.JournalFiles(ctx); err != nil {
			return err
		}
		if err := carrySwitch(ctx, p.LocalSwitch, p.DB.Switch()); err != nil {
			return err
		}
		moved, err := p.DB.Import(ctx, files)
		return printMoved(a, "Imported", files, moved, err)
	})
}

func exportCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "export FOLDER", Short: "Write the database's books to a folder that can serve as a state folder", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, dir := cmd.Context(), args[0]
			return withPurse(ctx, a, "", func(p *purse) error {
				if p.DB == nil {
					return fmt.Errorf("there is no database to export: set %s; for a spreadsheet, use `wakepurse report --csv`", settings.Database)
				}
				if err := carrySwitch(ctx, p.DB.Switch(), p.LocalSwitch); err != nil {
					return err
				}
				if err := stores.PairInFolder(dir); err != nil {
					return err
				}
				files := postgres.Files{
					Ledger: filepath.Join(dir, stores.LedgerName), UBILedger: filepath.Join(dir, ubiLedgerName),
					Journals: []string{filepath.Join(dir, stores.JournalName)},
				}
				moved, err := p.DB.Export(ctx, files)
				return printMoved(a, "Exported", files, moved, err)
			})
		},
	}
}

// carrySwitch keeps books that were stopped from running in their new place.
func carrySwitch(ctx context.Context, from, to guard.Switch) error {
	state, err := from.Read(ctx)
	if err != nil || !state.On {
		return err
	}
	return to.Stop(ctx, state.Note)
}

func printMoved(a *app.App, verb string, files postgres.Files, moved postgres.Moved, err error) error {
	if err != nil {
		return err
	}
	a.Printf("%s %d ledger lines (%s), %d UBI lines and %d journal records.\n", verb, moved.LedgerLines, files.Ledger, moved.UBILines, moved.Records)
	return app.Emit(a, struct {
		postgres.Moved
		Files postgres.Files `json:"files"`
	}{moved, files})
}
