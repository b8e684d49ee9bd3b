package guard

import (
	"errors"

	"github.com/shopspring/decimal"
)

// Reason is the stable code of a refusal.
type Reason string

// The reasons for which the guard refuses.
const (
	Undecided       Reason = "guard-error" // the books or a setting could not be read
	MissingWallet   Reason = "missing-wallet"
	UnparseableLine Reason = "unparseable-ledger-line"
	MalformedData   Reason = "malformed-ledger-data"
	BelowReserve    Reason = "cumulative-net-below-reserve"
	Stopped         Reason = "kill-switch"
	OverSingleLimit Reason = "over-single-limit"
	OverWindowCap   Reason = "over-window-cap"
	OverPayeeCap    Reason = "over-payee-cap"
	OverSourceCap   Reason = "over-source-cap"
	OverLossLimit   Reason = "over-loss-limit"
	PayeeNotAllowed Reason = "payee-not-allowed"
	BooksBehind     Reason = "books-behind" // one of the books is missing, or older than the others show
)

// Verdict is the guard's answer. Its zero value refuses.
type Verdict struct {
	Allowed bool   `json:"allowed"`
	Reason  Reason `json:"reason,omitempty"`
	// Detail names the line or the shortfall, and Remedy the way out.
	Detail string `json:"detail,omitempty"`
	Remedy string `json:"remedy,omitempty"`
	// Wallet and Source are nil where the guard did not get as far as adding
	// up, and Source also where none was asked about.
	Wallet *Scope `json:"wallet"`
	Source *Scope `json:"source"`
}

// Scope is the verdict on a wallet, or on one of its sources.
type Scope struct {
	Reason Reason `json:"reason,omitempty"` // empty if solvent
	// Net is the cumulative net. It is not Valid with MalformedData.
	Net decimal.NullDecimal `json:"net"`
}

// SourceOnly reports a refusal that leaves the wallet's other sources running.
func (v Verdict) SourceOnly() bool {
	return v.Source != nil && v.Source.Reason != "" && v.Wallet != nil && v.Wallet.Reason == ""
}

func (v Verdict) String() string {
	if v.Allowed {
		return "OK"
	}
	text := "HALT: " + string(v.Reason)
	if v.Reason == "" {
		text += string(Undecided)
	}
	if v.Detail != "" {
		text += ": " + v.Detail
	}
	if v.Remedy != "" {
		text += "; " + v.Remedy
	}
	return text
}

// explained is an error that has a reason and a remedy of its own.
type explained interface {
	error
	Verdict() Verdict
}

// Failed is the verdict when err kept the guard from deciding. It never allows.
func Failed(err error) Verdict {
	if cause, ok := errors.AsType[explained](err); ok && !cause.Verdict().Allowed {
		return cause.Verdict()
	}
	return Verdict{Reason: Undecided, Detail: err.Error()}
}
