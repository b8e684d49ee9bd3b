package main

import (
	"context"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
)

func TestPaidCallsStayWithinWhatWasEarned(t *testing.T) {
	ctx, usdc := t.Context(), decimal.RequireFromString
	// A customer pays the agent 1 USDC on a chain in memory, and it is booked for real.
	network, books := &sandbox.Chain{}, sandbox.NewBooks(nil)
	tx := network.Pay("0xcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd", wallet, 1_000_000)
	_, err := earn.Books{Ledger: books.Ledger, Switch: books.Switch}.Claim(ctx, network, earn.Claim{Wallet: wallet, Source: "x402", Tx: tx, Amount: usdc("1")})
	require.NoError(t, err)
	engine := &spend.Engine{Store: books.Journal, Account: chain.USDC(sandbox.ChainID, wallet)}

	calls := 0
	try := func(key string, outcome error) error {
		return paid(ctx, engine, spend.Request{Key: key, Amount: usdc("0.5"), Source: "x402"}, func() (decimal.Decimal, error) {
			calls++
			return usdc("0.3"), outcome
		})
	}
	require.NoError(t, try("a", nil))
	require.ErrorContains(t, try("a", nil), "started before")
	require.ErrorIs(t, try("b", errNotCharged), errNotCharged)
	require.ErrorIs(t, try("c", context.DeadlineExceeded), context.DeadlineExceeded)

	// 1 earned, less 0.3 spent, less 0.5 that the lost call may have cost.
	var refusal *spend.RefusedError
	require.ErrorAs(t, try("d", nil), &refusal)
	require.Contains(t, refusal.Verdict.Detail, "0.3 USDC short")
	require.Equal(t, 3, calls)
}
