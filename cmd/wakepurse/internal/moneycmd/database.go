package moneycmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/books"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
)

func importCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "import [LEDGER]", Short: "Copy this machine's books into an empty database; stop its agents first", Args: cobra.MaximumNArgs(1),
		Example: "  WAKEPURSE_DATABASE_URL=postgres://agent@db.example/books wakepurse ledger import",
		RunE: func(cmd *cobra.Command, args []string) error {
			return withBooks(cmd.Context(), onLedger(a, args), func(set *books.Set) error {
				move, err := set.Import(cmd.Context())
				if errors.Is(err, books.ErrNoDatabase) {
					return fmt.Errorf("%w to import into: set %s", err, settings.Database)
				}
				return printMove(a, "Imported", move, err)
			})
		},
	}
}

func exportCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "export FOLDER", Short: "Write the database's books to a folder that can serve as a state folder", Args: cobra.ExactArgs(1),
		Example: "  wakepurse ledger export books-copy",
		RunE: func(cmd *cobra.Command, args []string) error {
			return withBooks(cmd.Context(), a.Values, func(set *books.Set) error {
				move, err := set.Export(cmd.Context(), disk.ExpandHome(args[0]))
				if errors.Is(err, books.ErrNoDatabase) {
					return fmt.Errorf("%w to export: set %s; for a spreadsheet, use `wakepurse report --csv`", err, settings.Database)
				}
				return printMove(a, "Exported", move, err)
			})
		},
	}
}

func withBooks(ctx context.Context, v *settings.Values, do func(*books.Set) error) error {
	set, err := money.OpenToMove(ctx, v)
	if err != nil {
		return err
	}
	defer set.Close()
	return do(set)
}

func printMove(a *app.App, verb string, move books.Move, err error) error {
	if err != nil {
		return err
	}
	a.Printf("%s %d ledger lines (%s), %d UBI lines and %d journal records.\n", verb, move.LedgerLines, move.Files.Ledger, move.UBILines, move.Records)
	return app.Emit(a, move)
}
