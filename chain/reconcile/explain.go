package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/internal/match"
	"github.com/wakepurse/wakepurse/ledger"
)

// Meaning is the owner's word on what some money was.
type Meaning string

// The meanings. The first two are for money in, and the next two for money out.
const (
	Income     Meaning = "income"
	Capital    Meaning = "capital"
	Cost       Meaning = "cost"
	Withdrawal Meaning = "withdrawal" // of capital, so it is no loss
	Recorded   Meaning = "recorded"   // a line counts it already, and names no transaction
	TakenBack  Meaning = "taken-back" // for what a reorg removed
)

// Meanings is several of them.
type Meanings []Meaning

// String lists them as a choice.
func (all Meanings) String() (text string) {
	for i, meaning := range all {
		switch {
		case i == 0:
		case i == len(all)-1:
			text += " or "
		default:
			text += ", "
		}
		text += string(meaning)
	}
	return text
}

// Meanings is all that u can be explained as.
func (u Unexplained) Meanings() Meanings {
	switch {
	case u.Kind == Reorged:
		return Meanings{TakenBack}
	case u.ID == OpeningID:
		return Meanings{Capital}
	case u.Direction == chain.In:
		return Meanings{Income, Capital, Recorded}
	}
	return Meanings{Cost, Withdrawal, Recorded}
}

// Explanation is the owner's word on something that is unexplained.
type Explanation struct {
	// Of is an Unexplained's ID or its transaction, or OpeningID.
	Of string
	As Meaning
	// Amount, if set, must be what is unexplained. A sum may have changed since it was shown.
	Amount decimal.NullDecimal
	// Source is what the line counts for. By default it is the wallet alone.
	Source string
	// Task is free text for the line.
	Task string
}

// Explain reconciles, books the line that e calls for, and reconciles again. It is
// the owner's to call, and not the agent's.
func (r *Reconciler) Explain(ctx context.Context, e Explanation) (ledger.Entry, Report, error) {
	if _, err := r.Last(ctx); err != nil {
		return ledger.Entry{}, Report{}, err
	}
	e.Of = strings.ToLower(strings.TrimSpace(e.Of))
	run, err := r.run(ctx, e.Of == string(Rest))
	if err != nil {
		return ledger.Entry{}, run.report, err
	}
	line, err := run.explain(ctx, e)
	if err != nil {
		return ledger.Entry{}, run.report, err
	}
	report, err := r.Run(ctx)
	return line, report, err
}

func (r *run) explain(ctx context.Context, e Explanation) (ledger.Entry, error) {
	u, err := r.named(e)
	if err != nil {
		return ledger.Entry{}, err
	}
	line, err := r.lineFor(ctx, u, e)
	if err == nil {
		line, err = line.Complete(r.now)
	}
	if err != nil {
		return ledger.Entry{}, err
	}
	var added Found
	if err := r.book(ctx, line, &added); err != nil || added.Count == 0 {
		return ledger.Entry{}, cmp.Or(err, fmt.Errorf("%s is explained already", u.ID))
	}
	return line, nil
}

// named is what e is about, if it can be explained so.
func (r *run) named(e Explanation) (Unexplained, error) {
	all := r.report.Unexplained
	if unbooked := r.report.OpeningUnbooked; unbooked.IsPositive() {
		all = append(slices.Clone(all), Unexplained{ID: OpeningID, Direction: chain.In, Amount: unbooked, Time: r.Since})
	}
	tx, isTx := ledger.TxHash(e.Of)
	named := slices.DeleteFunc(slices.Clone(all), func(u Unexplained) bool { return u.ID != e.Of && (!isTx || u.Tx != tx) })
	fitting := slices.DeleteFunc(slices.Clone(named), func(u Unexplained) bool { return !slices.Contains(u.Meanings(), e.As) })
	switch {
	case len(named) == 0:
		return Unexplained{}, errors.New("nothing that is unexplained has that id or transaction; it may be explained already, or not be final yet")
	case len(fitting) == 0:
		return Unexplained{}, fmt.Errorf("%s cannot be explained as %q, only as %s", named[0].ID, e.As, named[0].Meanings())
	case len(fitting) > 1:
		return Unexplained{}, fmt.Errorf("that transaction has %d unexplained transfers; name one by its id, such as %s", len(fitting), fitting[0].ID)
	case e.Amount.Valid && !e.Amount.Decimal.Equal(fitting[0].Amount):
		return Unexplained{}, fmt.Errorf("%s is now %s USDC, and not %s", fitting[0].ID, fitting[0].Amount, e.Amount.Decimal)
	}
	return fitting[0], nil
}

// lineFor has an identity that only this money gives, so that it is booked once.
func (r *run) lineFor(ctx context.Context, u Unexplained, e Explanation) (ledger.Entry, error) {
	line := ledger.Entry{Time: u.Time, Wallet: r.wallet(), Source: e.Source, Task: cmp.Or(e.Task, fmt.Sprintf("%s, explained as %s", u.ID, e.As)), Moved: u.Amount}
	if u.Direction == chain.Out {
		line.Moved = u.Amount.Neg()
	}
	var item match.Item
	if i := slices.IndexFunc(r.gap.Items, func(i match.Item) bool { return unexplained(i).ID == u.ID && i.Tx == u.Tx }); i >= 0 {
		item = r.gap.Items[i]
	}
	switch {
	case u.ID == OpeningID:
		return ledger.Entry{
			Time: line.Time, Wallet: line.Wallet, Source: e.Source, Task: cmp.Or(e.Task, "opening balance"),
			Capital: true, Net: u.Amount, Block: r.Start.Number, FillID: fmt.Sprint(match.OpeningFill, r.Start.Number),
		}, nil
	case u.Kind == Reorged:
		return takingBack(item, line), nil
	case u.Kind == Rest, u.Kind == Dust:
		line.Time = r.now
		line.Block = r.block
		line.FillID = fmt.Sprintf("%s:%d/%d", u.Kind, r.Start.Number, r.present.Sums)
	case u.Direction == chain.Out:
		line.Tx = u.Tx
		line.Status = ledger.StatusSuccess
		line.Block = u.Block
		line.Payee = u.Party
		line.FillID = match.OutFill + u.Tx
	default:
		in := inflowOf(item)
		booking, err := inflow.Find(ctx, r.Ledger, r.wallet(), in.Tx, in.Transfer)
		if err != nil {
			return line, err
		}
		line = booking.Identified(in.Proving(line))
		line.Wake = r.wakeName()
		line.Found = in.Block <= r.final.Number
	}
	return meaning(line, e.As), nil
}

// meaning gives a line that has Moved the amounts that count.
func meaning(line ledger.Entry, as Meaning) ledger.Entry {
	switch as {
	case Income:
		line.Earn = line.Moved
		if !ledger.IsSwap(line.Source) {
			line.Origin = ledger.External
		}
	case Cost:
		line.Cost = line.Moved.Neg()
	case Capital, Withdrawal:
		line.Capital = true
		line.Net = line.Moved
	}
	return line
}

// takingBack undoes the line of money that a reorg removed, which also ends its UBI.
func takingBack(item match.Item, line ledger.Entry) ledger.Entry {
	line.Source = item.Source
	line.Tx = item.Tx
	line.Transfer = item.Transfer
	line.FillID = fmt.Sprintf("taken-back:%s/%d", item.Tx, item.Transfer)
	line.Moved = decimal.Zero
	line.Capital = item.Capital
	if item.Capital {
		line.Net = item.Amount.Neg()
	} else {
		line.Earn = item.Amount.Neg()
	}
	return line
}
