package ledger_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ledger"
)

var usdc = decimal.RequireFromString

func ExampleEntry_Complete() {
	e, _ := ledger.Entry{
		Wallet: "0xAB", Source: "x402", Task: "summary", Earn: usdc("0.5"), Cost: usdc("0.05"), Tx: "0x11", Status: ledger.StatusSuccess,
	}.Complete(time.Unix(1781545064, 0))
	line, _ := e.MarshalJSON()
	fmt.Println(string(line), e.Profitable())
	// Output: {"ts":1781545064,"wallet":"0xab","source":"x402","task":"summary","earn_usdc":0.5,"cost_usdc":0.05,"net_usdc":0.45,"tx":"0x11","status":"0x1"} true
}

func TestGate0(t *testing.T) {
	one := usdc("1")
	for _, e := range []ledger.Entry{
		{Net: one, Tx: "0x1", Status: "0x1"},
		{Net: one, Tx: "0x1", Status: "0x1", Origin: ledger.External, Source: "swapper"},
		{Net: one, Sig: "s", Confirmed: true},
		{Net: one, Chain: "hyperliquid", FillID: "7", Confirmed: true},
	} {
		require.True(t, e.Profitable(), "%+v", e)
		for _, spoil := range []func(*ledger.Entry){
			func(e *ledger.Entry) { e.Net = decimal.Zero },
			func(e *ledger.Entry) { e.Origin = ledger.Internal },
			func(e *ledger.Entry) { e.Capital = true },
			func(e *ledger.Entry) { e.Source = " Swap-ETH-USDC" },
			func(e *ledger.Entry) { e.Status, e.Confirmed = "null", false },
			func(e *ledger.Entry) { e.Tx, e.Sig, e.Chain = "", "", "polygon" },
		} {
			spoilt := e
			spoil(&spoilt)
			require.False(t, spoilt.Profitable(), "%+v", spoilt)
		}
	}
}

func TestRounding(t *testing.T) {
	for in, want := range map[[2]string]string{
		{"0.30000000000000004", "0.1"}: "0.3 0.1 0.2",
		{"0.0000005", "0"}:             "0.000001 0 0.000001",
		{"-0.0000015", "0"}:            "-0.000001 0 -0.000001",
		{"0.0000014", "0.0000005"}:     "0.000001 0.000001 0.000001", // the net is rounded after subtracting
		{"0", "4e-7"}:                  "0 0.000001 -0.000001",       // a cost never rounds away
	} {
		e, err := ledger.Entry{Wallet: "w", Earn: usdc(in[0]), Cost: usdc(in[1])}.Complete(time.Time{})
		require.NoError(t, err)
		require.Equal(t, want, fmt.Sprint(e.Earn, e.Cost, e.Net))
	}
}

func TestAmountBounds(t *testing.T) {
	for text, want := range map[string]error{
		"999999999999999999": nil, "1e18": ledger.ErrRange, "1e-64": nil, "1e-65": ledger.ErrRange, "0e2000000000": ledger.ErrRange,
		"5.551115123125783e-17": nil, strings.Repeat("0", 101): ledger.ErrRange,
		"": ledger.ErrNotNumber, "1,5": ledger.ErrNotNumber, ".-5": ledger.ErrNotNumber, "NaN": ledger.ErrNotNumber, "0x10": ledger.ErrNotNumber,
	} {
		_, err := ledger.ParseAmount(text)
		require.ErrorIs(t, err, want, text)
	}
}
