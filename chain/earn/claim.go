package earn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/ledger"
)

// Claim is an agent's word that a transaction paid it.
type Claim struct {
	Wallet, Source, Task, Wake string
	Tx                         string          // in any spelling
	Amount, Cost               decimal.Decimal // in USDC
	// BeforeBooking, if set, gets each verified line just before it is appended,
	// to note durably what must follow from it. The line may still lose a race
	// to another process. A failure here is a note, and the line is booked. A
	// crash loses the note, so report in here what someone must hear of.
	BeforeBooking func(context.Context, ledger.Entry) error
	// AnyAmount says that no Amount is claimed, so that whatever arrives needs no note.
	AnyAmount bool
	// IncomeOnly is for a claimant who may not add capital. What came from
	// [Books.OwnWallets] is passed over, and a claim that is left with nothing gives
	// [ErrNoIncome] and no line.
	IncomeOnly bool
}

// ErrNoIncome means that a claim with IncomeOnly found none.
var ErrNoIncome = errors.New("the transaction brought no income")

// Claim verifies c on chain and books it: at what arrived, or at zero if nothing
// did, and with its cost either way. What came from [Books.OwnWallets] is capital.
//
// Each transfer is booked once. If a transaction has several, and one has the
// claimed amount, only that one is booked, and the others are left for claims of
// their own. Otherwise each gets a line, and the Result has their sum.
//
// A transaction that is not mined yet gives [chain.ErrPending]. After that or
// any other error, present the claim again.
func (b Books) Claim(ctx context.Context, reader chain.Reader, c Claim) (Result, error) {
	return claiming{Books: b, claim: c}.run(ctx, reader)
}

// Deposit is Claim for money that the owner put in, from any wallet. It is booked as
// capital, unless that amount was recorded by hand and has met no deposit yet.
func (b Books) Deposit(ctx context.Context, reader chain.Reader, c Claim) (Result, error) {
	return claiming{Books: b, claim: c, allCapital: true}.run(ctx, reader)
}

// claiming is one call of Claim or Deposit.
type claiming struct {
	Books
	claim      Claim
	allCapital bool
	line       ledger.Entry // as claimed
}

func (c claiming) run(ctx context.Context, reader chain.Reader) (_ Result, err error) {
	c.line, err = c.claimedLine()
	if err != nil {
		return Result{}, err
	}
	r, err := c.verifyAndBook(ctx, reader)
	if err != nil {
		return Result{}, err
	}
	return c.conclude(ctx, r), nil
}

func (c claiming) claimedLine() (ledger.Entry, error) {
	claim := c.claim
	hash, ok := ledger.TxHash(claim.Tx)
	if !ok {
		return ledger.Entry{}, errors.New("the transaction is not a hash of 64 hex digits")
	}
	e := ledger.Entry{Wallet: claim.Wallet, Source: claim.Source, Task: claim.Task, Wake: claim.Wake, Tx: hash, Earn: claim.Amount, Cost: claim.Cost}
	e, err := e.Complete(c.now())
	if err == nil && (claim.Amount.IsNegative() || claim.Cost.IsNegative()) {
		err = errors.New("a claim's amount and cost must not be negative")
	}
	if err == nil && !c.allCapital {
		err = c.Admit(e)
	}
	e.Earn = decimal.Zero
	return e, err
}

