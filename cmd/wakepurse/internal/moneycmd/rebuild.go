package moneycmd

import (
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

func rebuildCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "rebuild [LEDGER]", Short: "After a book was lost or restored, append what the others prove and end the halt", Args: cobra.MaximumNArgs(1),
		Example: "  wakepurse ledger rebuild",
	}
	wallet := cmd.Flags().String("wallet", "", "the wallet (default: the agent's)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		rebuild := func(p *money.Purse) error {
			rebuilt, err := p.Rebuild(cmd.Context())
			return printRebuilt(a, rebuilt, err)
		}
		if *wallet != "" {
			return withPurseOf(cmd.Context(), onLedger(a, args), *wallet, rebuild)
		}
		return WithPurse(cmd.Context(), onLedger(a, args), rebuild)
	}
	return cmd
}

func printRebuilt(a *app.App, r wakepurse.Rebuilt, err error) error {
	if r.LedgerLines+r.JournalRecords+r.UBILines > 0 {
		a.Printf("Appended %d ledger lines, %d journal records and %d UBI lines.\n", r.LedgerLines, r.JournalRecords, r.UBILines)
	} else if err == nil && len(r.Unknown) == 0 {
		a.Printf("Nothing to rebuild: no book lacks what another proves.\n")
	}
	for _, unknown := range r.Unknown {
		a.Printf("Not rebuilt: %s.\n", safetext.Line(unknown))
	}
	if err != nil {
		return err
	}
	return app.Emit(a, r)
}
