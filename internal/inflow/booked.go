package inflow

import (
	"context"

	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
)

// Booking is where one inflow stands in a ledger.
type Booking struct {
	// Line books it, if Booked is set. It may book its whole transaction.
	Line   ledger.Entry
	Booked bool
	// Earlier is a line that has the transaction's identity and none of its money:
	// one that was booked at 0 under the wrong token's address, or a cost.
	Earlier ledger.Entry

	fillID string // that a new line needs, because of Earlier
}

// Identified is line under the identity that is free for it.
func (b Booking) Identified(line ledger.Entry) ledger.Entry {
	line.FillID = b.fillID
	return line
}

// BringsMoney reports whether e books what its transaction brought, in any way.
func BringsMoney(e ledger.Entry) bool {
	return !e.Earn.IsZero() || e.Capital || e.Net.IsPositive() || e.Moved.IsPositive()
}

// Find looks up the given Transfer of tx.
func Find(ctx context.Context, books ledger.Store, wallet, tx string, transfer int) (Booking, error) {
	first, err := findFirst(ctx, books, wallet, tx)
	if err != nil || transfer <= 1 || first.Booked && first.Line.Transfer == 0 {
		return first, err
	}
	line, found, err := books.Find(ctx, ledger.Entry{Wallet: wallet, Tx: tx, Transfer: transfer}.ID())
	return Booking{Line: line, Booked: found}, err
}

// findFirst looks for the line of a transaction's first transfer, or of all of them.
func findFirst(ctx context.Context, books ledger.Store, wallet, tx string) (Booking, error) {
	id := ledger.Entry{Wallet: wallet, Tx: tx}.ID()
	line, found, err := books.Find(ctx, id)
	if err != nil || !found || BringsMoney(line) {
		return Booking{Line: line, Booked: found}, err
	}
	b := Booking{Earlier: line, fillID: debt.SecondLook(tx)}
	for line, err := range books.Lines(ctx) {
		if err != nil {
			return b, err
		}
		e := line.Entry
		mayBook := BringsMoney(e) || line.Fault != nil
		if mayBook && e.Transfer <= 1 && (ledger.Entry{Wallet: e.Wallet, Tx: e.Tx, Hold: e.Hold}).ID() == id {
			b.Line = e
			b.Booked = true
			break
		}
	}
	return b, nil
}
