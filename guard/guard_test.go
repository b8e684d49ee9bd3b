package guard_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
)

var usdc = decimal.RequireFromString

func books(wallet, source string) ledger.Summary {
	return ledger.Summary{Wallet: ledger.Total{Net: usdc(wallet)}, Source: ledger.Total{Net: usdc(source)}}
}

func ExampleCheck() {
	v := guard.Check(guard.Question{Wallet: "0xab", Source: "x402", Spend: usdc("0.5")}, books("8", "0.45"))
	fmt.Println(v.Allowed, v.Reason, v.SourceOnly())
	fmt.Println(v.Detail)
	// Output:
	// false cumulative-net-below-reserve true
	// source "x402" is 0.05 USDC short: its books show 0.45, less 0.5 to spend
}

func TestAZeroVerdictRefuses(t *testing.T) {
	require.Equal(t, "HALT: guard-error", guard.Verdict{}.String())
}

func TestTheSourcesReasonComesFirst(t *testing.T) {
	summary := books("0", "-1")
	summary.Wallet.Fault = &ledger.Fault{Line: 3}
	v := guard.Check(guard.Question{Wallet: "w", Source: "s"}, summary)
	require.Equal(t, guard.BelowReserve, v.Reason)
	require.Equal(t, guard.MalformedData, v.Wallet.Reason)
	require.False(t, v.SourceOnly())
}

func TestEachLimitPassesAtItsEdgeAndNotBeyond(t *testing.T) {
	limit := func(text string) decimal.NullDecimal { return decimal.NewNullDecimal(usdc(text)) }
	// 10 net, less 2 paid and 3 held. The source has 4, less 2.5 held.
	standing := guard.Standing{Wallet: "w", Books: books("10", "4"), Paid: usdc("2"), Held: usdc("3"), SourceHeld: usdc("2.5"), InWindow: usdc("4")}
	for _, c := range []struct {
		policy       guard.Policy
		source, edge string
		reason       guard.Reason
	}{
		{guard.Policy{}, "", "5", guard.BelowReserve},
		{guard.Policy{}, "s", "1.5", guard.BelowReserve},
		{guard.Policy{Reserve: usdc("1")}, "", "4", guard.BelowReserve},
		{guard.Policy{MaxSingle: limit("0")}, "", "0", guard.OverSingleLimit},
		{guard.Policy{WindowCap: limit("6"), Window: time.Hour}, "", "2", guard.OverWindowCap},
		{guard.Policy{WindowCap: limit("60"), Window: time.Hour, Unbooked: true}, "", "56", guard.OverWindowCap},
	} {
		require.True(t, c.policy.Allow(guard.Payment{Source: c.source, Amount: usdc(c.edge)}, standing).Allowed, "%+v", c)
		require.Equal(t, c.reason, c.policy.Allow(guard.Payment{Source: c.source, Amount: usdc(c.edge).Add(usdc("1e-9"))}, standing).Reason, "%+v", c)
	}
}

func TestPayeesAndBadPolicies(t *testing.T) {
	allow := func(p guard.Policy, payee, amount string) guard.Reason {
		return p.Allow(guard.Payment{Payee: payee, Amount: usdc(amount)}, guard.Standing{Wallet: "w", Books: books("1", "0")}).Reason
	}
	listed := guard.Policy{Payees: []string{"0xAB", "Base58"}}
	require.Empty(t, allow(listed, "0xab", "1"))
	require.Equal(t, guard.PayeeNotAllowed, allow(listed, "base58", "1"))
	require.Empty(t, allow(listed, "", "1"))
	require.Equal(t, guard.Undecided, allow(guard.Policy{}, "", "-1"))
	require.Equal(t, guard.Undecided, allow(guard.Policy{}, "", "1e9999"))
	require.Equal(t, guard.Undecided, allow(guard.Policy{Unbooked: true}, "", "1"))
	require.Equal(t, guard.Undecided, allow(guard.Policy{WindowCap: decimal.NewNullDecimal(usdc("1"))}, "", "1"))
}
