package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/internal/match"
	"github.com/wakepurse/wakepurse/ledger"
)

// saleSource is the source of a sale that is found.
const saleSource = "x402"

// takeIn books or lists inflows other than dust, and says how many of the logs it
// has done. It is safe to repeat.
func (r *run) takeIn(ctx context.Context, logs []chain.Logged) (done int, _ error) {
	for ofTx := range runsOf(logs, txOf) {
		r.stale = true
		if err := r.takeTransaction(ctx, ofTx); err != nil {
			return done, err
		}
		done += len(ofTx)
	}
	return done, nil
}

func (r *Reconciler) dustOf(logs []chain.Logged) decimal.Decimal {
	return sumOf(slices.DeleteFunc(slices.Clone(logs), func(l chain.Logged) bool { return !r.isDust(l.Amount) }))
}

func (r *Reconciler) isDust(amount chain.Units) bool { return amount.USDC().LessThan(r.dust()) }

// takeTransaction asks for a receipt only if the logs show something new. Only a
// receipt tells a sale, or an exchange, from a plain transfer.
func (r *run) takeTransaction(ctx context.Context, logs []chain.Logged) error {
	first := logs[0]
	asLogged := chain.Receipt{Success: true, Block: first.Block}
	for _, l := range logs {
		asLogged.Transfers = append(asLogged.Transfers, l.Transfer)
	}
	inflows := inflow.Of(asLogged, first.Tx, r.wallet(), r.OwnWallets)
	isNew := false
	for _, in := range inflows {
		_, wanted, err := r.wants(ctx, in)
		if err != nil {
			return err
		}
		isNew = isNew || wanted
	}
	if !isNew {
		return nil
	}
	receipt, err := r.mined(ctx, first.Tx)
	if err != nil {
		return err
	}
	if receipt.BlockHash != "" { // otherwise the node has pruned it
		inflows = inflow.Of(receipt, first.Tx, r.wallet(), r.OwnWallets)
	}
	for _, in := range inflows {
		if err := r.take(ctx, in, r.timeOf(first)); err != nil {
			return err
		}
	}
	return nil
}

// wants reports whether an inflow is neither dust, nor listed, nor booked.
func (r *run) wants(ctx context.Context, in inflow.Inflow) (_ inflow.Booking, wanted bool, _ error) {
	if r.isDust(in.Amount) || r.Tally.Lists(itemOf(in, time.Time{})) {
		return inflow.Booking{}, false, nil
	}
	booking, err := inflow.Find(ctx, r.Ledger, r.wallet(), in.Tx, in.Transfer)
	return booking, !booking.Booked, err
}

func itemOf(in inflow.Inflow, at time.Time) match.Item {
	return match.Item{Direction: chain.In, Amount: in.Amount.USDC(), Tx: in.Tx, Transfer: in.Transfer, Party: in.Payer, Block: in.Block, Time: at}
}

func inflowOf(i match.Item) inflow.Inflow {
	amount, _ := chain.ToUnits(i.Amount) // it came from Units
	return inflow.Inflow{Tx: i.Tx, Transfer: i.Transfer, Block: i.Block, Payer: i.Party, Amount: amount}
}

func (r *run) take(ctx context.Context, in inflow.Inflow, at time.Time) error {
	booking, wanted, err := r.wants(ctx, in)
	if err != nil || !wanted {
		return err
	}
	switch in.Kind {
	case inflow.Sale:
		line := r.foundLine(in, at)
		line.Source = saleSource
		line.Task = "sale"
		return r.book(ctx, booking.Identified(in.Income(line)), &r.report.Sales)
	case inflow.Deposit:
		line, err := r.capitalLine(ctx, in, r.foundLine(in, at))
		if err != nil {
			return err
		}
		return r.book(ctx, booking.Identified(line), &r.report.Deposits)
	}
	r.Tally.List(itemOf(in, at))
	return nil
}

// foundLine is the start of the line for an inflow. One that is not final yet is
// like a claim's, and is looked at again.
func (r *run) foundLine(in inflow.Inflow, at time.Time) ledger.Entry {
	return ledger.Entry{Time: at, Wallet: r.wallet(), Wake: r.wakeName(), Found: in.Block <= r.final.Number}
}

func (r *run) wakeName() string { return "reconcile-" + r.now.Format("20060102T150405Z") }

func (r *run) capitalLine(ctx context.Context, in inflow.Inflow, line ledger.Entry) (ledger.Entry, error) {
	byHand, _, err := inflow.Unproved(ctx, r.Ledger, r.wallet())
	return in.Capital(line, r.awaited(byHand, in.Block)), err
}

// book appends a line once, and counts it if this run did.
func (r *run) book(ctx context.Context, line ledger.Entry, found *Found) error {
	line, err := line.Complete(r.now)
	if err == nil && line.Earn.IsPositive() && r.BeforeIncome != nil {
		err = r.BeforeIncome(ctx, line)
	}
	if err != nil {
		return err
	}
	_, added, err := r.Ledger.AppendOnce(ctx, line)
	r.stale = true
	if added {
		found.Count++
		found.Amount = found.Amount.Add(line.Moved)
	}
	return err
}

// proveByHand takes a listed inflow for the deposit of capital that was recorded by
// hand, if it has that very amount.
func (r *run) proveByHand(ctx context.Context) error {
	for _, item := range r.Tally.Items {
		sameAmount := func(byHand match.ByHand) bool { return byHand.Amount.Equal(item.Amount) }
		if item.Direction != chain.In || !slices.ContainsFunc(r.present.ByHand, sameAmount) {
			continue
		}
		in := inflowOf(item)
		booking, err := inflow.Find(ctx, r.Ledger, r.wallet(), in.Tx, in.Transfer)
		if err != nil {
			return err
		}
		line, err := r.capitalLine(ctx, in, r.foundLine(in, item.Time))
		if err == nil && !booking.Booked && inflow.ProvesByHand(line) {
			err = r.book(ctx, booking.Identified(line), &r.report.Deposits)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
