package wakepurse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ledger"
)

// ErrNothingArrived means that a claim's transaction paid the wallet nothing. It is
// booked at zero, with its cost.
var ErrNothingArrived = errors.New("the claim is refused: no USDC arrived")

// Claim is an agent's word that a transaction paid it. Only Tx is required.
type Claim struct {
	Tx string
	// Amount is the USDC that the agent expects; by default any amount above zero.
	// What arrived is booked, and a difference is noted.
	Amount decimal.NullDecimal
	// Cost is the USDC that earning it cost, unless that was settled as a hold.
	Cost decimal.Decimal
	// Source is where the income is from; by default Parts.Source.
	Source string
	// Task is free text for the ledger; by default "earn".
	Task string
	// Wake names the wake; by default the time in Unix seconds.
	Wake string

	// byAgent marks the claim of an [Agent], which can book nothing but income.
	byAgent bool
}

func (c Claim) expectsMoney() bool { return !c.Amount.Valid || c.Amount.Decimal.IsPositive() }

// Earn verifies a payment on the chain, books what arrived, and pays its UBI and
// any that is still owed. One transfer is booked and shared once, however
// often it is presented, so after any error present it again. A transaction that
// is not mined yet gives [chain.ErrPending], and a later Wake or NoteWake books it.
// Money from Parts.OwnWallets is booked as capital.
//
// A HALT never keeps income out of the books. It is in the Earning's Verdict.
func (p *Purse) Earn(ctx context.Context, claim Claim) (Earning, error) {
	e, err := p.book(ctx, claim)
	return p.thenShare(ctx, e, err)
}

// NoteWake is Earn for a wake that has no income. It asks the guard, notes the
// wake in the ledger, and pays any UBI that is still owed. An empty wake is named
// by the time.
func (p *Purse) NoteWake(ctx context.Context, wake string) (Earning, error) {
	late := p.bookPending(ctx)
	e, err := p.note(ctx, wake)
	e.Lines = late.then(e.words()).toScripts
	return p.thenShare(ctx, e, err)
}

func (p *Purse) thenShare(ctx context.Context, e Earning, earnErr error) (Earning, error) {
	if p.needWallet() != nil {
		return e, earnErr
	}
	var err error
	e.UBI, err = p.share(ctx, e.newIncome())
	return e, errors.Join(earnErr, err)
}

// book is Earn without the payout.
func (p *Purse) book(ctx context.Context, claim Claim) (Earning, error) {
	return p.earning(ctx, "execute", func(books earn.Books, e *Earning) error {
		reader, err := p.prepareToVerify(&books)
		if err != nil {
			return err
		}
		claim.Source = cmp.Or(claim.Source, p.parts.Source)
		claim.Task = cmp.Or(claim.Task, "earn")
		claim.Wake = p.wakeName(claim.Wake)
		// The UBI is noted first. Once the income is in the ledger, no later run
		// could tell it from another tool's, which is not shared unasked.
		var unscheduled []ledger.Entry
		schedule := func(ctx context.Context, income ledger.Entry) error {
			if err := p.scheduleUBI(ctx, income); err != nil {
				unscheduled = append(unscheduled, income)
				p.tellOfUnscheduled(ctx, income, err)
			}
			return nil
		}
		e.Result, err = books.Claim(ctx, reader, earn.Claim{
			Wallet: p.Wallet(), Source: claim.Source, Task: claim.Task, Wake: claim.Wake,
			Tx: claim.Tx, Amount: claim.Amount.Decimal, AnyAmount: !claim.Amount.Valid, Cost: claim.Cost, BeforeBooking: schedule,
			IncomeOnly: claim.byAgent,
		})
		if errors.Is(err, chain.ErrPending) {
			e.Status = Pending
			e.notKept = p.keepPending(ctx, claim)
			if e.notKept != nil {
				e.say("the transaction is pending, so nothing was booked; present it again on a later wake, since it could not be remembered: %v", e.notKept)
			} else {
				e.say("the transaction is pending, so nothing was booked; a later wake books it once it is mined")
			}
		}
		if err != nil {
			return err
		}
		if e.Duplicate {
			e.Status = Duplicate
			e.say("%s is already booked, under wake %s; nothing was added", e.Line.Tx, e.Line.Wake)
			for _, note := range e.Notes {
				e.say("%s", note)
			}
			return nil
		}
		e.Status = Booked
		p.logLine(ctx, e.Line)
		line := e.Line
		e.sayEach(
			fmt.Sprintf("booked tx=%s source=%s earn=%s cost=%s net=%s USDC", line.Tx, line.Source, line.Earn, line.Cost, line.Net),
			fmt.Sprintf("booked %s USDC of income, at a cost of %s, from the transaction %s", line.Earn, line.Cost, line.Tx))
		for _, note := range e.Notes {
			e.say("%s", note)
		}
		switch {
		case e.Profitable:
			gain := line.Net.String() + " USDC net from someone else, verified on chain"
			e.sayEach("GATE-0 MET: "+gain, "that is "+gain)
		case e.Line.Capital:
			e.say("recorded as capital, which is never profit")
		case claim.expectsMoney() && e.Line.Earn.IsZero():
			return ErrNothingArrived
		default:
			e.say("recorded, but not profitable")
		}
		for _, income := range unscheduled { // the fault may have passed
			err = errors.Join(err, p.scheduleUBI(ctx, income))
		}
		e.unscheduled = err != nil
		return err
	})
}

