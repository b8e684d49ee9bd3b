package debt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/ledger"
)

// Errors of [Incomes.Check] that are answers, as opposed to a failure to get one.
var (
	ErrOffChain  = errors.New("is not on the chain")
	ErrTakenBack = errors.New("was taken back in the ledger")
)

// Receipts is the part of a chain.Reader that proves income.
type Receipts interface {
	Receipt(ctx context.Context, tx string) (chain.Receipt, error)
}

// Incomes tells whether a wallet still has the income that it is sharing. It
// reads the ledger at most once, so make one for each piece of work.
type Incomes struct {
	Wallet string
	Chain  Receipts
	// Ledger may be nil, and then only the chain is asked.
	Ledger ledger.Store
	// JustBooked is an income that cannot have been taken back yet. Sharing it
	// does not read the ledger, and so costs the same however long that is.
	JustBooked string

	takenBack *takeBacks
}

// Check fails unless the chain shows the income, and the ledger still counts it.
func (in *Incomes) Check(ctx context.Context, tx string) error {
	if err := in.CheckLedger(ctx, tx); err != nil {
		return err
	}
	receipt, err := in.Chain.Receipt(ctx, tx)
	if err != nil && !errors.Is(err, chain.ErrPending) {
		return fmt.Errorf("its income %s is not verified: %w", tx, err)
	}
	if !receipt.Change(in.Wallet).IsPositive() {
		return fmt.Errorf("its income %s %w, as this node has it; if a reorg removed it for good, record a negative earn_usdc with that tx", tx, ErrOffChain)
	}
	return nil
}

// CheckLedger fails if all of the income was taken back.
func (in *Incomes) CheckLedger(ctx context.Context, tx string) error {
	back, err := in.takeBack(ctx, tx)
	if err == nil && back.amount.IsPositive() && back.amount.GreaterThanOrEqual(back.netBefore) {
		return fmt.Errorf("its income %s %w", tx, ErrTakenBack)
	}
	return err
}

// TakenBack is how much of the income the ledger has taken back.
func (in *Incomes) TakenBack(ctx context.Context, tx string) (decimal.Decimal, error) {
	back, err := in.takeBack(ctx, tx)
	return back.amount, err
}

type takeBack struct{ amount, netBefore decimal.Decimal }

// takeBacks is the lines with a negative earning. One names its income by
// transaction or, if it has no proof of its own, by wake.
type takeBacks struct {
	byTx   map[string]takeBack
	byWake map[string]decimal.Decimal
	// ofWake is the income lines of the wakes in byWake, oldest first.
	ofWake map[string][]incomeLine
}

type incomeLine struct {
	tx  string
	net decimal.Decimal
}

func (in *Incomes) takeBack(ctx context.Context, tx string) (takeBack, error) {
	if in.Ledger == nil || tx == in.JustBooked {
		return takeBack{}, nil
	}
	if in.takenBack == nil {
		found, err := in.readTakeBacks(ctx)
		if err != nil {
			return takeBack{}, err
		}
		in.takenBack = found
	}
	return in.takenBack.byTx[tx], nil
}

// readTakeBacks finds the take-backs first, and only then their incomes, so that
// memory does not grow with the ledger.
func (in *Incomes) readTakeBacks(ctx context.Context) (*takeBacks, error) {
	found := &takeBacks{byTx: map[string]takeBack{}, byWake: map[string]decimal.Decimal{}, ofWake: map[string][]incomeLine{}}
	err := in.eachLine(ctx, found.addTakeBack)
	if err != nil || len(found.byTx)+len(found.byWake) == 0 {
		return found, err
	}
	err = in.eachLine(ctx, found.addIncome)
	found.spreadOverWakes()
	return found, err
}

func (t *takeBacks) addTakeBack(tx string, e ledger.Entry) {
	switch {
	case !e.Earn.IsNegative():
	case tx != "":
		t.byTx[tx] = takeBack{amount: t.byTx[tx].amount.Sub(e.Earn)}
	case e.Wake != "" && e.ID() == "": // a loss with a proof is a trade of its own
		t.byWake[e.Wake] = t.byWake[e.Wake].Sub(e.Earn)
	}
}

func (t *takeBacks) addIncome(tx string, e ledger.Entry) {
	back, named := t.byTx[tx]
	_, wakeNamed := t.byWake[e.Wake]
	if tx == "" || !e.Earn.IsPositive() || !named && !wakeNamed {
		return
	}
	t.byTx[tx] = takeBack{amount: back.amount, netBefore: back.netBefore.Add(e.Net)}
	if wakeNamed {
		t.ofWake[e.Wake] = append(t.ofWake[e.Wake], incomeLine{tx, e.Net})
	}
}

// spreadOverWakes takes a wake's take-back from its latest income, and what is left
// of it from the one before.
func (t *takeBacks) spreadOverWakes() {
	for wake, left := range t.byWake {
		for _, line := range slices.Backward(t.ofWake[wake]) {
			part := decimal.Min(left, decimal.Max(line.net, decimal.Zero))
			back := t.byTx[line.tx]
			back.amount = back.amount.Add(part)
			t.byTx[line.tx] = back
			left = left.Sub(part)
		}
	}
}

// eachLine visits the wallet's readable lines, with their transaction if they have one.
func (in *Incomes) eachLine(ctx context.Context, visit func(tx string, e ledger.Entry)) error {
	for line, err := range in.Ledger.Lines(ctx) {
		if err != nil {
			return err
		}
		if line.Fault == nil && ledger.WalletKey(line.Entry.Wallet) == ledger.WalletKey(in.Wallet) {
			tx, _ := ledger.TxHash(line.Entry.Tx)
			visit(tx, line.Entry)
		}
	}
	return nil
}
