package inflow

import (
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
)

type takeBack struct{ amount, netBefore decimal.Decimal }

// takeBacks is the lines with a negative earning. One names its income by transfer,
// by transaction or, if it has no proof of its own, by wake.
type takeBacks struct {
	byName map[string]takeBack
	byTx   map[string]decimal.Decimal
	byWake map[string]decimal.Decimal
	// The income lines of the transactions in byTx and the wakes in byWake, oldest first.
	ofTx, ofWake map[string][]incomeLine
}

type incomeLine struct {
	name      string
	earn, net decimal.Decimal
}

func (in *Incomes) takeBack(ctx context.Context, name string) (takeBack, error) {
	if in.Ledger == nil || slices.Contains(in.Untouched, name) {
		return takeBack{}, nil
	}
	if in.takenBack == nil {
		found, err := in.readTakeBacks(ctx)
		if err != nil {
			return takeBack{}, err
		}
		in.takenBack = found
	}
	return in.takenBack.byName[name], nil
}

// readTakeBacks finds the take-backs first, and only then their incomes, so that
// memory does not grow with the ledger.
func (in *Incomes) readTakeBacks(ctx context.Context) (*takeBacks, error) {
	found := &takeBacks{
		byName: map[string]takeBack{}, byTx: map[string]decimal.Decimal{}, byWake: map[string]decimal.Decimal{},
		ofTx: map[string][]incomeLine{}, ofWake: map[string][]incomeLine{},
	}
	err := in.eachLine(ctx, found.addTakeBack)
	if err != nil || len(found.byName)+len(found.byTx)+len(found.byWake) == 0 {
		return found, err
	}
	err = in.eachLine(ctx, found.addIncome)
	found.spreadOverTransfers()
	found.spreadOverWakes()
	return found, err
}

func (t *takeBacks) take(name string, amount decimal.Decimal) {
	back := t.byName[name]
	back.amount = back.amount.Add(amount)
	t.byName[name] = back
}

func (t *takeBacks) addTakeBack(name string, e ledger.Entry) {
	switch {
	case !e.Earn.IsNegative():
	case name != "" && e.Transfer > 0:
		t.take(name, e.Earn.Neg())
	case name != "":
		t.byTx[name] = t.byTx[name].Sub(e.Earn)
	case e.Wake != "" && e.ID() == "": // a loss with a proof is a trade of its own
		t.byWake[e.Wake] = t.byWake[e.Wake].Sub(e.Earn)
	}
}

func (t *takeBacks) addIncome(name string, e ledger.Entry) {
	tx, _ := debt.Transfer(name)
	back, named := t.byName[name]
	_, txNamed := t.byTx[tx]
	_, wakeNamed := t.byWake[e.Wake]
	if name == "" || !e.Earn.IsPositive() || !named && !txNamed && !wakeNamed {
		return
	}
	back.netBefore = back.netBefore.Add(e.Net)
	t.byName[name] = back
	line := incomeLine{name, e.Earn, e.Net}
	if txNamed {
		t.ofTx[tx] = append(t.ofTx[tx], line)
	}
	if wakeNamed {
		t.ofWake[e.Wake] = append(t.ofWake[e.Wake], line)
	}
}

// spreadOverTransfers takes a transaction's take-back from the transfer that was
// booked last, and so on. What is left over falls to the first transfer.
func (t *takeBacks) spreadOverTransfers() {
	for tx, left := range t.byTx {
		for _, line := range slices.Backward(t.ofTx[tx]) {
			remaining := decimal.Max(line.earn.Sub(t.byName[line.name].amount), decimal.Zero)
			part := decimal.Min(left, remaining)
			t.take(line.name, part)
			left = left.Sub(part)
		}
		t.take(tx, left)
	}
}

// spreadOverWakes takes a wake's take-back from its latest income, and what is left
// of it from the one before.
func (t *takeBacks) spreadOverWakes() {
	for wake, left := range t.byWake {
		for _, line := range slices.Backward(t.ofWake[wake]) {
			part := decimal.Min(left, decimal.Max(line.net, decimal.Zero))
			t.take(line.name, part)
			left = left.Sub(part)
		}
	}
}

// eachLine visits the wallet's readable lines, with their name if they have a transaction.
func (in *Incomes) eachLine(ctx context.Context, visit func(name string, e ledger.Entry)) error {
	for line, err := range in.Ledger.Lines(ctx) {
		if err != nil {
			return err
		}
		if line.Fault == nil && ledger.WalletKey(line.Entry.Wallet) == ledger.WalletKey(in.Wallet) {
			name, _ := debt.OfLine(line.Entry)
			visit(name, line.Entry)
		}
	}
	return nil
}
