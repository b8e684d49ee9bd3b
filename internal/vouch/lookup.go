package vouch

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// lookUpCalls accepts a hold in any state: a crash can leave it open.
func (c *comparison) lookUpCalls(ctx context.Context) error {
	v, err := c.find(ctx, keys(c.calls), nil)
	for key := range v.Holds {
		delete(c.calls, key)
	}
	return err
}

// tries gives every hold of each share, in order.
func (r *reader) tries(ctx context.Context, shares []string) (map[string][]spend.Hold, error) {
	holds := map[string][]spend.Hold{}
	for try := 1; len(shares) > 0; try++ {
		var wanted []string
		for _, share := range shares {
			wanted = append(wanted, tryKey(share, try))
		}
		v, err := r.find(ctx, wanted, nil)
		if err != nil {
			return nil, err
		}
		shares = nil
		for key, h := range v.Holds {
			shares = append(shares, shareOf(key))
			holds[shareOf(key)] = append(holds[shareOf(key)], h)
		}
	}
	return holds, nil
}

func (c *comparison) lookUpTransfers(ctx context.Context) error {
	maps.DeleteFunc(c.transfers, func(_ string, line ubiLine) bool { return c.journalKnows(line, nil) })
	var shares []string
	for tx, line := range c.transfers {
		for _, t := range line.Txs {
			shares = append(shares, shareKey(tx, t.To, false), shareKey(tx, t.To, true))
		}
	}
	holds, err := c.tries(ctx, shares)
	maps.DeleteFunc(c.transfers, func(_ string, line ubiLine) bool { return c.journalKnows(line, holds) })
	return err
}

// journalKnows reports whether each transfer of line has a share of its own that
// settled, or that has the transfer among its attempts and so will.
func (c *comparison) journalKnows(line ubiLine, holds map[string][]spend.Hold) bool {
	taken := map[string]bool{}
	takes := func(t transfer, creator bool) bool {
		share := shareKey(line.FundingTx, t.To, creator)
		known := c.settledShares[share] || slices.ContainsFunc(holds[share], t.isKnownTo)
		if !known || taken[share] {
			return false
		}
		taken[share] = true
		return true
	}
	for _, t := range line.Txs {
		if !takes(t, true) && !takes(t, false) {
			return false
		}
	}
	return true
}

func (t transfer) isKnownTo(h spend.Hold) bool {
	sentIt := func(a chain.Attempt) bool { return t.Tx != "" && a.ID == t.Tx }
	return h.State == spend.Settled || slices.ContainsFunc(h.Attempts, sentIt)
}

// paidOut is the line of a closed payout. It has no transfers if none was paid,
// or if the payout is open again and so is yet to be logged.
func (r *reader) paidOut(ctx context.Context, s split) (ubiLine, error) {
	var shares []string
	for _, share := range s.Plan.Shares {
		shares = append(shares, shareKey(s.Tx, share.To, share.Creator))
	}
	holds, err := r.tries(ctx, shares)
	if err != nil {
		return ubiLine{}, err
	}
	v, err := r.find(ctx, nil, []string{payoutKey(s.Tx)})
	if err != nil || v.Memos[payoutKey(s.Tx)].Open {
		return ubiLine{}, err
	}
	var settled []spend.Hold
	for _, share := range shares {
		if i := slices.IndexFunc(holds[share], func(h spend.Hold) bool { return h.State == spend.Settled }); i >= 0 {
			settled = append(settled, holds[share][i])
		}
	}
	return s.line(r.wallet(), settled), nil
}

func (c *comparison) lookUpUBILines(ctx context.Context) error {
	for tx, s := range c.closed {
		line, err := c.paidOut(ctx, s)
		if err != nil {
			return err
		}
		if len(line.Txs) > 0 {
			c.payouts[tx] = line
		}
	}
	if err := c.searchUBILog(ctx, c.UBILog); err != nil || !c.whole || len(c.payouts)+len(c.adopted) == 0 {
		return err
	}
	for _, path := range c.otherFiles().ubiLedgers {
		if err := c.searchUBILog(ctx, payout.File(path)); err != nil {
			return err
		}
	}
	return nil
}

// searchUBILog takes off the payouts and the adopted payments that log has.
func (c *comparison) searchUBILog(ctx context.Context, log payout.Log) error {
	allFound := func() bool { return len(c.payouts)+len(c.adopted) == 0 }
	if allFound() {
		return nil
	}
	return latestUBILines(ctx, log, c.inUBILog, allFound)
}

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(debt.NamePattern) })

