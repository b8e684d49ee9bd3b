// Package describe puts results into the words that a wake, a notice and a
// command all use.
package describe

import (
	"cmp"
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// Payouts starts each payout with the word that the Node scripts' callers read.
func Payouts(reports ...payout.Report) (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, safetext.Line(fmt.Sprintf(format, args...))) }
	for _, r := range reports {
		switch r.Outcome {
		case payout.Done:
			say("UBI_SENT wake=%s done: %s USDC to %d wallets", r.Wake, r.Paid(), len(r.Transfers))
		case payout.Dry:
			say("UBI_NOOP wake=%s dry: a pool of %s USDC for %d wallets; nothing was sent", r.Wake, r.Pool, r.Recipients)
		case payout.Skipped:
			say("UBI_NOOP wake=%s skipped: %s", r.Wake, r.Reason)
		default:
			say("UBI_NOOP wake=%s unfinished: %s of %s USDC paid; `wakepurse ubi resume` goes on", r.Wake, r.Paid(), total(r))
			for _, t := range r.Transfers {
				if t.State != spend.Settled {
					say("  %s USDC to %s is %s %s", t.Amount, t.To, cmp.Or(t.State, "not reserved"), t.Note)
				}
			}
		}
		for _, note := range r.Notes {
			say("  %s", note)
		}
		if r.Detail != "" {
			say("  %s", r.Detail)
		}
	}
	return lines
}

func total(r payout.Report) (sum decimal.Decimal) {
	for _, t := range r.Transfers {
		sum = sum.Add(t.Amount)
	}
	return sum
}
