// Package moneycmd is the commands of the USDC wallet: guard, ledger, earn,
// chain, spend and ubi.
package moneycmd

import (
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/stores"
)

// System is this package as the program sees it. The spend commands cover the
// other accounts too.
func System(others ...stores.Spender) app.System {
	return app.System{
		Commands: func(a *app.App) []*cobra.Command {
			return []*cobra.Command{guardCommand(a), ledgerCommand(a), earnCommand(a), chainCommand(a), spendCommand(a, others), ubiCommand(a)}
		},
		Steps:  (&wake{others: others}).steps(),
		Doctor: doctor,
	}
}
