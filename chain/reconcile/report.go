package reconcile

import (
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/match"
)

// Report is how the books and the chain compare. Amounts are USDC.
type Report struct {
	Time time.Time `json:"time"`
	// Balance is the wallet's at the latest block.
	Balance decimal.Decimal `json:"balance_usdc"`
	// Block is the one that the books were compared with. It is Final, unless the
	// node keeps no state that old, or lately gave none.
	Block uint64 `json:"block"`
	Final bool   `json:"final"`
	// Unexplained is all that the books do not account for, since the Start.
	Unexplained []Unexplained `json:"unexplained"`

	// Start is the block at which reconciling started, and Opening the balance then.
	Start   chain.Block     `json:"start"`
	Opening decimal.Decimal `json:"opening_usdc"`
	// OpeningUnbooked is the part of that which the books lack. The owner may book
	// it as capital, by explaining [OpeningID].
	OpeningUnbooked decimal.Decimal `json:"opening_unbooked_usdc"`

	// NoLogs is the node's refusal, if it serves no logs. No sale is found then.
	NoLogs string `json:"no_logs,omitempty"`
	// Unread is how many finalized blocks have logs that are yet to be read.
	Unread uint64 `json:"unread_blocks"`

	// These are about the run that gave the report.
	Started  bool  `json:"started"`
	Sales    Found `json:"sales"`
	Deposits Found `json:"deposits"`
}

// Found is transfers that a run booked.
type Found struct {
	Count  int             `json:"count"`
	Amount decimal.Decimal `json:"amount_usdc"`
}

// Missing is what the wallet lacks and the books cannot explain. It is off what may be spent.
func (r Report) Missing() (total decimal.Decimal) {
	for _, u := range r.Unexplained {
		if u.Direction == chain.Out {
			total = total.Add(u.Amount)
		}
	}
	return total
}

// left is the part of Missing that was in the wallet once.
func (r Report) left() decimal.Decimal {
	r.Unexplained = slices.DeleteFunc(slices.Clone(r.Unexplained), func(u Unexplained) bool { return u.Kind == Reorged })
	return r.Missing()
}

// hasLostMoreThan reports whether money has left since an earlier report. The total
// alone would not show that, if an older outflow was accounted for meanwhile.
func (r Report) hasLostMoreThan(before Report) bool {
	return r.left().GreaterThan(before.left()) || slices.ContainsFunc(r.Unexplained, func(u Unexplained) bool {
		return u.Kind == Transfer && u.Direction == chain.Out && u.Block > before.Block
	})
}

// Unexplained is a change in the wallet's USDC that no line or hold accounts for.
type Unexplained struct {
	// ID is what to explain it by.
	ID        string          `json:"id"`
	Kind      Kind            `json:"kind"`
	Direction chain.Direction `json:"direction"`
	Amount    decimal.Decimal `json:"amount_usdc"`
	// Time is that of its block if the node says, and otherwise when it was first seen.
	Time time.Time `json:"time"`
	// These are set where they are known. Party is the payer or the payee.
	Tx    string `json:"tx,omitempty"`
	Block uint64 `json:"block,omitzero"`
	Party string `json:"party,omitempty"`
}

// Kind says what is known of an Unexplained.
type Kind string

// The kinds.
const (
	// Transfer is one that a log shows.
	Transfer Kind = "transfer"
	// Reorged is money in the books whose transaction is no longer in the chain.
	Reorged Kind = "reorged"
	// Dust is the sum of the inflows that are too small to list or book.
	Dust Kind = "dust"
	// Rest is the net gap that the balance shows and no log does.
	Rest Kind = "rest"
)

// OpeningID names the opening balance in an [Explanation].
const OpeningID = "opening"

// makeReport fills in the run's report from its last count.
func (r *run) makeReport() {
	report := &r.report
	report.Time = r.now
	report.Block = r.block
	report.Final = r.block <= r.final.Number
	report.Start = r.Start
	report.Opening = r.Opening
	report.OpeningUnbooked = r.present.Unbooked(r.Surplus)
	report.Unread = r.final.Number - min(r.Read, r.final.Number)
	report.NoLogs = ""
	if r.Width.None() {
		report.NoLogs = r.Refusal
	}
	report.Unexplained = nil
	for _, item := range r.gap.Items {
		report.Unexplained = append(report.Unexplained, unexplained(item))
	}
	r.addSum(Dust, r.gap.Dust)
	r.addSum(Rest, r.gap.Rest)
}

func unexplained(i match.Item) Unexplained {
	u := Unexplained{Kind: Transfer, Direction: i.Direction, Amount: i.Amount, Time: i.Time, Tx: i.Tx, Block: i.Block, Party: i.Party}
	prefix := string(i.Direction)
	if i.Reorged {
		u.Kind = Reorged
		prefix = string(Reorged)
	}
	const digits = 12
	u.ID = fmt.Sprintf("%s-%s", prefix, i.Tx[len("0x"):][:digits])
	if i.Transfer > 0 {
		u.ID += fmt.Sprint("-", i.Transfer)
	}
	return u
}

// addSum keeps the time at which a sum of that kind and direction was first seen.
func (r *run) addSum(kind Kind, change decimal.Decimal) {
	if change.IsZero() {
		return
	}
	u := Unexplained{ID: string(kind), Kind: kind, Direction: chain.In, Amount: change.Abs(), Time: r.now}
	if change.IsNegative() {
		u.Direction = chain.Out
	}
	for _, before := range r.Previous.Unexplained {
		if before.ID == u.ID && before.Direction == u.Direction {
			u.Time = before.Time
		}
	}
	r.report.Unexplained = append(r.report.Unexplained, u)
}
