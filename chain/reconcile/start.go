package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/match"
	"github.com/wakepurse/wakepurse/ledger"
)

// look chooses the block to compare with, and reads the balance there. It comes
// before any reading of the books: a payment of ours in that block then has its hold.
func (r *run) look(ctx context.Context) (err error) {
	if !r.started() {
		return r.start(ctx)
	}
	r.final, err = r.Chain.Head(ctx, chain.Finalized)
	hasFinality := !errors.Is(err, chain.ErrNoFinality)
	if err != nil && hasFinality {
		return err
	}
	if !r.Final && hasFinality && r.final.Number >= r.Start.Number {
		block, err := r.Chain.BlockAt(ctx, r.Start.Number)
		if err != nil {
			return err
		}
		r.Final = block.Hash == r.Start.Hash
		if !r.Final { // a reorg has replaced it, and perhaps the opening balance
			return r.start(ctx)
		}
	}
	if err := r.lookAtLatest(ctx, max(r.Start.Number, r.Finalized)); err != nil {
		return err
	}

	r.Finalized = max(r.Finalized, r.final.Number) // a node of a pool may lag
	r.final.Number = r.Finalized
	var balance chain.Units
	if hasFinality {
		balance, err = r.Chain.BalanceAt(ctx, r.wallet(), r.final.Number)
	}
	// An earlier run may have had to use the latest block. What it concluded does
	// not hold before that.
	block := max(r.final.Number, min(r.Previous.Block, r.latest.Number))
	if err == nil && block > max(r.final.Number, r.Start.Number) {
		balance, err = r.Chain.BalanceAt(ctx, r.wallet(), block)
	}
	switch {
	case !hasFinality || errors.Is(err, chain.ErrNoState):
		r.block = r.latest.Number
		r.balance = r.report.Balance
	case block <= r.Start.Number: // nothing since the start is final yet
		r.block = r.Start.Number
		r.balance = r.Opening
	case err != nil:
		return err
	default:
		r.block = block
		r.balance = balance.USDC()
	}
	r.final.Number = max(r.final.Number, r.Start.Number)
	return nil
}

// lookAtLatest refuses a node that has not reached a block that is known to exist.
func (r *run) lookAtLatest(ctx context.Context, seen uint64) (err error) {
	r.latest, err = r.Chain.Head(ctx, chain.Latest)
	if err != nil {
		return err
	}
	if r.latest.Number < seen {
		return fmt.Errorf("the node is behind: its latest block is %d, and block %d has been seen; try again later", r.latest.Number, seen)
	}
	balance, err := r.Chain.BalanceAt(ctx, r.wallet(), r.latest.Number)
	r.report.Balance = balance.USDC()
	return err
}

// earlierOpening is the block of the latest opening balance in the ledger, or 0.
func (r *run) earlierOpening(ctx context.Context) (block uint64, _ error) {
	for line, err := range r.Ledger.Lines(ctx) {
		if err != nil {
			return 0, err
		}
		if e := line.Entry; strings.HasPrefix(e.FillID, match.OpeningFill) && ledger.WalletKey(e.Wallet) == r.wallet() {
			block = max(block, e.Block)
		}
	}
	return block, nil
}

// start notes the latest block and the balance. It reads the books first, so that
// all that they have is in that balance.
func (r *run) start(ctx context.Context) error {
	byHand, lastLine, err := inflow.Unproved(ctx, r.Ledger, r.wallet())
	if err != nil {
		return err
	}
	bookedTo, err := r.earlierOpening(ctx)
	if err != nil {
		return err
	}
	summary, err := r.Ledger.Summary(ctx, r.wallet(), "")
	if err != nil {
		return err
	}
	v, err := r.Journal.Read(ctx, spend.Query{Account: r.Account, Unfinished: true, Standing: true, Unbooked: true})
	if err != nil {
		return err
	}
	var paidBy uint64
	for _, h := range v.Holds {
		if h.State == spend.Settled {
			paidBy = max(paidBy, h.Block)
		}
	}
	if err := r.lookAtLatest(ctx, paidBy); err != nil {
		return err
	}
	r.opening = opening{Start: r.latest, Since: r.now, Opening: r.report.Balance, BookedTo: bookedTo, LastLine: lastLine.Number, Paid: v.Standing.Paid}
	r.Surplus = r.Opening.Sub(summary.Wallet.Net).Add(r.Paid)
	for key, h := range v.Holds {
		if h.Kind == spend.Transfer && h.State != spend.Settled {
			r.UnderWay = append(r.UnderWay, key)
		}
	}
	// The wallet is short of capital that is still on its way. Costs that were paid
	// elsewhere hide some of that, so over half of it is enough.
	short := r.Surplus.Neg()
	for _, line := range slices.Backward(byHand) {
		if amount := line.Entry.Net; short.Mul(decimal.NewFromInt(2)).GreaterThan(amount) {
			r.AwaitedCapital = slices.Insert(r.AwaitedCapital, 0, match.ByHand{Line: line.Number, Amount: amount})
			short = short.Sub(amount)
		}
	}
	r.rewind()
	r.Place = ledgerline.PlaceOf(lastLine)
	r.final = r.latest
	r.block = r.latest.Number
	r.balance = r.Opening
	r.report.Started = true
	return nil
}
