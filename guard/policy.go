package guard

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ledger"
)

// Policy limits the spending of one asset from one wallet on one chain, in
// whole units of that asset. The zero Policy applies the kill switch and the
// cumulative net, and nothing else. Reaching a limit exactly passes.
type Policy struct {
	// Reserve is the least net to keep.
	Reserve decimal.Decimal
	// Unbooked turns the cumulative net off, for an asset such as SOL that the
	// ledger does not count. Such a policy needs a WindowCap.
	Unbooked bool
	// MaxSingle is the largest single payment.
	MaxSingle decimal.NullDecimal
	// WindowCap is the most that may leave within any Window. It is gross: a
	// refund does not restore it.
	WindowCap decimal.NullDecimal
	Window    time.Duration
	// Payees, unless empty, lists all who may be paid. EVM addresses match in
	// any letter case, and everything else exactly.
	Payees []string
}

// Payment is one planned spend.
type Payment struct {
	Payee  string
	Source string // the source it serves, if any
	Amount decimal.Decimal
}

// Standing is what a store knows of a wallet, read under its lock.
type Standing struct {
	Wallet string
	Switch SwitchState
	Books  ledger.Summary // of Wallet and the payment's source
	// Held is all open holds, and SourceHeld those of the payment's source.
	Held, SourceHeld decimal.Decimal
	// Paid is all payouts, which the ledger does not show.
	Paid decimal.Decimal
	// InWindow is what left within the Window, plus all that may yet leave.
	InWindow decimal.Decimal
}

// Spendable is the net, less payouts, open holds and the reserve.
func (p Policy) Spendable(s Standing) decimal.Decimal {
	return s.Books.Wallet.Net.Sub(s.Paid).Sub(s.Held).Sub(p.Reserve)
}

// Validate says what is wrong with p. Allow refuses under such a policy.
func (p Policy) Validate() error {
	switch {
	case p.WindowCap.Valid && p.Window <= 0:
		return errors.New("a window cap needs a window")
	case p.Unbooked && !p.WindowCap.Valid:
		return errors.New("a policy with no cumulative net needs a window cap")
	}
	return errors.Join(checkAmount("reserve", p.Reserve), checkAmount("single limit", p.MaxSingle.Decimal), checkAmount("window cap", p.WindowCap.Decimal))
}

// Allow decides on one payment. It looks at the kill switch, the payee, the
// single limit, the window and the cumulative net, in that order.
func (p Policy) Allow(pay Payment, s Standing) Verdict {
	if err := errors.Join(p.Validate(), checkAmount("amount", pay.Amount)); err != nil {
		return Failed(err)
	}
	if s.Switch.On {
		return s.Switch.Verdict()
	}
	if pay.Amount.IsPositive() {
		if v := p.limits(pay, s); !v.Allowed {
			return v
		}
	}
	if p.Unbooked {
		return Verdict{Allowed: true}
	}
	return Check(Question{
		Wallet: s.Wallet, Source: pay.Source, Reserve: p.Reserve, Spend: pay.Amount,
		Committed: s.Paid.Add(s.Held), SourceCommitted: s.SourceHeld,
	}, s.Books)
}

func (p Policy) limits(pay Payment, s Standing) Verdict {
	listed := func(payee string) bool {
		return payee == pay.Payee || strings.HasPrefix(payee, "0x") && strings.EqualFold(payee, pay.Payee)
	}
	switch {
	case len(p.Payees) > 0 && !slices.ContainsFunc(p.Payees, listed):
		return Verdict{Reason: PayeeNotAllowed, Detail: fmt.Sprintf("%q is not on the list of payees", pay.Payee),
			Remedy: "add it to the list if it should be paid"}
	case p.MaxSingle.Valid && pay.Amount.GreaterThan(p.MaxSingle.Decimal):
		return Verdict{Reason: OverSingleLimit, Detail: fmt.Sprintf("%s is over the single limit of %s", pay.Amount, p.MaxSingle.Decimal),
			Remedy: "spend less, or raise the limit"}
	case p.WindowCap.Valid && s.InWindow.Add(pay.Amount).GreaterThan(p.WindowCap.Decimal):
		return Verdict{Reason: OverWindowCap,
			Detail: fmt.Sprintf("%s on top of %s spent or held is over the cap of %s in %s", pay.Amount, s.InWindow, p.WindowCap.Decimal, p.Window),
			Remedy: "wait for earlier spending to leave the window, settle open holds, or raise the cap"}
	}
	return Verdict{Allowed: true}
}
