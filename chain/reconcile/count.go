package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/match"
	"github.com/wakepurse/wakepurse/ledger"
)

const (
	// linesAtOnce is how many lines have their holds looked up together.
	linesAtOnce = 500
	// reorgDepth is by how many blocks a reorg may have moved a payment forward.
	reorgDepth = 64
	// minedWithin is how long another tool's line may wait for its transaction.
	minedWithin = time.Hour
	// receiptsLast is how long every node keeps a receipt. One that is missing after
	// that proves no reorg.
	receiptsLast = 24 * time.Hour
)

// count works out what the books account for as of the run's block.
//
// Lines join the stored Tally in order, each once no reorg can change it. From the
// first that has to wait, they are counted afresh each time.
func (r *run) count(ctx context.Context) error {
	c := counting{run: r}
	if err := c.countHolds(ctx); err != nil {
		return err
	}
	if err := c.forgetReturned(ctx); err != nil {
		return err
	}
	var batch []ledger.Line
	for line, err := range ledgerline.After(ctx, r.Ledger, r.Place) {
		if err != nil {
			return err
		}
		batch = append(batch, line)
		if len(batch) == linesAtOnce {
			if err := c.countLines(ctx, batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	if err := c.countLines(ctx, batch); err != nil {
		return err
	}
	r.stale = false
	r.present = *c.tally(true)
	r.arriving = c.arriving
	r.sides = match.Sides{Block: r.block, Opening: r.Opening, Balance: r.balance, Besides: c.payouts.Neg(), Doubt: c.doubt}
	r.compare()
	return nil
}

func (r *run) compare() {
	r.sides.Tally = r.present
	r.gap = r.sides.Compare()
}

// counting is one call of count.
type counting struct {
	*run
	withWaiting *match.Tally // nil until a line has to wait
	payouts     decimal.Decimal
	arriving    decimal.Decimal
	doubt       match.Doubt
}

// tally is the one that takes the next line.
func (c *counting) tally(waits bool) *match.Tally {
	if waits && c.withWaiting == nil {
		c.withWaiting = new(c.Tally.Clone())
	}
	if c.withWaiting != nil {
		return c.withWaiting
	}
	return &c.Tally
}

// countHolds adds up the payouts, which the ledger does not show, and all that may
// have left though the books cannot say so yet.
func (c *counting) countHolds(ctx context.Context) error {
	v, err := c.Journal.Read(ctx, spend.Query{Account: c.Account, Keys: c.UnderWay, Unfinished: true, Standing: true, Unbooked: true})
	if err != nil {
		return err
	}
	c.payouts = v.Standing.Paid.Sub(c.Paid)
	for key, h := range v.Holds {
		wasUnderWay := slices.Contains(c.UnderWay, key)
		paidEarly := h.State == spend.Settled && h.Block <= c.Start.Number
		switch {
		case h.State == spend.Signed, h.State == spend.Reverted && !h.Final:
			c.doubt.Lower = c.doubt.Lower.Add(h.Amount)
		case h.Kind != spend.Transfer || h.State != spend.Settled:
		case paidEarly && wasUnderWay, !paidEarly && !c.hasLeft(h):
			c.payouts = c.payouts.Sub(h.Cost)
		}
		if wasUnderWay && h.Final {
			c.UnderWay = slices.DeleteFunc(slices.Clone(c.UnderWay), func(k string) bool { return k == key })
		}
		if wasUnderWay && h.Final && paidEarly {
			c.Paid = c.Paid.Add(h.Cost)
		}
	}
	return nil
}

// hasLeft reports whether a settled hold is in the run's balance, and notes any doubt of that.
func (c *counting) hasLeft(h spend.Hold) bool {
	hasLeft := h.Block <= c.block
	switch {
	case hasLeft && !h.Final:
		c.doubt.Higher = c.doubt.Higher.Add(h.Cost)
	case hasLeft:
	case h.Tx == "", h.Block <= c.block+reorgDepth: // with no transaction, its block is only where it was first seen
		c.doubt.Lower = c.doubt.Lower.Add(h.Cost)
	}
	return hasLeft
}

func (c *counting) countLines(ctx context.Context, lines []ledger.Line) error {
	q := spend.Query{Account: c.Account}
	for _, line := range lines {
		if isPurchase(line.Entry) && c.concerns(line) {
			q.Keys = append(q.Keys, line.Entry.Hold)
		}
	}
	var purchases spend.View
	if q.Keys != nil {
		var err error
		purchases, err = c.Journal.Read(ctx, q)
		if err != nil {
			return err
		}
	}
	for _, line := range lines {
		m, waits, err := c.moveOf(ctx, line, purchases.Holds)
		if err != nil {
			return err
		}
		if m.Change.IsZero() || m.Block <= c.block {
			c.tally(waits).Apply(m, match.Rules{Start: c.Start.Number, Dust: c.dust()})
		} else {
			c.tally(true)
		}
		if m.Change.IsPositive() && m.Tx != "" && !m.Gone {
			c.noteArrival(m.Change, m.Block)
		}
		if c.withWaiting == nil {
			c.Place = ledgerline.PlaceOf(line)
		}
	}
	return nil
}

// noteArrival adds up the booked inflows that are in the balance and not final yet.
func (c *counting) noteArrival(amount decimal.Decimal, block uint64) {
	if block > max(c.Read, c.final.Number) && block <= c.block {
		c.arriving = c.arriving.Add(amount)
	}
}

// isPurchase reports whether e may be the cost of one. A repair names no payee, so
// there only its hold can tell.
func isPurchase(e ledger.Entry) bool { return e.Hold != "" && (e.Payee != "" || e.Repairs != "") }

// concerns reports whether a line is the wallet's, and from after the start. Earlier
// ones are read only if the ledger was replaced.
func (r *run) concerns(line ledger.Line) bool {
	e := line.Entry
	isEarlier := line.Number <= r.LastLine && !e.Time.After(r.Since) && e.Block <= r.Start.Number
	return line.Fault == nil && !isEarlier && ledger.WalletKey(e.Wallet) == r.wallet()
}

// moveOf is what a line accounts for, and whether that may still change.
func (c *counting) moveOf(ctx context.Context, line ledger.Line, purchases map[string]spend.Hold) (m match.Move, waits bool, _ error) {
	if !c.concerns(line) {
		return m, false, nil
	}
	e := line.Entry
	m = match.Move{Line: line}
	m.Tx, _ = ledger.TxHash(e.Tx)
	switch {
	case isPurchase(e):
		h, known := purchases[e.Hold]
		switch {
		case h.Kind != spend.Purchase || h.State != spend.Settled:
		case !h.Final && h.Note != "" && h.Block <= c.final.Number: // a reorg undid it, so it is on its way again
			c.doubt.Lower = c.doubt.Lower.Add(h.Cost)
		default:
			c.hasLeft(h)
			m.Change = h.Cost.Neg()
			m.Block = h.Block
			m.Tx = h.Tx
		}
		return m, known && h.Kind == spend.Purchase && !h.Final || m.Block > c.final.Number, nil
	case !e.Moved.IsZero():
		m.Change = e.Moved
		m.Block = e.Block
		return c.recheck(ctx, m)
	case m.Tx == "" || !inflow.OnBase(e) || e.Status == ledger.StatusReverted:
		return m, false, nil
	case e.Earn.IsPositive(), e.Capital && e.Net.IsPositive(), e.Earn.IsZero() && e.Cost.IsPositive():
		return c.lookUp(ctx, m)
	}
	return m, false, nil
}

// recheck looks again at an inflow that was booked before its block was final.
func (c *counting) recheck(ctx context.Context, m match.Move) (_ match.Move, waits bool, _ error) {
	e := m.Line.Entry
	waits = m.Block > c.final.Number
	// Before it is final, it is worth a call only if the balance is short.
	worthACall := !waits || m.Block <= c.block && c.gap.Rest.IsNegative()
	if e.Found || m.Tx == "" || m.Change.IsNegative() || !worthACall && !c.knowsReceipt(m.Tx) {
		return m, waits, nil
	}
	receipt, err := c.receipt(ctx, m.Tx)
	switch {
	case errors.Is(err, errNoCallsLeft):
		return m, true, nil
	case err != nil:
		return m, true, err
	case inflow.Of(receipt, m.Tx, c.wallet(), nil) != nil:
		m.Block = receipt.Block
	default:
		m.Gone = receipt.BlockHash != "" || c.now.Sub(e.Time) < receiptsLast
	}
	return m, m.Block > c.final.Number, nil
}

// lookUp asks the chain about a line that was taken at its writer's word. Income
// accounts for what its transaction brought, and a cost for as much as left.
func (c *counting) lookUp(ctx context.Context, m match.Move) (_ match.Move, waits bool, _ error) {
	e := m.Line.Entry
	receipt, err := c.receipt(ctx, m.Tx)
	if errors.Is(err, errNoCallsLeft) {
		c.doubt = c.doubt.Add(match.Doubt{Lower: decimal.Max(e.Cost, decimal.Zero), Higher: decimal.Max(e.Earn, e.Net, decimal.Zero)})
		return m, true, nil
	}
	if err != nil || receipt.BlockHash == "" {
		return m, c.now.Sub(e.Time).Abs() < minedWithin, err
	}
	m.Block = receipt.Block
	if inflows := inflow.Of(receipt, m.Tx, c.wallet(), nil); inflows != nil && inflow.BringsMoney(e) {
		m.Change, err = c.shareOf(ctx, e, inflows)
	} else if e.Cost.IsPositive() {
		m.Change = decimal.Min(e.Cost, inflow.Outgoing(receipt, c.wallet()).USDC()).Neg()
	}
	return m, m.Block > c.final.Number, err
}

// shareOf is the transfer that e names, or else all that have no line of their own.
func (c *counting) shareOf(ctx context.Context, e ledger.Entry, inflows []inflow.Inflow) (sum decimal.Decimal, err error) {
	for _, in := range inflows {
		isAnothers := e.Transfer > 0 && in.Transfer != e.Transfer
		if e.Transfer == 0 && in.Transfer > 1 {
			_, isAnothers, err = c.Ledger.Find(ctx, ledger.Entry{Wallet: e.Wallet, Tx: in.Tx, Transfer: in.Transfer}.ID())
		}
		if err != nil {
			return sum, err
		}
		if !isAnothers {
			sum = sum.Add(in.Amount.USDC())
		}
	}
	return sum, nil
}

var errNoCallsLeft = errors.New("the budget of calls is used up")

func (r *run) knowsReceipt(tx string) bool {
	_, known := r.receipts[tx]
	return known
}

// receipt is that of a ledger line's transaction, or zero if the chain has none. A
// run counts several times, and asks once.
func (r *run) receipt(ctx context.Context, tx string) (chain.Receipt, error) {
	if r.knowsReceipt(tx) {
		return r.receipts[tx], nil
	}
	receipt, err := r.mined(ctx, tx)
	if err == nil {
		r.receipts[tx] = receipt
	}
	return receipt, err
}

// mined is a receipt within the budget, or zero if the chain has none.
func (r *run) mined(ctx context.Context, tx string) (chain.Receipt, error) {
	if !r.mayCall() {
		return chain.Receipt{}, errNoCallsLeft
	}
	receipt, err := r.Chain.Mined(ctx, tx)
	if errors.Is(err, chain.ErrPending) {
		return chain.Receipt{}, nil
	}
	return receipt, err
}

// forgetReturned takes off the list what a reorg removed and the chain has again. The
// stored list keeps it until its new block is final.
func (c *counting) forgetReturned(ctx context.Context) error {
	for _, item := range slices.Clone(c.Tally.Items) {
		if !item.Reorged {
			continue
		}
		receipt, err := c.receipt(ctx, item.Tx)
		if err != nil {
			return ignoreBudget(err)
		}
		if inflow.Of(receipt, item.Tx, c.wallet(), nil) != nil && receipt.Block <= c.block {
			c.tally(receipt.Block > c.final.Number).Returned(item, c.dust())
			c.noteArrival(item.Amount, receipt.Block)
		}
	}
	return nil
}

// ignoreBudget is for work that the next run goes on with.
func ignoreBudget(err error) error {
	if errors.Is(err, errNoCallsLeft) {
		return nil
	}
	return err
}
