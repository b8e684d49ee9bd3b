package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/paste"
)

// Explain is err's text, with the commands and flags that mend it. The library's
// errors name none, since a program that embeds it has other ways.
func Explain(err error) string {
	if err == nil {
		return ""
	}
	text, done := err.Error(), map[string]bool{}
	for _, cause := range causes(err) {
		if said, advised := cause.Error(), withAdvice(cause); advised != "" && !done[said] {
			done[said] = true
			text = strings.ReplaceAll(text, said, advised)
		}
	}
	switch {
	case refusesOnePayment(err):
		text += ". Only this payment is refused: the agent still runs"
	case errors.Is(err, earn.ErrUnproven):
		text += " with --unproven"
	case errors.Is(err, wakepurse.ErrSwallowed):
		text += " with --drop-swallowed"
	case errors.Is(err, wakepurse.ErrMissing):
		text += "; `wakepurse reconcile` lists it"
	case errors.Is(err, reconcile.ErrNotStarted):
		text += "; `wakepurse reconcile` starts it"
	case errors.Is(err, journal.ErrMoving):
		text += " with `wakepurse ledger import`"
	}
	return text
}

// refusesOnePayment tells a limit from a halt, although scripts know both by the word HALT.
func refusesOnePayment(err error) bool {
	refused, ok := errors.AsType[*spend.RefusedError](err)
	return ok && slices.Contains([]guard.Reason{
		guard.OverSingleLimit, guard.OverWindowCap, guard.OverPayeeCap, guard.OverSourceCap, guard.OverLossLimit, guard.PayeeNotAllowed,
		x402.NoMax, x402.BadOffer, x402.NoPayableOffer,
	}, refused.Verdict.Reason)
}

// causes is err and all that it wraps, outermost first.
func causes(err error) []error {
	all := []error{err}
	switch wrapper := err.(type) { //nolint:errorlint // this is the unwrapping
	case interface{ Unwrap() error }:
		if inner := wrapper.Unwrap(); inner != nil {
			all = append(all, causes(inner)...)
		}
	case interface{ Unwrap() []error }:
		for _, inner := range wrapper.Unwrap() {
			all = append(all, causes(inner)...)
		}
	}
	return all
}

// withAdvice is the text for this very error, or "" if there is nothing to add.
func withAdvice(err error) string {
	switch e := err.(type) { //nolint:errorlint // causes has unwrapped it
	case *spend.RefusedError:
		return e.Verdict.String()
	case journal.BehindError:
		return e.Verdict().String()
	case *wakepurse.UnscheduledError:
		return fmt.Sprintf("%v; once that is mended, it takes `wakepurse ubi pay --wake %s`", e, paste.Word(e.Wake))
	case *wakepurse.IncompleteCorrectionError:
		var missing []string
		if e.NeedsWallet {
			missing = append(missing, "whose it is: pass --wallet ADDRESS")
		}
		if e.NeedsSource {
			missing = append(missing, "which source made this loss: pass --source NAME, or --source '' for the wallet alone")
		}
		return fmt.Sprintf("line %d does not say %s", e.Line, strings.Join(missing, "; nor "))
	}
	return ""
}
