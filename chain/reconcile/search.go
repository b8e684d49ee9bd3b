package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/internal/match"
	"github.com/wakepurse/wakepurse/ledger"
)

const (
	// maxOutflows bounds those that one run holds against the books.
	maxOutflows = 20_000
	// stuckAfter is longer than any block takes to become final.
	stuckAfter = time.Hour
)

// search looks for the rest in the blocks since the books last agreed. It reads their
// inflows again, since an empty answer proves nothing while the balance disagrees.
// Half of the budget is kept for the receipts of the outflows.
func (r *run) search(ctx context.Context) error {
	kept := r.callsLeft / 2
	var outflows []chain.Logged
	reached := max(r.Searched, r.Agreed)
	var stopped error
	for reached < r.Read && r.callsLeft > kept && len(outflows) < maxOutflows && stopped == nil {
		var out []chain.Logged
		out, reached, stopped = r.searchRange(ctx, reached, kept)
		outflows = append(outflows, out...)
	}
	if err := ignoreLimits(stopped); err != nil {
		return err
	}
	if err := r.listOutflows(ctx, outflows); err != nil {
		return ignoreLimits(err)
	}
	r.Searched = reached
	if reached >= r.Read { // the next search starts over
		r.widenIfStuck()
		r.Searched = r.Agreed
	}
	return nil
}

// widenIfStuck lets the next search begin at the start, if a rest outlasts those that
// did not. The books may have agreed by chance, as when a reorg undid as much as was stolen.
func (r *run) widenIfStuck() {
	isStuck := func(u Unexplained) bool { return u.Kind == Rest && r.now.Sub(u.Time) >= stuckAfter }
	if slices.ContainsFunc(r.Previous.Unexplained, isStuck) {
		r.Agreed = max(r.Start.Number, r.present.RestSummedTo)
	}
}

// searchRange reads one range after a block, and says how far it came. Its inflows
// cannot use the calls that are kept, since strangers can send any number. Those
// that this leaves out wait for the next search.
func (r *run) searchRange(ctx context.Context, after uint64, kept int) (outflows []chain.Logged, reached uint64, _ error) {
	inflows, end, err := r.logs(ctx, chain.In, after+1, r.Read)
	if err == nil {
		kept = min(kept, r.callsLeft)
		r.callsLeft -= kept
		_, err = r.takeIn(ctx, inflows)
		r.callsLeft = max(r.callsLeft, 0) + kept
		err = ignoreBudget(err)
	}
	if err == nil {
		outflows, end, err = r.logs(ctx, chain.Out, after+1, end)
	}
	if err != nil {
		return nil, after, err
	}
	return outflows, end, nil
}

// accounted is what the books have of some transactions' outflows.
type accounted struct {
	byTx map[string]decimal.Decimal
	// byNonce has the authorizations of holds that do not know their transaction.
	byNonce map[string]spend.Request
}

// mayBeOurs is for a log with no receipt, which alone would show its authorization.
func (a *accounted) mayBeOurs(l chain.Logged) bool {
	for _, request := range a.byNonce {
		if ledger.WalletKey(request.Payee) == l.To && request.Amount.Equal(l.Amount.USDC()) {
			return true
		}
	}
	return false
}

