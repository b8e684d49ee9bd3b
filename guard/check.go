package guard

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/paste"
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
	v, wallet, short := judge(q, "the wallet", books.Wallet, q.Committed)
	var source *Scope
	var sourceFlag string
	if name := ledger.SourceKey(q.Source); name != "" {
		sourceVerdict, scope, sourceShort := judge(q, "source "+paste.Quoted(name), books.Source, q.SourceCommitted)
		source = scope
		if !sourceVerdict.Allowed {
			v = sourceVerdict
			short = decimal.Max(short, sourceShort) // a source's capital is the wallet's too, so this mends both
			sourceFlag = " --source " + paste.Word(name)
		}
	}
	if v.Reason == BelowReserve {
		v.Remedy = fmt.Sprintf("book income, or record new capital with `wakepurse ledger capital %s%s` and then send it to the wallet", short.RoundCeil(6), sourceFlag)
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
		Remedy: "find out what that line earned and cost; `wakepurse ledger repair` says how to correct it"}
}

// judge also gives what is short, which is not positive if nothing is.
func judge(q Question, name string, total ledger.Total, committed decimal.Decimal) (Verdict, *Scope, decimal.Decimal) {
	if total.Fault != nil {
		return faulty(MalformedData, total.Fault), &Scope{Reason: MalformedData}, decimal.Zero
	}
	scope := &Scope{Net: decimal.NewNullDecimal(total.Net)}
	short := q.Reserve.Add(q.Spend).Add(committed).Sub(total.Net)
	if !short.IsPositive() {
		return Verdict{Allowed: true}, scope, short
	}
	detail := fmt.Sprintf("%s is %s USDC short: its books show %s", name, short, total.Net)
	if !committed.IsZero() {
		detail += fmt.Sprintf(", less %s paid out or held", committed)
	}
	if !q.Spend.IsZero() {
		detail += fmt.Sprintf(", less %s to spend", q.Spend)
	}
	if !q.Reserve.IsZero() {
		detail += fmt.Sprintf(", against a reserve of %s", q.Reserve)
	}
	scope.Reason = BelowReserve
	return Verdict{Reason: BelowReserve, Detail: detail}, scope, short
}
