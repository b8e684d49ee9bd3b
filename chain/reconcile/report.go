package reconcile

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
)

// Report is how the books and the chain compare. Amounts are USDC.
type Report struct {
	Time time.Time `json:"time"`
	// Balance is the wallet's at the latest block.
	Balance decimal.Decimal `json:"balance_usdc"`
	// Block is the one that the books were compared with. It is Final, unless the
	// node keeps no state that old.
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