// listOutflows lists what no hold and no line accounts for. It reads all the books,
// which is why it runs only while there is a rest.
func (r *run) listOutflows(ctx context.Context, logs []chain.Logged) error {
	if len(logs) == 0 {
		return nil
	}
	books := accounted{byTx: map[string]decimal.Decimal{}, byNonce: map[string]spend.Request{}}
	for _, l := range logs {
		books.byTx[l.Tx] = decimal.Zero
	}
	if err := r.addHolds(ctx, &books); err != nil {
		return err
	}
	if err := r.addLines(ctx, &books); err != nil {
		return err
	}
	for ofTx := range runsOf(logs, txOf) {
		first := ofTx[0]
		item := match.Item{Direction: chain.Out, Amount: sumOf(ofTx).Sub(books.byTx[first.Tx]), Tx: first.Tx, Party: first.To, Block: first.Block, Time: r.timeOf(first)}
		listedAsIs := func(i match.Item) bool { return i.Is(item) && i.Amount.Equal(item.Amount) }
		if !item.Amount.IsPositive() || slices.ContainsFunc(r.Tally.Items, listedAsIs) {
			continue
		}
		receipt, err := r.mined(ctx, first.Tx)
		if err != nil {
			return err
		}
		if receipt.BlockHash != "" { // otherwise the node has pruned it
			item.Amount = inflow.Outgoing(receipt, r.wallet()).USDC().Sub(books.byTx[first.Tx])
		} else if slices.ContainsFunc(ofTx, books.mayBeOurs) {
			continue
		}
		for _, t := range receipt.Transfers {
			if _, isHeld := books.byNonce[t.Nonce]; isHeld && t.From == r.wallet() {
				item.Amount = item.Amount.Sub(t.Amount.USDC())
			}
		}
		if slices.ContainsFunc(ofTx, func(l chain.Logged) bool { return l.To != first.To }) {
			item.Party = ""
		}
		if item.Amount.IsPositive() {
			r.Tally.List(item)
			r.stale = true
		}
	}
	return nil
}

// forgetPaid takes off the list the outflows that holds have come to account for, as
// when restored books find a payout on the chain. Such money counts twice, which
// shows as a surplus.
func (r *run) forgetPaid(ctx context.Context) error {
	outflows := slices.DeleteFunc(slices.Clone(r.Tally.Items), func(i match.Item) bool { return i.Direction != chain.Out || i.Reorged })
	if len(outflows) == 0 || !r.gap.Rest.IsPositive() {
		return nil
	}
	books := accounted{byTx: map[string]decimal.Decimal{}, byNonce: map[string]spend.Request{}}
	for _, item := range outflows {
		books.byTx[item.Tx] = decimal.Zero
	}
	if err := r.addHolds(ctx, &books); err != nil {
		return err
	}
	for _, item := range outflows {
		if books.byTx[item.Tx].LessThan(item.Amount) {
			continue
		}
		receipt, err := r.receipt(ctx, item.Tx)
		if err != nil {
			return ignoreBudget(err)
		}
		if receipt.BlockHash != "" && inflow.Outgoing(receipt, r.wallet()).USDC().LessThanOrEqual(books.byTx[item.Tx]) {
			r.Tally.Items = slices.DeleteFunc(r.Tally.Items, item.Is)
			r.stale = true
		}
	}
	return r.recount(ctx)
}

func (a *accounted) add(tx string, amount decimal.Decimal) {
	hash, _ := ledger.TxHash(tx)
	if sum, wanted := a.byTx[hash]; wanted {
		a.byTx[hash] = sum.Add(amount)
	}
}

func (r *run) addHolds(ctx context.Context, books *accounted) error {
	for h, err := range r.Journal.Holds(ctx, true) {
		if err != nil {
			return err
		}
		if h.Account != r.Account || h.Kind == spend.Call || h.Final && h.State != spend.Settled {
			continue
		}
		if h.Final && h.Tx != "" {
			books.add(h.Tx, h.Cost)
			continue
		}
		if h.Final && h.Block <= r.Agreed {
			continue
		}
		for _, a := range h.Attempts {
			if a.Authorization != nil {
				books.byNonce[a.Authorization.Nonce] = h.Request
			} else {
				books.add(a.ID, h.Amount)
			}
		}
	}
	return nil
}

// addLines takes only those in the stored Tally. Later ones come off the list as
// they are counted.
func (r *run) addLines(ctx context.Context, books *accounted) error {
	for line, err := range r.Ledger.Lines(ctx) {
		if err != nil || line.Number > r.Place.Line {
			return err
		}
		switch e := line.Entry; {
		case !r.concerns(line) || isPurchase(e):
		case e.Moved.IsNegative():
			books.add(e.Tx, e.Moved.Neg())
		case e.Moved.IsZero() && e.Earn.IsZero() && e.Cost.IsPositive():
			books.add(e.Tx, e.Cost)
		}
	}
	return nil
}
