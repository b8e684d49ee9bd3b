package earn

import (
	"context"
	"errors"
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/ledger"
)

// Claim is an agent's word that a transaction paid it.
type Claim struct {
	Wallet, Source, Task, Wake string
	Tx                         string          // in any spelling
	Amount, Cost               decimal.Decimal // in USDC
	// BeforeBooking, if set, gets the verified line just before it is appended,
	// to note durably what must follow from it. The line may still lose a race
	// to another process. A failure here is a note, and the line is booked. A
	// crash loses the note, so report in here what someone must hear of.
	BeforeBooking func(context.Context, ledger.Entry) error
	// AnyAmount says that no Amount is claimed, so that whatever arrives needs no note.
	AnyAmount bool
}

// Claim verifies c on chain and books it: at the wallet's change in USDC, or at
// zero if there was none, and with its cost either way.
//
// A transaction that is not mined yet gives [chain.ErrPending]. After that or
// any other error, present the claim again.
func (b Books) Claim(ctx context.Context, reader chain.Reader, c Claim) (Result, error) {
	hash, ok := ledger.TxHash(c.Tx)
	if !ok {
		return Result{}, errors.New("the transaction is not a hash of 64 hex digits")
	}
	e := ledger.Entry{Wallet: c.Wallet, Source: c.Source, Task: c.Task, Wake: c.Wake, Tx: hash, Earn: c.Amount, Cost: c.Cost}
	e, err := e.Complete(b.now())
	if err == nil && (c.Amount.IsNegative() || c.Cost.IsNegative()) {
		err = errors.New("a claim's amount and cost must not be negative")
	}
	if err == nil {
		err = b.admit(e)
	}
	if err != nil {
		return Result{}, err
	}
	if prior, found, err := b.Ledger.Find(ctx, e.ID()); err != nil {
		return Result{}, err
	} else if found {
		return b.conclude(ctx, Result{Line: prior, Duplicate: true}), nil
	}

	receipt, err := reader.Receipt(ctx, hash)
	if err != nil {
		return Result{}, fmt.Errorf("%s is not booked: %w", hash, err)
	}
	change := receipt.Change(e.Wallet)
	notes := compare(e.Earn, c.AnyAmount, change, receipt)
	e.Earn, e.Status = decimal.Max(change, decimal.Zero), ledger.StatusReverted
	if receipt.Success {
		e.Status = ledger.StatusSuccess
	}
	if e.Earn.IsPositive() && !ledger.IsSwap(e.Source) {
		e.Origin = ledger.External
	}
	if e, err = e.Complete(e.Time); err != nil {
		return Result{}, err
	}
	if c.BeforeBooking != nil {
		if err := c.BeforeBooking(ctx, e); err != nil {
			notes = append(notes, err.Error())
		}
	}
	booked, added, err := b.Ledger.AppendOnce(ctx, e)
	if err != nil {
		return Result{}, err
	}
	if !added {
		notes = nil
	}
	return b.conclude(ctx, Result{Line: booked, Duplicate: !added, Notes: notes}), nil
}

// compare says how the chain differs from the claim.
func compare(claimed decimal.Decimal, anyAmount bool, change decimal.Decimal, r chain.Receipt) []string {
	var found string
	switch {
	case !r.Success:
		found = "the transaction reverted, so it earns 0 and keeps its cost"
	case change.IsNegative():
		found = fmt.Sprintf("the transaction took %s USDC out of the wallet, so it earns 0; if that was a cost, record it", change.Neg())
	case change.IsZero():
		found = "the transaction moved no USDC into the wallet, so it earns 0"
	case anyAmount:
		return nil
	case change.LessThan(claimed):
		found = fmt.Sprintf("the claim was higher than what arrived: only %s is booked", change)
	case change.GreaterThan(claimed):
		found = fmt.Sprintf("%s arrived, and that is booked", change)
	default:
		return nil
	}
	if anyAmount {
		return []string{found}
	}
	return []string{fmt.Sprintf("claimed %s USDC, but %s", claimed, found)}
}
