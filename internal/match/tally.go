// Package match is the arithmetic of reconciling. It does no I/O.
//
// From the block at which reconciling starts, one equation holds:
//
//	balance - opening = what the books account for + what is listed + the rest
//
// The books' part comes from ledger lines and holds alone, so the rest is known on
// a node that serves no logs. Logs only move money out of the rest: into the books,
// if it is a sale or a deposit, and otherwise into the list.
package match

import (
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/ledger"
)

// The starts of the FillID of a line that explains money under no transfer's identity.
const (
	OpeningFill = "opening:"
	RestFill    = "rest:"
	DustFill    = "dust:"
	OutFill     = "out:"
)

// MaxItems bounds the list. What does not fit stays in the rest.
const MaxItems = 200

// maxByHand bounds the capital that waits for its deposit. The oldest is forgotten.
const maxByHand = 100

// Item is money that is listed as unexplained. All that one transaction took out
// is one item.
type Item struct {
	Direction chain.Direction `json:"direction"`
	Amount    decimal.Decimal `json:"amount"`
	Tx        string          `json:"tx"`
	Transfer  int             `json:"transfer,omitzero"` // as in ledger.Entry
	Party     string          `json:"party,omitempty"`
	Block     uint64          `json:"block"`
	Time      time.Time       `json:"time"`
	// Reorged means that a line books this money, and the chain no longer has it.
	Reorged bool   `json:"reorged,omitzero"`
	Source  string `json:"source,omitempty"` // of that line
	Capital bool   `json:"capital,omitzero"` // likewise
}

// Is reports whether two items are about the same money.
func (i Item) Is(o Item) bool {
	return i.Tx == o.Tx && i.Transfer == o.Transfer && i.Direction == o.Direction && i.Reorged == o.Reorged
}

// Change is what i did to the balance.
func (i Item) Change() decimal.Decimal {
	if i.Direction == chain.Out {
		return i.Amount.Neg()
	}
	return i.Amount
}

// ByHand is capital on the owner's word, whose deposit no line proves yet.
type ByHand struct {
	Line   int64           `json:"line"`
	Amount decimal.Decimal `json:"amount"`
	// Arrived means that the balance rose by as much, on a node that could not say why.
	// That was by Block, and it rose by Spare besides.
	Arrived bool            `json:"arrived,omitzero"`
	Block   uint64          `json:"block,omitzero"`
	Spare   decimal.Decimal `json:"spare,omitzero"`
}

// Tally is what the ledger's lines and the logs come to, so far.
type Tally struct {
	// Moved is the change in the balance that the lines account for.
	Moved decimal.Decimal `json:"moved"`
	// Early is what lines account for that happened before the start.
	Early  decimal.Decimal `json:"early"`
	Items  []Item          `json:"-"` // which are stored apart, since they seldom change
	ByHand []ByHand        `json:"by_hand,omitempty"`
	// Dust is the tiny inflows that logs showed, less those that lines book.
	Dust decimal.Decimal `json:"dust"`

	// Sums counts the lines that explain the rest or the dust. They hold all that was
	// not listed, up to these blocks.
	Sums          int    `json:"sums,omitzero"`
	RestSummedTo  uint64 `json:"rest_summed_to,omitzero"`
	DustSummedTo  uint64 `json:"dust_summed_to,omitzero"`
	OpeningBooked bool   `json:"opening_booked,omitzero"`
}

// Clone is a copy that can change by itself.
func (t Tally) Clone() Tally {
	t.Items = slices.Clone(t.Items)
	t.ByHand = slices.Clone(t.ByHand)
	return t
}

// Move is a ledger line, and what it accounts for on the chain.
type Move struct {
	Line   ledger.Line
	Tx     string          // as ledger.TxHash spells it, if the line has one
	Change decimal.Decimal // in the balance
	Block  uint64
	Gone   bool // the chain no longer has its transaction
}

// Rules are what stays the same from line to line.
type Rules struct {
	Start uint64          // the block of the opening balance
	Dust  decimal.Decimal // an inflow below this is dust
}

// Apply counts the next line.
func (t *Tally) Apply(m Move, rules Rules) {
	e := m.Line.Entry
	switch {
	case inflow.IsByHand(e):
		t.ByHand = append(t.ByHand, ByHand{Line: m.Line.Number, Amount: e.Net})
		t.ByHand = t.ByHand[max(0, len(t.ByHand)-maxByHand):]
	case inflow.ProvesByHand(e):
		if !t.prove(e.Moved) && m.Block <= rules.Start {
			return // the books had it at the start
		}
	case strings.HasPrefix(e.FillID, OpeningFill):
		t.OpeningBooked = t.OpeningBooked || e.Block == rules.Start
	case m.Change.IsZero() && m.Tx != "":
		t.takeBack(m.Tx, e)
	}
	switch {
	case m.Change.IsZero():
	case m.Block <= rules.Start:
		t.Early = t.Early.Add(m.Change)
	default:
		t.count(m, rules)
	}
}

// prove ends the wait of capital that was recorded by hand, if any waits.
func (t *Tally) prove(amount decimal.Decimal) (waited bool) {
	for i, byHand := range slices.Backward(t.ByHand) {
		if !byHand.Amount.Equal(amount) {
			continue
		}
		if byHand.Arrived { // the line that proves it counts in its place
			t.Moved = t.Moved.Sub(amount)
		}
		t.ByHand = slices.Delete(t.ByHand, i, i+1)
		return true
	}
	return false
}