// inUBILog takes off what a line is the record of. One that was damaged counts
// for the payout of any income that it still shows.
func (c *comparison) inUBILog(raw []byte) {
	line, ours := parseOurs(raw)
	if ours {
		saysAll := line.Outcome == done || len(line.Txs) >= len(c.payouts[line.FundingTx].Txs)
		if saysAll && ledger.WalletKey(line.Wallet) == c.wallet() {
			delete(c.payouts, line.FundingTx)
		}
		return
	}
	keys, readable := adoptedKeys(raw)
	for _, key := range keys {
		delete(c.adopted, key)
	}
	if !readable {
		for _, name := range namePattern().FindAll(raw, -1) {
			delete(c.payouts, string(name))
		}
	}
}

func (c *comparison) lookUpEntries(ctx context.Context) error {
	if len(c.costs)+len(c.incomes) == 0 {
		return nil
	}
	if !c.whole {
		return c.findEntries(ctx)
	}
	// The ledger was read after its witnesses, so what it did not show is not there.
	for _, path := range c.otherFiles().ledgers {
		if _, err := c.entriesIn(ctx, path, disk.Place{}, true, c.inLedger); err != nil {
			return err
		}
	}
	return c.allowForDamage(ctx)
}

func (c *comparison) findEntries(ctx context.Context) error {
	var wanted []ledger.Entry
	for key := range c.costs {
		wanted = append(wanted, ledger.Entry{Wallet: c.wallet(), Hold: key})
	}
	for name := range c.incomes {
		tx, transfer := debt.Transfer(name)
		wanted = append(wanted, ledger.Entry{Wallet: c.wallet(), Tx: tx, Transfer: transfer})
	}
	for _, e := range wanted {
		_, found, err := c.Ledger.Find(ctx, e.ID())
		if err != nil || !found {
			return err
		}
		c.inLedger(ledger.Line{Entry: e})
	}
	return nil
}

// allowForDamage takes off the lines that are in the ledger and cannot be read.
// While one waits for a repair the guard halts anyway. Afterwards its repair
// stands in for it, and booking it again would count it twice.
func (c *comparison) allowForDamage(ctx context.Context) error {
	if len(c.costs)+len(c.incomes) == 0 {
		return nil
	}
	summary, err := c.Ledger.Summary(ctx, c.wallet(), "")
	if err != nil {
		return err
	}
	if summary.Unparseable != nil || summary.Wallet.Fault != nil {
		c.awaitsRepair = true
		clear(c.costs)
		clear(c.incomes)
		return nil
	}
	var repairs []ledger.Entry // that name no proof
	for line, err := range c.Ledger.Lines(ctx) {
		if err != nil {
			return err
		}
		c.inLedger(ledger.Line{Entry: line.Shown})
		c.allowForTransfers(line.Shown)
		if e := line.Entry; e.Repairs != "" && e.ID() == "" && ledger.WalletKey(e.Wallet) == c.wallet() {
			repairs = append(repairs, e)
		}
	}
	if repairs == nil {
		return nil
	}
	v, err := c.find(ctx, keys(c.costs), nil)
	for _, repair := range repairs {
		c.allowForRepair(repair, v.Holds)
	}
	return err
}

// allowForTransfers takes off every transfer of the transaction that a damaged line
// shows, since it does not show which of them it booked.
func (c *comparison) allowForTransfers(shown ledger.Entry) {
	if tx, ok := ledger.TxHash(shown.Tx); ok && shown.Hold == "" {
		maps.DeleteFunc(c.incomes, func(name string, _ split) bool { return strings.HasPrefix(name, tx) })
	}
}

// allowForRepair takes off one line that repair can stand for: one from before
// it, and for a call, of the same cost.
func (c *comparison) allowForRepair(repair ledger.Entry, calls map[string]spend.Hold) {
	madeBy := repair.Time.Add(2 * time.Second) // a line's time is rounded down
	if repair.Earn.IsPositive() {
		for _, tx := range slices.Sorted(maps.Keys(c.incomes)) {
			if c.incomes[tx].Since.Before(madeBy) {
				delete(c.incomes, tx)
				return
			}
		}
		return
	}
	for _, key := range slices.Sorted(maps.Keys(c.costs)) {
		if call := calls[key]; call.Cost.Equal(repair.Cost) && call.ClosedAt.Before(madeBy) {
			delete(c.costs, key)
			return
		}
	}
}
