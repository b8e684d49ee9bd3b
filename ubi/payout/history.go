package payout

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/lineindex"
)

// history is what the UBI ledger says about one income, and about the wallet.
type history struct {
	logged bool // a readable line of the wallet is about the income
	done   bool // the income was shared in full
	// paid is who has had a share of the income, by transaction.
	paid map[string]spend.Past
	// interrupted means another tool began to share it, and does not know how that ended.
	interrupted bool
	// foreign is the wallet's payouts by other tools that may not be adopted yet.
	foreign []spend.Past

	// unreadable has the numbers of the lines that cannot be read. Two kinds of
	// them may be the record of this very payout.
	unreadable   []int
	namingWake   []int // they name a wake of the income
	namingNoWake []int
}

// readHistory looks for the income tx, which is booked under the given wakes.
func (p *Payer) readHistory(ctx context.Context, tx string, wakes []string) (history, error) {
	keys := []string{unreadableKey, incomeKey(tx)}
	for _, wake := range wakes {
		keys = append(keys, foreignWakeKey(wake))
	}
	lines, err := p.readLines(ctx, lineindex.Query{Keys: keys})
	if err != nil {
		return history{}, err
	}
	h := history{paid: map[string]spend.Past{}}
	for _, l := range lines {
		line, payments, readable := parseWithPayments(l.Text)
		if !readable {
			h.addUnreadable(l.Number, l.Text, wakes)
		}
		if line.isAbout(p.wallet(), tx, wakes) {
			h.addPayout(line, payments)
			if readable && line.mayBeOf(p.wallet()) {
				h.logged = true
			}
		}
	}
	toAdopt, _, err := p.linesToAdopt(ctx)
	h.foreign = paymentsIn(toAdopt)
	return h, err
}

// isAbout reports whether l is about the income tx. Our lines name the
// transaction, and another tool's only the wake.
func (l auditLine) isAbout(wallet, tx string, wakes []string) bool {
	if l.foreign() {
		return slices.Contains(wakes, text(l.Wake))
	}
	return l.FundingTx == tx && l.mayBeOf(wallet)
}

func (h *history) addPayout(line auditLine, payments []spend.Past) {
	if line.Outcome == Done {
		h.done = true
	}
	if line.foreign() && line.Outcome == Skipped && line.Txs != nil {
		h.interrupted = true
	}
	for _, payment := range payments {
		h.paid[payment.Key] = payment
	}
}

var wakeField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"wake": ?"[^"{\\]*",`) })

func (h *history) addUnreadable(number int, raw []byte, wakes []string) {
	h.unreadable = append(h.unreadable, number)
	// A torn line may have run into the next, and so hold several records.
	records := max(1, bytes.Count(raw, []byte(`"kind"`)))
	switch {
	case slices.ContainsFunc(wakes, func(wake string) bool { return bytes.Contains(raw, quoted(wake)) }):
		h.namingWake = append(h.namingWake, number)
	case len(wakeField().FindAll(raw, -1)) < records:
		h.namingNoWake = append(h.namingNoWake, number)
	}
}

// doubt is an error if a line that cannot be read may record this payout. A line
// that names no wake stops only a payout that is asked for, whose income another
// tool may have booked and shared.
func (h history) doubt(asked bool) error {
	if h.namingWake != nil || asked && h.namingNoWake != nil {
		return fmt.Errorf("the UBI ledger cannot be read at line %s, which may be the record of this payout; look the wallet's transfers up, then mend or remove that line",
			listLines(slices.Concat(h.namingWake, h.namingNoWake)))
	}
	return nil
}

// notes is what a person should know of a payout that goes ahead.
func (h history) notes() (notes []string) {
	if h.unreadable != nil {
		notes = append(notes, "the UBI ledger cannot be read at line "+listLines(h.unreadable))
	}
	if h.interrupted {
		notes = append(notes, "another tool began this payout; a transfer that it sent and did not log is not known here")
	}
	return notes
}

// listLines gives the first ten numbers, as in "1, 5, 9".
func listLines(numbers []int) string {
	slices.Sort(numbers)
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers[:min(len(numbers), 10)]), "[]"), " ", ", ")
}
