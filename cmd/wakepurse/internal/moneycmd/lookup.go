package moneycmd

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger"
)

func chainCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "chain", Short: "Look things up on Base"}
	a.Flag(cmd, "finality", settings.Finality)
	cmd.AddCommand(&cobra.Command{
		Use: "receipt TX", Short: "Print a transaction's status: 0x1, 0x0 or pending", Args: cobra.ExactArgs(1),
		Example: `  wakepurse chain receipt "$TX"`,
		RunE:    func(cmd *cobra.Command, args []string) error { return printReceipt(cmd.Context(), a, args[0]) },
	}, &cobra.Command{
		Use: "balance [WALLET]", Short: "Print a wallet's USDC", Args: cobra.MaximumNArgs(1),
		Example: "  wakepurse chain balance",
		RunE: func(cmd *cobra.Command, args []string) error {
			return printBalance(cmd.Context(), a, strings.Join(args, ""))
		},
	})
	return cmd
}

func printReceipt(ctx context.Context, a *app.App, tx string) error {
	values, envErr := money.WithEnvFile(a.Values)
	client, err := money.Client(values)
	if err := cmp.Or(envErr, err); err != nil {
		return err
	}
	r, err := client.Receipt(ctx, tx)
	result := struct {
		Status string          `json:"status"`
		Block  uint64          `json:"block,omitzero"`
		Fee    decimal.Decimal `json:"fee_wei,omitzero"`
	}{ledger.StatusReverted, r.Block, r.Fee}
	switch {
	case errors.Is(err, chain.ErrPending):
		result.Status = "pending"
	case err != nil:
		return err
	case r.Success:
		result.Status = ledger.StatusSuccess
	}
	a.Printf("%s\n", result.Status)
	return app.Emit(a, result)
}

func printBalance(ctx context.Context, a *app.App, wallet string) error {
	values, err := money.WithEnvFile(a.Values)
	if err == nil && wallet == "" {
		wallet, _, err = money.Address(values)
	}
	client, clientErr := money.Client(values)
	if err := cmp.Or(err, clientErr); err != nil {
		return err
	}
	balance, err := client.Balance(ctx, wallet, 0)
	if err != nil {
		return err
	}
	a.Printf("%s\n", balance.USDC())
	return app.Emit(a, struct {
		Wallet string          `json:"wallet"`
		USDC   decimal.Decimal `json:"usdc"`
	}{wallet, balance.USDC()})
}
