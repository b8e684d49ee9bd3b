// Package describe puts results into the words that a wake, a notice and a
// command all use.
package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/plain"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// Payouts says what became of each payout.
func Payouts(reports ...payout.Report) []string { return payoutLines(plainHeadline, reports) }

// PayoutsForScripts starts each payout with the word that the Node scripts' callers read.
func PayoutsForScripts(reports ...payout.Report) []string {
	return payoutLines(scriptHeadline, reports)
}

// StuckPayout is the notice of a payout that takes more than time.
func StuckPayout(r payout.Report) string {
	const advice = "Nothing is lost, and this does not stop the agent. Once the cause is mended, the next wake pays, or `wakepurse ubi resume` does."
	return Sentence(plainHeadline(r)) + "\n" + strings.Join(append(Payouts(r)[1:], advice), "\n")
}

func plainHeadline(r payout.Report) string {
	switch {
	case r.Outcome == payout.Done && sentAny(r):
		return fmt.Sprintf("paid %s USDC of UBI to %s (wake %s)", r.Paid(), plain.Count(len(r.Transfers), "wallet"), r.Wake)
	case r.Outcome == payout.Done:
		return fmt.Sprintf("nothing was sent: the token shows every share of wake %s as paid already", r.Wake)
	case r.Outcome == payout.Dry:
		return fmt.Sprintf("nothing was sent, as this is a dry run: %s USDC would go to %s (wake %s)", r.Pool, plain.Count(r.Recipients, "wallet"), r.Wake)
	case r.Outcome == payout.Skipped:
		return fmt.Sprintf("no UBI was paid for wake %s: %s", r.Wake, whySkipped(r.Reason))
	}
	return fmt.Sprintf("the UBI of wake %s is not finished: %s of %s USDC is paid", r.Wake, r.Paid(), total(r))
}

func whySkipped(reason string) string {
	switch ubi.Skip(reason) {
	case ubi.BelowMinPool:
		return "it is less than the smallest pool that is paid"
	case ubi.NoRecipients:
		return "there are no recipients"
	case ubi.PerRecipientZero:
		return "it is too little to divide"
	}
	return strings.NewReplacer("_", " ", "-", " ").Replace(reason)
}

func scriptHeadline(r payout.Report) string {
	switch {
	case r.Outcome == payout.Done && sentAny(r):
		return fmt.Sprintf("UBI_SENT wake=%s done: %s USDC to %d wallets", r.Wake, r.Paid(), len(r.Transfers))
	case r.Outcome == payout.Done:
		return fmt.Sprintf("UBI_NOOP wake=%s done: the token shows every share as paid already", r.Wake)
	case r.Outcome == payout.Dry:
		return fmt.Sprintf("UBI_NOOP wake=%s dry: a pool of %s USDC for %d wallets; nothing was sent", r.Wake, r.Pool, r.Recipients)
	case r.Outcome == payout.Skipped:
		return fmt.Sprintf("UBI_NOOP wake=%s skipped: %s", r.Wake, r.Reason)
	}
	return fmt.Sprintf("UBI_NOOP wake=%s unfinished: %s of %s USDC paid; `wakepurse ubi resume` goes on", r.Wake, r.Paid(), total(r))
}

// unpaid says why a transfer has not arrived.
func unpaid(t payout.Transfer) string {
	why := "it is not sent yet"
	if t.State == spend.Signed {
		why = "it is signed, and not in a block yet"
	}
	return fmt.Sprintf("%s USDC to %s waits: %s", t.Amount, t.To, cmp.Or(strings.TrimPrefix(t.Note, chain.ErrRejected.Error()+": "), why))
}

func payoutLines(headline func(payout.Report) string, reports []payout.Report) (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, safetext.Line(fmt.Sprintf(format, args...))) }
	for _, r := range reports {
		say("%s", headline(r))
		for _, t := range r.Transfers {
			if r.Outcome == payout.Unfinished && t.State != spend.Settled {
				say("  %s", unpaid(t))
			}
			if t.FoundOnChain {
				say("  %s", Found(t.To, t.Amount, t.AmountUnknown, t.Tx))
			}
		}
		for _, note := range r.Notes {
			say("  %s", note)
		}
		if r.Detail != "" {
			say("  %s", r.Detail)
		}
		if r.Owed && r.Reason != "mark_lost" { // which takes the owner, as its detail says
			say("  it stays owed, and waits: each wake tries it again")
		}
	}
	return lines
}

// Accrual says where UBI on profit stands, and when it is next due.
func Accrual(a payout.Accrual) []string {
	if a.MarkLost {
		return []string{"UBI on profit waits for you: " + a.Detail + "."}
	}
	accrued := fmt.Sprintf("Accrued: %s USDC", a.Pool)
	if a.Creator.IsPositive() {
		accrued += fmt.Sprintf(", and %s for the creator", a.Creator)
	}
	lines := []string{fmt.Sprintf("Profit is %s USDC, and its high-water mark is %s.", a.Profit, a.Mark)}
	if loss := a.Mark.Sub(a.Profit); loss.IsPositive() {
		lines = append(lines, fmt.Sprintf("%s USDC is to be earned back first.", loss))
	}
	if a.InDoubt.IsPositive() {
		lines = append(lines, fmt.Sprintf("%s USDC counts against it for now: %s.", a.InDoubt, cmp.Or(a.Detail, "the wallet lacks it, as `wakepurse reconcile` shows")))
	}
	return append(lines, accrued+".", "Next payout: "+whenDue(a)+".")
}

func whenDue(a payout.Accrual) string {
	if a.UnderWay {
		return "once the last one is paid and final"
	}
	when := "at the next wake"
	switch a.Short {
	case ubi.BelowMinPool:
		when = fmt.Sprintf("once %s USDC has accrued", a.MinPool)
	case ubi.NoRecipients:
		when = "once there is a recipient"
	case ubi.PerRecipientZero:
		when = "once there is enough for each recipient"
	}
	switch next := a.NotBefore.UTC().Format(time.RFC3339); {
	case a.NotBefore.IsZero():
		return when
	case a.Short == "":
		return "at the first wake from " + next
	default:
		return when + ", and not before " + next
	}
}

// sentAny reports whether a finished payout was not all found on the chain.
func sentAny(r payout.Report) bool {
	return len(r.Transfers) == 0 || slices.ContainsFunc(r.Transfers, func(t payout.Transfer) bool { return !t.FoundOnChain })
}

// Found tells of a payment that the token shows, and no transaction of ours made.
func Found(payee string, amount decimal.Decimal, amountUnknown bool, tx string) string {
	if amountUnknown {
		return fmt.Sprintf("found on chain: %s was paid; the amount is unknown, and counts as %s USDC", payee, amount)
	}
	return fmt.Sprintf("found on chain: %s was paid %s USDC in %s", payee, amount, tx)
}

// Live tells of a signed transfer, which a stop cannot recall.
func Live(h spend.Hold) string {
	until := "until its transaction lands or can no longer land"
	if t := h.LiveUntil(); !t.IsZero() {
		until = "until " + t.UTC().Format(time.RFC3339) + ", when its authorization expires"
	}
	return safetext.Line(fmt.Sprintf("%s %s to %s (%s) is signed, and stays live %s", h.Amount, h.Asset, h.Payee, h.Key, until))
}

func total(r payout.Report) (sum decimal.Decimal) {
	for _, t := range r.Transfers {
		sum = sum.Add(t.Amount)
	}
	return sum
}
