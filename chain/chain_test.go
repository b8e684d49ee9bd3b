package chain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
)

func ExampleReceipt_Change() {
	r := chain.Receipt{Success: true, Transfers: []chain.Transfer{
		{From: "0xcustomer", To: "0xagent", Amount: 500_000},
		{From: "0xagent", To: "0xfacilitator", Amount: 10_000},
	}}
	fmt.Println(r.Change("0xagent"))
	// Output: 0.49
}

func TestParseAddress(t *testing.T) {
	const usdc = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"
	for _, text := range []string{usdc, " " + strings.ToLower(usdc), strings.ToUpper(usdc)} {
		got, err := chain.ParseAddress(text)
		require.NoError(t, err)
		require.Equal(t, strings.ToLower(usdc), got)
	}
	for _, text := range []string{"", usdc[2:], usdc + "0", usdc[:41] + "4", usdc[:41] + "g", "0x" + strings.Repeat("0", 40)} {
		_, err := chain.ParseAddress(text)
		require.Error(t, err, text)
	}
}

func TestToUnitsIsExactOrRefuses(t *testing.T) {
	most, err := chain.ToUnits(decimal.RequireFromString("18446744073709.551615"))
	require.NoError(t, err)
	require.Equal(t, "18446744073709.551615", most.USDC().String())
	for _, text := range []string{"18446744073709.551616", "0.0000001", "-1", "1e9999"} {
		_, err := chain.ToUnits(decimal.RequireFromString(text))
		require.Error(t, err, text)
	}
}
