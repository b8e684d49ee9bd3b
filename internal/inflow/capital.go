package inflow

import (
	"context"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ledger"
)

// IsByHand reports whether e is capital on the owner's word alone.
func IsByHand(e ledger.Entry) bool {
	return e.Capital && e.Net.IsPositive() && e.Tx == "" && e.FillID == ""
}

// ProvesByHand reports whether e is a deposit that an earlier line, by hand, counts.
func ProvesByHand(e ledger.Entry) bool { return e.Capital && e.Net.IsZero() && e.Moved.IsPositive() }

// Unproved lists the capital that was recorded by hand and has met no deposit, oldest
// first. It reads the whole ledger, and also gives its last line.
func Unproved(ctx context.Context, books ledger.Store, wallet string) (byHand []ledger.Line, last ledger.Line, _ error) {
	for line, err := range books.Lines(ctx) {
		if err != nil {
			return nil, last, err
		}
		last = line
		switch e := line.Entry; {
		case line.Fault != nil || !e.Capital || ledger.WalletKey(e.Wallet) != ledger.WalletKey(wallet):
		case IsByHand(e):
			byHand = append(byHand, line)
		case ProvesByHand(e):
			if i := latestOf(byHand, e.Moved); i >= 0 {
				byHand = slices.Delete(byHand, i, i+1)
			}
		}
	}
	return byHand, last, nil
}

func latestOf(byHand []ledger.Line, amount decimal.Decimal) int {
	for i, line := range slices.Backward(byHand) {
		if line.Entry.Net.Equal(amount) {
			return i
		}
	}
	return -1
}

// Capital is e as the line that books in as capital. If one of the lines byHand has
// its amount, it adds nothing, and only proves that line.
func (in Inflow) Capital(e ledger.Entry, byHand []ledger.Line) ledger.Entry {
	e = in.Proving(e)
	e.Capital = true
	e.Cost = decimal.Zero
	e.Net = e.Moved
	e.Task = "capital"
	if i := latestOf(byHand, e.Moved); i >= 0 {
		e.Net = decimal.Zero
		e.Task = fmt.Sprintf("the deposit that line %d recorded by hand", byHand[i].Number)
	}
	return e
}
