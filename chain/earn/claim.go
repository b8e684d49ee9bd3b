package earn

import (
	"context"
	"errors"
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/debt"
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
	prior, found, err := b.Ledger.Find(ctx, e.ID())
	if err != nil {
		return Result{}, err
	}
	if found {
		return b.claimAgain(ctx, reader, c, e, prior)
	}
	receipt, err := reader.Receipt(ctx, hash)
	if err == nil && receipt.Success && receipt.Change(e.Wallet).IsZero() {
		err = checkToken(ctx, reader, e.Wallet)
	}
	if err != nil {
		return Result{}, fmt.Errorf("%s is not booked: %w", hash, err)
	}
	return b.bookVerified(ctx, c, e, receipt)
}

// checkToken fails if the reader's token is none. Every income would look like zero.
func checkToken(ctx context.Context, reader chain.Reader, wallet string) error {
	_, err := reader.Balance(ctx, wallet, 0)
	if err != nil {
		return fmt.Errorf("it shows no USDC, and the token's address could not be confirmed: %w", err)
	}
	return nil
}

// claimAgain is Claim for a transaction that is booked already, as prior. That is
// a duplicate, unless it was booked at zero and the chain now shows income: the
// token's address was wrong then. What prior has of the cost is not booked again.
func (b Books) claimAgain(ctx context.Context, reader chain.Reader, c Claim, e, prior ledger.Entry) (Result, error) {
	duplicate := Result{Line: prior, Duplicate: true}
	if bringsMoney(prior) || prior.Status != ledger.StatusSuccess {
		return b.conclude(ctx, duplicate), nil
	}
	receipt, err := reader.Receipt(ctx, e.Tx)
	if err != nil {
		duplicate.Notes = []string{"it was booked at 0, and could not be looked at again: " + err.Error()}
	}
	if !receipt.Change(e.Wallet).IsPositive() {
		return b.conclude(ctx, duplicate), nil
	}
	other, found, err := b.otherLineOf(ctx, e)
	if err != nil {
		return Result{}, err
	}
	if found {
		duplicate.Line = other
		return b.conclude(ctx, duplicate), nil
	}
	e.FillID = debt.SecondLook(e.Tx)
	e.Cost = decimal.Max(e.Cost.Sub(prior.Cost), decimal.Zero)
	return b.bookVerified(ctx, c, e, receipt)
}

// bringsMoney reports whether e books what its transaction brought, as income or as capital.
func bringsMoney(e ledger.Entry) bool { return !e.Earn.IsZero() || e.Capital || e.Net.IsPositive() }

// otherLineOf finds a line that books income of e's transaction, or may: one that
// cannot be read.
func (b Books) otherLineOf(ctx context.Context, e ledger.Entry) (_ ledger.Entry, found bool, _ error) {
	for line, err := range b.Ledger.Lines(ctx) {
		if err != nil {
			return ledger.Entry{}, false, err
		}
		counts := bringsMoney(line.Entry) || line.Fault != nil
		if counts && withoutFill(line.Entry) == e.ID() {
			return line.Entry, true, nil
		}
	}
	return ledger.Entry{}, false, nil
}

// withSecondLook is first, a line that earned nothing, together with the line of a
// second look at its transaction, if there is one.
func (b Books) withSecondLook(ctx context.Context, first ledger.Entry) (ledger.Entry, error) {
	tx, isHash := ledger.TxHash(first.Tx)
	if !isHash || !first.Earn.IsZero() {
		return first, nil
	}
	second, found, err := b.Ledger.Find(ctx, ledger.Entry{Wallet: first.Wallet, FillID: debt.SecondLook(tx)}.ID())
	if err != nil || !found {
		return first, err
	}
	return debt.Joined(first, second), nil
}

// bookVerified books e at what the receipt shows.
func (b Books) bookVerified(ctx context.Context, c Claim, e ledger.Entry, receipt chain.Receipt) (Result, error) {
	change := receipt.Change(e.Wallet)
	notes := compare(e.Earn, c.AnyAmount, change, receipt)
	e.Earn, e.Status = decimal.Max(change, decimal.Zero), ledger.StatusReverted
	if receipt.Success {
		e.Status = ledger.StatusSuccess
	}
	if e.Earn.IsPositive() && !ledger.IsSwap(e.Source) {
		e.Origin = ledger.External
	}
	e, err := e.Complete(e.Time)
	if err != nil {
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
