package earn

import (
	"context"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/ledger"
)

// Reconciler knows of money that the ledger has under no transaction.
type Reconciler interface {
	// Summed says which sum counts a line's money already, such as the opening
	// balance. It is empty if none does.
	Summed(ctx context.Context, line ledger.Entry) (string, error)
	// Awaited leaves out of some capital, recorded by hand, what had arrived before
	// the given block.
	Awaited(ctx context.Context, byHand []ledger.Line, block uint64) ([]ledger.Line, error)
}

// transfer is an inflow, and what the ledger has of it.
type transfer struct {
	inflow.Inflow
	inflow.Booking
	// claimed is the line with a claim's source, task, wake and cost. It is zero for
	// a transfer that is not booked, or that was found and has no cost yet.
	claimed ledger.Entry
}

func (c claiming) lookUp(ctx context.Context, in inflow.Inflow) (t transfer, err error) {
	t.Inflow = in
	t.Booking, err = inflow.Find(ctx, c.Ledger, c.line.Wallet, in.Tx, in.Transfer)
	if err == nil && t.Booked {
		t.claimed, err = c.claimOf(ctx, t.Line)
	}
	return t, err
}

func (c claiming) claimOf(ctx context.Context, booked ledger.Entry) (ledger.Entry, error) {
	if !keepsCostApart(booked) {
		return booked, nil
	}
	cost, _, err := c.Ledger.Find(ctx, c.costLine(booked).ID())
	return cost, err
}

// keepsCostApart reports whether a claim's cost needs a line of its own: booked was
// found before any claim, or is capital.
func keepsCostApart(booked ledger.Entry) bool { return booked.Found || booked.Capital }

// costLine goes to the source that has the money, so that it cannot halt another.
func (c claiming) costLine(booked ledger.Entry) ledger.Entry {
	e := c.line
	e.FillID = debt.CostOf(e.Tx, booked.Transfer)
	e.Tx = "" // which paid the income, and not this
	e.Source = booked.Source
	return e
}

func (c claiming) isSame(claimed ledger.Entry) bool {
	return claimed.Task == c.line.Task && claimed.Wake == c.line.Wake && claimed.Cost.Equal(c.line.Cost)
}

// bookInflows books those that the claim is about. When another process books one
// first, it looks again, since another of the same amount may be free.
func (c claiming) bookInflows(ctx context.Context, inflows []inflow.Inflow) (Result, error) {
	hasAmount := func(in inflow.Inflow) bool { return !c.claim.AnyAmount && in.Amount.USDC().Equal(c.claim.Amount) }
	matching := slices.DeleteFunc(slices.Clone(inflows), func(in inflow.Inflow) bool { return !hasAmount(in) })
	if len(matching) == 0 {
		return c.bookAll(ctx, inflows)
	}
	for {
		t, err := c.choose(ctx, matching)
		if err != nil {
			return Result{}, err
		}
		if t.Booked {
			return c.claimAgain(ctx, t.Line)
		}
		r, lostRace, err := c.bookOne(ctx, t)
		if err != nil || !lostRace {
			if others := len(inflows) - 1; others > 0 && !r.Duplicate {
				rest := inflow.Total(inflows) - t.Amount
				r.Notes = append(r.Notes, fmt.Sprintf("the transaction's other transfers, of %s USDC in all, each take a claim of their own", rest.USDC()))
			}
			return r, err
		}
	}
}

// choose prefers the transfer that this very claim booked before, then one that is
// not booked, and then one that no claim has.
func (c claiming) choose(ctx context.Context, matching []inflow.Inflow) (best transfer, _ error) {
	bestRank := -1
	for _, in := range matching {
		t, err := c.lookUp(ctx, in)
		if err != nil {
			return t, err
		}
		rank := 0
		switch {
		case t.Booked && c.isSame(t.claimed):
			return t, nil
		case !t.Booked:
			rank = 2
		case t.claimed.Wallet == "":
			rank = 1
		}
		if rank > bestRank {
			best, bestRank = t, rank
		}
	}
	return best, nil
}

// bookAll gives each transfer that has none a line, and the first of them the cost.
func (c claiming) bookAll(ctx context.Context, inflows []inflow.Inflow) (sum Result, _ error) {
	var before []transfer
	costIsBooked := false
	for _, in := range inflows {
		t, err := c.lookUp(ctx, in)
		if err != nil {
			return sum, err
		}
		before = append(before, t)
		// A crash may have come between the lines of this very claim.
		costIsBooked = costIsBooked || t.Booked && t.claimed.Task == c.line.Task && t.claimed.Cost.Equal(c.line.Cost)
	}
	var repeat Result
	for _, t := range before {
		r := Result{Line: t.Line, Duplicate: true}
		if !t.Booked {
			part := c
			if costIsBooked {
				part.line.Cost = decimal.Zero
			}
			var err error
			r, _, err = part.bookOne(ctx, t)
			if err != nil {
				return sum, err
			}
		}
		if !r.Duplicate {
			sum = joined(sum, r)
			costIsBooked = true
		} else if repeat.Line.Wallet == "" {
			repeat = r
		}
	}
	switch {
	case sum.Line.Wallet != "":
		sum.Notes = append(c.compare(inflow.Total(inflows).USDC()), sum.Notes...)
		return sum, nil
	case costIsBooked || repeat.Notes != nil:
		return repeat, nil
	}
	return c.claimAgain(ctx, repeat.Line)
}