// prepareToVerify gives books what tells income from capital, and from money that
// is counted already.
func (p *Purse) prepareToVerify(books *earn.Books) (chain.Reader, error) {
	books.OwnWallets = p.parts.OwnWallets
	books.Reconciler = p.reconcilerOfBooks()
	reader, err := p.reader()
	return reader, cmp.Or(err, p.parts.Broken.OwnWallets)
}

// note is NoteWake without the payout.
func (p *Purse) note(ctx context.Context, wake string) (Earning, error) {
	return p.earning(ctx, "discover", func(books earn.Books, e *Earning) error {
		// A wake that has not chosen a source is not stopped by the default's losses.
		if err := refusal(books.Check(ctx, p.Wallet(), p.parts.Source, decimal.Zero)); err != nil {
			return err
		}
		books.StopOnSourceHalt = false // a line of zeros halts nothing
		line := ledger.Entry{Wallet: p.Wallet(), Wake: p.wakeName(wake), Source: cmp.Or(p.parts.Source, "x402"), Task: "discover"}
		result, err := books.Record(ctx, line)
		if err != nil {
			return err
		}
		e.Status = Noted
		e.Result = result
		e.sayEach(fmt.Sprintf("discover wake=%s source=%s -> NARRATE", line.Wake, line.Source), "noted this wake in the ledger")
		return nil
	})
}

// earning runs write on the books, and tells of a HALT before or after it.
func (p *Purse) earning(ctx context.Context, mode string, write func(earn.Books, *Earning) error) (Earning, error) {
	e := Earning{Status: Failed, mode: mode}
	if err := p.made(); err != nil {
		return e, err
	}
	books, err := p.books()
	err = cmp.Or(err, p.needWallet())
	if err == nil {
		err = write(books, &e)
	}
	if refused, ok := errors.AsType[*spend.RefusedError](err); ok && e.Status == Failed {
		e.Status = Halted
		e.say("HALT (%s): nothing new is started, and nothing was written", refused.Verdict.Reason)
		p.tellOfHalt(ctx, p.Wallet(), refused.Verdict)
	}
	if e.Halt {
		e.say("%s", e.Verdict)
		p.tellOfHalt(ctx, p.Wallet(), e.Verdict)
	}
	return e, err
}

func (p *Purse) wakeName(given string) string {
	return cmp.Or(given, strconv.FormatInt(p.parts.Now().Unix(), 10))
}