// takeBack takes off the list what e takes back of money that a reorg removed.
func (t *Tally) takeBack(tx string, e ledger.Entry) {
	left := e.Earn.Neg()
	if e.Capital {
		left = e.Net.Neg()
	}
	if left.IsPositive() {
		taken := t.reduce(left, func(i Item) bool { return i.Reorged && i.Tx == tx })
		t.Moved = t.Moved.Sub(taken)
	}
}

func (t *Tally) count(m Move, rules Rules) {
	e := m.Line.Entry
	t.Moved = t.Moved.Add(m.Change)
	switch {
	case m.Gone:
		t.List(Item{
			Direction: chain.Out, Amount: m.Change, Tx: m.Tx, Transfer: e.Transfer, Party: e.Payer, Block: m.Block, Time: e.Time,
			Reorged: true, Source: e.Source, Capital: e.Capital,
		})
	case strings.HasPrefix(e.FillID, RestFill):
		t.Sums++
		t.RestSummedTo = max(t.RestSummedTo, m.Block)
	case strings.HasPrefix(e.FillID, DustFill):
		t.Sums++
		t.DustSummedTo = max(t.DustSummedTo, m.Block)
		t.Dust = t.Dust.Sub(m.Change)
	case m.Change.IsNegative():
		t.reduce(m.Change.Neg(), func(i Item) bool { return i.Direction == chain.Out && !i.Reorged && i.Tx == m.Tx })
	case m.Change.LessThan(rules.Dust):
		t.Dust = t.Dust.Sub(m.Change)
	default:
		listed := len(t.Items)
		t.Items = slices.DeleteFunc(t.Items, func(i Item) bool {
			return i.Direction == chain.In && i.Tx == m.Tx && (e.Transfer == 0 || e.Transfer == i.Transfer)
		})
		if len(t.Items) == listed && !inflow.ProvesByHand(e) {
			t.came(m.Change, m.Block)
		}
	}
}

// reduce takes up to amount off the items that match, and returns what it took.
func (t *Tally) reduce(amount decimal.Decimal, matches func(Item) bool) (taken decimal.Decimal) {
	for i, item := range t.Items {
		if matches(item) {
			part := decimal.Min(item.Amount, amount.Sub(taken))
			t.Items[i].Amount = item.Amount.Sub(part)
			taken = taken.Add(part)
		}
	}
	t.Items = slices.DeleteFunc(t.Items, func(i Item) bool { return !i.Amount.IsPositive() })
	return taken
}

// List adds an item, or replaces the one that is about the same money. On a full
// list an outflow takes the place of the oldest inflow, which strangers can send.
func (t *Tally) List(item Item) {
	if i := slices.IndexFunc(t.Items, item.Is); i >= 0 {
		t.Items[i].Amount = item.Amount
		return
	}
	oldestIn := slices.IndexFunc(t.Items, func(i Item) bool { return i.Direction == chain.In })
	if len(t.Items) >= MaxItems && item.Direction == chain.Out && oldestIn >= 0 {
		t.Items = slices.Delete(t.Items, oldestIn, oldestIn+1)
	}
	if len(t.Items) < MaxItems {
		t.Items = append(t.Items, item)
		if item.Direction == chain.In {
			t.came(item.Amount, item.Block)
		}
	}
}

// Returned takes off the list money that a reorg removed and the chain has again.
func (t *Tally) Returned(item Item, dust decimal.Decimal) {
	t.Items = slices.DeleteFunc(t.Items, item.Is)
	if item.Amount.LessThan(dust) { // the logs will add it to the dust, and a line books it
		t.Dust = t.Dust.Sub(item.Amount)
	}
}

// Lists reports whether the list has an item about the same money.
func (t *Tally) Lists(item Item) bool { return slices.ContainsFunc(t.Items, item.Is) }

// Arrive takes a surplus at a block, which no log explains, for capital that was
// recorded by hand, as far as whole amounts fit. It returns that capital.
func (t Tally) Arrive(surplus decimal.Decimal, block uint64) (arrived []ByHand) {
	for _, byHand := range slices.Backward(t.ByHand) {
		if !byHand.Arrived && byHand.Amount.LessThanOrEqual(surplus) {
			surplus = surplus.Sub(byHand.Amount)
			arrived = append(arrived, ByHand{Line: byHand.Line, Amount: byHand.Amount, Arrived: true, Block: block, Spare: surplus})
		}
	}
	return arrived
}

// Arrived counts that capital as moved.
func (t *Tally) Arrived(arrived []ByHand) {
	for _, a := range arrived {
		if i := slices.IndexFunc(t.ByHand, func(b ByHand) bool { return b.Line == a.Line && !b.Arrived }); i >= 0 {
			t.ByHand[i] = a
			t.Moved = t.Moved.Add(a.Amount)
		}
	}
}

// came notes an inflow that has just become known. If a surplus that passed for
// capital was that inflow, the capital waits again.
func (t *Tally) came(amount decimal.Decimal, block uint64) {
	for i, byHand := range t.ByHand {
		if !byHand.Arrived || block > byHand.Block {
			continue
		}
		t.ByHand[i].Spare = byHand.Spare.Sub(amount)
		if t.ByHand[i].Spare.IsNegative() {
			t.ByHand[i] = ByHand{Line: byHand.Line, Amount: byHand.Amount}
			t.Moved = t.Moved.Sub(byHand.Amount)
		}
	}
}
