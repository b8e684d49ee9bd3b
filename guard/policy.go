package guard

import (
	"errors"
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
	// Payees, unless empty, lists all who may be paid. They match by [PayeeKey].
	// The list does not apply to UBI, or to a payment with no payee.
	Payees []string
	// PayeeCaps and SourceCaps are counted as WindowCap is, for one payee or one
	// source. Payees match by [PayeeKey], and sources by [ledger.SourceKey]. UBI is
	// under no payee's cap.
	PayeeCaps, SourceCaps Caps
	// MaxLoss is the most that Standing.Loss and a payment may come to. It does
	// not apply to UBI.
	MaxLoss decimal.NullDecimal
}

// Payment is one planned spend.
type Payment struct {
	Payee  string
	Source string // the source it serves, if any
	Amount decimal.Decimal
	// UBI marks a share of income. A spend.Engine works that out itself.
	UBI bool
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

	// The rest is not Valid unless the store was asked for it and knows it. A
	// limit whose figure is not Valid refuses.

	// PayeeInWindow and SourceInWindow are the parts of InWindow that are the
	// payment's payee's, UBI aside, and its source's.
	PayeeInWindow, SourceInWindow decimal.NullDecimal
	// Loss is the ledger's costs less its earnings within the Window, plus the
	// part of InWindow that is neither in the ledger nor UBI. A profit is negative.
	Loss decimal.NullDecimal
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
	case (p.PayeeCaps.IsSet() || p.SourceCaps.IsSet()) && p.Window <= 0:
		return errors.New("a payee cap or a source cap needs a window")
	case p.MaxLoss.Valid && p.Window <= 0:
		return errors.New("a loss limit needs a window")
	case p.MaxLoss.Valid && p.Unbooked:
		return errors.New("a loss limit needs an asset that the ledger counts")
	case p.Unbooked && !p.WindowCap.Valid:
		return errors.New("a policy with no cumulative net needs a window cap")
	}
	return errors.Join(
		checkAmount("reserve", p.Reserve),
		checkAmount("single limit", p.MaxSingle.Decimal),
		checkAmount("window cap", p.WindowCap.Decimal),
		p.PayeeCaps.validate("payee", PayeeKey),
		p.SourceCaps.validate("source", ledger.SourceKey),
		checkAmount("loss limit", p.MaxLoss.Decimal),
	)
}

// Allow decides on one payment. It looks at the kill switch, the list of payees,
// the single limit, the caps of the window, the payee and the source, the loss
// limit and the cumulative net, in that order.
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
