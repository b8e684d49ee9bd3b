package guard

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ledger"
)

// Question is what the guard is asked. Amounts are USDC and not negative.
type Question struct {
	Wallet string
	Source string // empty asks about the wallet alone
	// Reserve is the least net that the wallet, and the source, must keep.
	Reserve decimal.Decimal
	// Spend is a planned cost. Zero asks whether the books are solvent now.
	Spend decimal.Decimal
	// Committed is money that the ledger does not show as gone: payouts and
	// open holds. SourceCommitted is the part of it that serves Source.
	Committed, SourceCommitted decimal.Decimal
}

// Check answers q from the summary of its wallet and source. A net that equals
// the reserve passes. Where both scopes refuse, the source gives the reason.
func Check(q Question, books ledger.Summary) Verdict {
	if ledger.WalletKey(q.Wallet) == "" {
		return Verdict{Reason: MissingWallet, Detail: "no wallet is known, so no loss could be counted",
			Remedy: "give the wallet's address, or set its key"}
	}
	for i, amount := range []decimal.Decimal{q.Reserve, q.Spend, q.Committed, q.SourceCommitted} {
		if err := checkAmount([]string{"reserve", "spend", "committed amount", "committed amount"}[i], amount); err != nil {
			return Failed(err)
		}
	}
	if f := books.Unparseable; f != nil {
		return faulty(UnparseableLine, f)
	}
	v, wallet := judge(q, "the wallet", "", books.Wallet, q.Committed)
	var source *Scope
	if name := ledger.SourceKey(q.Source); name != "" {
		var sv Verdict
		if sv, source = judge(q, fmt.Sprintf("source %q", name), " --source SOURCE", books.Source, q.SourceCommitted); !sv.Allowed {
			v = sv
		}
	}
	v.Wallet, v.Source = wallet, source
	return v
}

func checkAmount(name string, amount decimal.Decimal) error {
	if err := ledger.CheckAmount(amount); err != nil {
		return fmt.Errorf("the %s is %w", name, err)
	}
	if amount.IsNegative() {
		return fmt.Errorf("the %s is %s, and must not be negative", name, amount)
	}
	return nil
}

func faulty(reason Reason, f *ledger.Fault) Verdict {
	return Verdict{Reason: reason, Detail: "ledger " + f.String(),
		Remedy: fmt.Sprintf("find out its real amounts and give them with `wakepurse ledger repair --line %d --earn USDC --cost USDC`", f.Line)}
}

func judge(q Question, name, capitalFlag string, total ledger.Total, committed decimal.Decimal) (Verdict, *Scope) {
	if total.Fault != nil {
		return faulty(MalformedData, total.Fault), &Scope{Reason: MalformedData}
	}
	scope := &Scope{Net: decimal.NewNullDecimal(total.Net)}
	short := q.Reserve.Add(q.Spend).Add(committed).Sub(total.Net)
	if !short.IsPositive() {
		return Verdict{Allowed: true}, scope
	}
	detail := fmt.Sprintf("%s is %s USDC short: net %s", name, short, total.Net)
	if !committed.IsZero() {
		detail += fmt.Sprintf(", less %s paid out or held", committed)
	}
	if !q.Spend.IsZero() {
		detail += fmt.Sprintf(", less %s to spend", q.Spend)
	}
	scope.Reason = BelowReserve
	return Verdict{
		Reason: BelowReserve,
		Detail: fmt.Sprintf("%s, against a reserve of %s", detail, q.Reserve),
		Remedy: fmt.Sprintf("book income, or put money in with `wakepurse ledger capital %s%s`", short.RoundCeil(6), capitalFlag),
	}, scope
}