// joined is two bookings as one. It has the identity of the first income.
func joined(sum, next Result) Result {
	if sum.Line.Wallet == "" {
		return next
	}
	sum.Notes = append(sum.Notes, next.Notes...)
	switch {
	case sum.Line.Capital && !next.Line.Capital:
		sum.Line = next.Line
	case sum.Line.Capital == next.Line.Capital:
		sum.Line.Earn = sum.Line.Earn.Add(next.Line.Earn)
		sum.Line.Net = sum.Line.Net.Add(next.Line.Net)
		sum.Line.Moved = sum.Line.Moved.Add(next.Line.Moved)
	}
	return sum
}

// compare says how the chain differs from the claim.
func (c claiming) compare(arrived decimal.Decimal) []string {
	switch {
	case c.claim.AnyAmount || arrived.Equal(c.claim.Amount):
		return nil
	case arrived.LessThan(c.claim.Amount):
		return []string{c.against(fmt.Sprintf("the claim was higher than what arrived: only %s is booked", arrived))}
	}
	return []string{c.against(fmt.Sprintf("%s arrived, and that is booked", arrived))}
}

// bookOne books a transfer that has no line, with the claim's cost.
func (c claiming) bookOne(ctx context.Context, t transfer) (r Result, lostRace bool, _ error) {
	line, notes, err := c.lineOf(ctx, t.Inflow)
	if err != nil {
		return r, false, err
	}
	if c.Reconciler != nil {
		sum, err := c.Reconciler.Summed(ctx, line)
		if err != nil {
			return r, false, fmt.Errorf("%s is not booked, since an explained sum may count it already: %w", line.Tx, err)
		}
		if sum != "" {
			line.Source = ""
			r = Result{Line: line, Duplicate: true, Notes: []string{fmt.Sprintf("its %s USDC is counted already, in %s", line.Moved, sum)}}
			r, err = c.withCost(ctx, r)
			return r, false, err
		}
	}
	r, err = c.append(ctx, t.Identified(line))
	if err != nil || r.Duplicate {
		return r, r.Duplicate, err
	}
	r.Notes = append(notes, r.Notes...)
	if line.Capital {
		r, err = c.withCost(ctx, r)
	}
	return r, false, err
}

func (c claiming) lineOf(ctx context.Context, in inflow.Inflow) (_ ledger.Entry, notes []string, _ error) {
	if in.Kind != inflow.Deposit && !c.allCapital {
		return in.Income(c.line), nil, nil
	}
	byHand, _, err := inflow.Unproved(ctx, c.Ledger, c.line.Wallet)
	if err == nil && c.Reconciler != nil {
		byHand, err = c.Reconciler.Awaited(ctx, byHand, in.Block)
	}
	line := in.Capital(c.line, byHand)
	if !c.allCapital {
		notes = append(notes, fmt.Sprintf("%s USDC came from the owner's wallet %s, so it is capital and no income", line.Moved, in.Payer))
	}
	if inflow.ProvesByHand(line) {
		notes = append(notes, fmt.Sprintf("it is taken for %s, and is not counted again; if it is another, record that by hand too", line.Task))
	}
	return line, notes, err
}

// claimAgain is the result for money that booked has already. The claim's cost is
// booked if no claim of it came before, and otherwise the result says that it is not.
func (c claiming) claimAgain(ctx context.Context, booked ledger.Entry) (Result, error) {
	r := Result{Line: booked, Duplicate: true}
	if keepsCostApart(booked) {
		return c.withCost(ctx, r)
	}
	if booked.FillID == "" {
		r.Notes = c.noteOtherCost(booked)
	}
	return r, nil
}

// withCost books the claim's cost beside r's line, once.
func (c claiming) withCost(ctx context.Context, r Result) (Result, error) {
	if c.line.Cost.IsZero() {
		return r, nil
	}
	line, err := c.costLine(r.Line).Complete(c.line.Time)
	if err != nil {
		return r, err
	}
	booked, added, err := c.Ledger.AppendOnce(ctx, line)
	if added {
		r.Notes = append(r.Notes, fmt.Sprintf("the claim's cost of %s USDC is booked on a line of its own", line.Cost))
	} else {
		r.Notes = append(r.Notes, c.noteOtherCost(booked)...)
	}
	return r, err
}

func (c claiming) noteOtherCost(booked ledger.Entry) []string {
	if c.line.Cost.IsZero() || booked.Cost.Equal(c.line.Cost) && booked.Task == c.line.Task {
		return nil
	}
	return []string{fmt.Sprintf("this claim's cost of %s USDC is not booked, since an earlier claim of that money had a cost of %s; if it is another cost, record it",
		c.line.Cost, booked.Cost)}
}
