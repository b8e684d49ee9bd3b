package main

import (
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
)

func Example() {
	main()
	// Output: earned 5 and spent 0.031
}

// This is how a host tests its own code: a sandbox, with only the parts that matter.
func TestWorkStopsAtTheCapAndKeepsTheSale(t *testing.T) {
	network := &sandbox.Chain{}
	policy := guard.Policy{WindowCap: decimal.NewNullDecimal(usdc("0.04")), Window: 24 * time.Hour}
	purse, err := wakepurse.Sandbox(network, wakepurse.Parts{Policy: policy})
	require.NoError(t, err)

	var refused *spend.RefusedError
	require.ErrorAs(t, work(t.Context(), purse, network.Pay(customer, purse.Wallet(), 5_000_000)), &refused)
	require.Equal(t, guard.OverWindowCap, refused.Verdict.Reason)

	totals, err := purse.Totals(t.Context())
	require.NoError(t, err)
	require.Equal(t, "5", totals.Total.Net.String())
}
