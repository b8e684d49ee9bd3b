package guard_test

import (
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/guard"
)

func some(amount string) decimal.NullDecimal { return decimal.NewNullDecimal(usdc(amount)) }

func named(name, amount string) map[string]decimal.Decimal {
	return map[string]decimal.Decimal{name: usdc(amount)}
}

func TestTheLimitsOfAWindowPassAtTheirEdgeAndRefuseWithNoAnswer(t *testing.T) {
	unanswered := guard.Standing{Wallet: "w", Books: books("100", "100")}
	answered := unanswered
	answered.PayeeInWindow = some("1")
	answered.SourceInWindow = some("2")
	answered.Loss = some("-3")
	for _, c := range []struct {
		policy guard.Policy
		edge   string
		reason guard.Reason
	}{
		{guard.Policy{PayeeCaps: guard.Caps{Each: some("5")}}, "4", guard.OverPayeeCap},
		{guard.Policy{PayeeCaps: guard.Caps{Each: some("5"), Named: named("0xAB", "9")}}, "8", guard.OverPayeeCap},
		{guard.Policy{PayeeCaps: guard.Caps{Each: some("5"), Named: named("0xcd", "9")}}, "4", guard.OverPayeeCap},
		{guard.Policy{PayeeCaps: guard.Caps{Named: named("0xab", "0")}}, "0", guard.OverPayeeCap},
		{guard.Policy{SourceCaps: guard.Caps{Each: some("5")}}, "3", guard.OverSourceCap},
		{guard.Policy{SourceCaps: guard.Caps{Each: some("5"), Named: named(" GIG", "3")}}, "1", guard.OverSourceCap},
		{guard.Policy{MaxLoss: some("0")}, "3", guard.OverLossLimit},
	} {
		c.policy.Window = time.Hour
		pay := guard.Payment{Payee: "0xaB", Source: "Gig", Amount: usdc(c.edge)}
		require.True(t, c.policy.Allow(pay, answered).Allowed, "%+v", c)
		pay.Amount = pay.Amount.Add(usdc("1e-9"))
		require.Equal(t, c.reason, c.policy.Allow(pay, answered).Reason, "%+v", c)

		v := c.policy.Allow(pay, unanswered)
		require.Equal(t, guard.Undecided, v.Reason)
		require.Contains(t, v.Detail, "does not say")
	}
}

func TestALimitThatDoesNotApplyNeedsNoAnswer(t *testing.T) {
	nothing := guard.Caps{Each: some("0")}
	for name, c := range map[string]struct {
		policy guard.Policy
		pay    guard.Payment
	}{
		"UBI":               {guard.Policy{Payees: []string{"b"}, PayeeCaps: nothing, MaxLoss: some("0")}, guard.Payment{Payee: "a", UBI: true}},
		"no payee":          {guard.Policy{Payees: []string{"b"}, PayeeCaps: nothing}, guard.Payment{Source: "gig"}},
		"no source":         {guard.Policy{SourceCaps: nothing}, guard.Payment{Payee: "a"}},
		"another's cap":     {guard.Policy{SourceCaps: guard.Caps{Named: named("x402", "0")}}, guard.Payment{Source: "gig"}},
		"another in Base58": {guard.Policy{PayeeCaps: guard.Caps{Named: named("Base58", "0")}}, guard.Payment{Payee: "base58"}},
	} {
		c.policy.Window = time.Hour
		c.pay.Amount = usdc("1")
		require.True(t, c.policy.Allow(c.pay, guard.Standing{Wallet: "w", Books: books("1", "1")}).Allowed, name)
	}
}

func TestAPolicySaysWhatIsWrongWithItsLimits(t *testing.T) {
	twice := map[string]decimal.Decimal{"0xab": usdc("1"), "0xAB": usdc("2")}
	for problem, policy := range map[string]guard.Policy{
		"source cap needs a window":     {SourceCaps: guard.Caps{Each: some("1")}},
		"loss limit needs a window":     {MaxLoss: some("1")},
		"asset that the ledger counts":  {Window: time.Hour, MaxLoss: some("1"), Unbooked: true, WindowCap: some("1")},
		"loss limit is -1":              {Window: time.Hour, MaxLoss: some("-1")},
		"cap of each payee is -1":       {Window: time.Hour, PayeeCaps: guard.Caps{Each: some("-1")}},
		`source "gig": the cap is -1`:   {Window: time.Hour, SourceCaps: guard.Caps{Named: named("gig", "-1")}},
		"has no name":                   {Window: time.Hour, SourceCaps: guard.Caps{Named: named(" ", "1")}},
		`the payee "0xab" has two caps`: {Window: time.Hour, PayeeCaps: guard.Caps{Named: twice}},
	} {
		require.ErrorContains(t, policy.Validate(), problem)
	}
}
