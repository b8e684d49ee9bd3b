package guard

import (
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/plain"
	"github.com/wakepurse/wakepurse/ledger"
)

// limits gives the refusal of the first limit that pay would break.
func (p Policy) limits(pay Payment, s Standing) Verdict {
	for _, limit := range []func(Payment, Standing) Verdict{p.payeeList, p.singleLimit, p.windowCap, p.payeeCap, p.sourceCap, p.lossLimit} {
		if v := limit(pay, s); !v.Allowed {
			return v
		}
	}
	return Verdict{Allowed: true}
}

func (p Policy) payeeList(pay Payment, _ Standing) Verdict {
	key := PayeeKey(pay.Payee)
	isPayee := func(listed string) bool { return PayeeKey(listed) == key }
	if len(p.Payees) == 0 || pay.UBI || key == "" || slices.ContainsFunc(p.Payees, isPayee) {
		return Verdict{Allowed: true}
	}
	return Verdict{
		Reason: PayeeNotAllowed,
		Detail: fmt.Sprintf("%q is not on the list of payees", pay.Payee),
		Remedy: "add it to the list if it should be paid",
	}
}

func (p Policy) singleLimit(pay Payment, _ Standing) Verdict {
	if !p.MaxSingle.Valid || pay.Amount.LessThanOrEqual(p.MaxSingle.Decimal) {
		return Verdict{Allowed: true}
	}
	return Verdict{
		Reason: OverSingleLimit,
		Detail: fmt.Sprintf("%s is over the single limit of %s", pay.Amount, p.MaxSingle.Decimal),
		Remedy: "spend less, or raise the limit",
	}
}

const waitForTheWindow = "wait for earlier spending to leave the window, settle open holds, or raise the cap"

func (p Policy) windowCap(pay Payment, s Standing) Verdict {
	if !p.WindowCap.Valid || fits(pay, s.InWindow, p.WindowCap.Decimal) {
		return Verdict{Allowed: true}
	}
	return Verdict{
		Reason: OverWindowCap,
		Detail: fmt.Sprintf("%s on top of %s spent or held is over the cap of %s in %s", pay.Amount, s.InWindow, p.WindowCap.Decimal, plain.Span(p.Window)),
		Remedy: waitForTheWindow,
	}
}

func (p Policy) payeeCap(pay Payment, s Standing) Verdict {
	limit := p.PayeeCaps.of(pay.Payee, PayeeKey)
	switch {
	case !limit.Valid || pay.UBI:
		return Verdict{Allowed: true}
	case !s.PayeeInWindow.Valid:
		return unanswered("the spend store does not say what went to each payee", "payee cap")
	case fits(pay, s.PayeeInWindow.Decimal, limit.Decimal):
		return Verdict{Allowed: true}
	}
	return Verdict{
		Reason: OverPayeeCap,
		Detail: fmt.Sprintf("%s on top of %s spent or held for payee %q is over its cap of %s in %s",
			pay.Amount, s.PayeeInWindow.Decimal, PayeeKey(pay.Payee), limit.Decimal, plain.Span(p.Window)),
		Remedy: waitForTheWindow,
	}
}

func (p Policy) sourceCap(pay Payment, s Standing) Verdict {
	limit := p.SourceCaps.of(pay.Source, ledger.SourceKey)
	switch {
	case !limit.Valid:
		return Verdict{Allowed: true}
	case !s.SourceInWindow.Valid:
		return unanswered("the spend store does not say what was spent for each source", "source cap")
	case fits(pay, s.SourceInWindow.Decimal, limit.Decimal):
		return Verdict{Allowed: true}
	}
	return Verdict{
		Reason: OverSourceCap,
		Detail: fmt.Sprintf("%s on top of %s spent or held for source %q is over its cap of %s in %s",
			pay.Amount, s.SourceInWindow.Decimal, ledger.SourceKey(pay.Source), limit.Decimal, plain.Span(p.Window)),
		Remedy: waitForTheWindow,
	}
}

func (p Policy) lossLimit(pay Payment, s Standing) Verdict {
	switch {
	case !p.MaxLoss.Valid || pay.UBI:
		return Verdict{Allowed: true}
	case !s.Loss.Valid:
		return unanswered("the spend store or its ledger does not say what was lost within the window", "loss limit")
	case fits(pay, s.Loss.Decimal, p.MaxLoss.Decimal):
		return Verdict{Allowed: true}
	}
	return Verdict{
		Reason: OverLossLimit,
		Detail: fmt.Sprintf("%s on top of a net loss of %s, open holds included, is over the loss limit of %s in %s",
			pay.Amount, s.Loss.Decimal, p.MaxLoss.Decimal, plain.Span(p.Window)),
		Remedy: "book income, wait for earlier costs to leave the window, settle open holds, or raise the limit",
	}
}

// fits reports whether pay, on top of what is used, stays within limit.
func fits(pay Payment, used, limit decimal.Decimal) bool {
	return used.Add(pay.Amount).LessThanOrEqual(limit)
}

// unanswered refuses because a store left out what a limit needs.
func unanswered(problem, limit string) Verdict {
	return Verdict{
		Reason: Undecided,
		Detail: fmt.Sprintf("%s, so the %s cannot be kept", problem, limit),
		Remedy: fmt.Sprintf("use a store that does, or unset the %s", limit),
	}
}