func (c claiming) verifyAndBook(ctx context.Context, reader chain.Reader) (Result, error) {
	first, err := inflow.Find(ctx, c.Ledger, c.line.Wallet, c.line.Tx, 0)
	if err != nil {
		return Result{}, err
	}
	if first.Booked && first.Line.Transfer == 0 { // all of it is, so the chain need not be asked
		return c.claimAgain(ctx, first.Line)
	}
	earlier := Result{Line: first.Earlier, Duplicate: true}
	wasBookedAtZero := !first.Booked && first.Earlier.Status != ""
	if wasBookedAtZero && first.Earlier.Status != ledger.StatusSuccess {
		return earlier, nil
	}

	receipt, err := reader.Receipt(ctx, c.line.Tx)
	wallet := ledger.WalletKey(c.line.Wallet)
	inflows := inflow.Of(receipt, c.line.Tx, wallet, c.ownWallets())
	switch {
	case wasBookedAtZero && err != nil:
		earlier.Notes = []string{"it was booked at 0, and could not be looked at again: " + err.Error()}
		return earlier, nil //nolint:nilerr // a duplicate needs no node
	case err == nil && inflows == nil && first.Earlier.Tx != "":
		return earlier, nil
	case err == nil && receipt.Success && len(receipt.Transfers) == 0:
		err = checkToken(ctx, reader, wallet)
	}
	if err != nil {
		return Result{}, fmt.Errorf("%s is not booked: %w", c.line.Tx, err)
	}
	if c.claim.IncomeOnly {
		inflows = slices.DeleteFunc(inflows, func(in inflow.Inflow) bool { return in.Kind == inflow.Deposit })
		if len(inflows) == 0 {
			return Result{}, fmt.Errorf("%s is not booked: %w", c.line.Tx, ErrNoIncome)
		}
	}
	if inflows == nil {
		return c.bookNothing(ctx, receipt)
	}
	if wasBookedAtZero { // under the wrong token's address. What that booked of the cost is not booked again.
		c.line.Cost = decimal.Max(c.line.Cost.Sub(first.Earlier.Cost), decimal.Zero)
	}
	return c.bookInflows(ctx, inflows)
}

func (b Books) ownWallets() []string {
	keys := make([]string, len(b.OwnWallets))
	for i, wallet := range b.OwnWallets {
		keys[i] = ledger.WalletKey(wallet)
	}
	return keys
}

// checkToken fails if the reader's token is none. Every income would look like zero.
func checkToken(ctx context.Context, reader chain.Reader, wallet string) error {
	_, err := reader.Balance(ctx, wallet, 0)
	if err != nil {
		return fmt.Errorf("it shows no USDC, and the token's address could not be confirmed: %w", err)
	}
	return nil
}

// bookNothing books the cost of a claim whose transaction brought nothing.
func (c claiming) bookNothing(ctx context.Context, receipt chain.Receipt) (Result, error) {
	e := c.line
	e.Status = ledger.StatusSuccess
	var found string
	switch change := receipt.Change(e.Wallet); {
	case c.allCapital:
		return Result{}, fmt.Errorf("%s brought no USDC into the wallet, so it is no deposit", e.Tx)
	case !receipt.Success:
		e.Status = ledger.StatusReverted
		found = "the transaction reverted, so it earns 0 and keeps its cost"
	case change.IsNegative():
		found = fmt.Sprintf("the transaction took %s USDC out of the wallet, so it earns 0; if that was a cost, record it", change.Neg())
	default:
		found = "the transaction moved no USDC into the wallet, so it earns 0"
	}
	r, err := c.append(ctx, e)
	if !r.Duplicate {
		r.Notes = append([]string{c.against(found)}, r.Notes...)
	}
	return r, err
}

// against sets what was found beside what was claimed.
func (c claiming) against(found string) string {
	if c.claim.AnyAmount {
		return found
	}
	return fmt.Sprintf("claimed %s USDC, but %s", c.claim.Amount, found)
}

// append books a verified line, unless another process just has.
func (c claiming) append(ctx context.Context, e ledger.Entry) (r Result, _ error) {
	e, err := e.Complete(e.Time)
	if err != nil {
		return r, err
	}
	var hookErr error
	if c.claim.BeforeBooking != nil {
		hookErr = c.claim.BeforeBooking(ctx, e)
	}
	booked, added, err := c.Ledger.AppendOnce(ctx, e)
	r = Result{Line: booked, Duplicate: !added}
	if hookErr != nil && added {
		r.Notes = []string{hookErr.Error()}
	}
	return r, err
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
