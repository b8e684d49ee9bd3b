// Package moneycmd is the commands of the USDC wallet: guard, ledger, earn,
// chain, spend, pay, reconcile and ubi. Each opens the Purse, makes one call and prints.
package moneycmd

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// System is this package as the program sees it.
func System() app.System {
	return app.System{
		Commands: func(a *app.App) []*cobra.Command {
			return []*cobra.Command{guardCommand(a), ledgerCommand(a), earnCommand(a), chainCommand(a), spendCommand(a), payCommand(a), reconcileCommand(a), ubiCommand(a)}
		},
		Doctor: doctor,
	}
}

// WithPurse runs do on the agent's Purse, if its books can be opened.
func WithPurse(ctx context.Context, v *settings.Values, do func(*money.Purse) error) error {
	return using(do)(money.Open(ctx, v))
}

// withPurseOf is WithPurse for any wallet, or with "" for none.
func withPurseOf(ctx context.Context, v *settings.Values, wallet string, do func(*money.Purse) error) error {
	return using(do)(money.OpenFor(ctx, v, wallet))
}

func using(do func(*money.Purse) error) func(*money.Purse, error) error {
	return func(p *money.Purse, err error) error {
		if err != nil {
			return err
		}
		defer p.Close()
		if p.Broken.Books != nil {
			return p.Broken.Books
		}
		return do(p)
	}
}

// namedLedger is the ledger that an argument gave p, or "".
func namedLedger(p *money.Purse) string {
	path, _ := p.Values.Flags(settings.LedgerPath)
	return path
}

// onLedger is the settings, with the ledger that an optional argument names.
func onLedger(a *app.App, optional []string) *settings.Values {
	if path := strings.Join(optional, ""); path != "" {
		return a.With(settings.LedgerPath, path)
	}
	return a.Values
}
