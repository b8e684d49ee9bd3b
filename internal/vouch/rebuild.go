package vouch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
)

// Rebuilt is what a rebuild appended, and what it could not.
type Rebuilt struct {
	LedgerLines, JournalRecords, UBILines int
	Unknown                               []string
}

// What no other book records.
const (
	unknownToLedger = "the ledger may also have lost capital, costs that were recorded without a hold, corrections, and income that was not shared: " +
		"record or present them again"
	unknownToJournal = "the journal may also have lost open or released calls and purchases, bids, UBI that was owed, and transfers that were sent but not yet logged: " +
		"look the wallet's transfers up before you pay any of them again"
	unknownToUBILog = "the UBI ledger may also have lost dry and skipped lines, and the wakes of another tool's payouts: " +
		"do not ask for those wakes to be paid"
)

const repairFirst = "the ledger lacks what the other books prove, unless that is on a line that cannot be read: " +
	"mend that line with `wakepurse ledger repair`"

const rebuildBatch = 1000

// Rebuild appends to each book what the others prove, which ends the halt. It
// changes nothing that is there, and can be run again after any failure.
func (c *Checker) Rebuild(ctx context.Context) (Rebuilt, error) {
	if c.inOnePiece() {
		return Rebuilt{}, nil
	}
	if err := c.mu.Lock(ctx); err != nil {
		return Rebuilt{}, err
	}
	defer c.mu.Unlock()
	c.toSkip = 0
	r, err := c.open(indexes)
	if err != nil {
		return Rebuilt{}, err
	}
	missing, err := r.compare(ctx, places{})
	if err != nil {
		return Rebuilt{}, err
	}
	if len(missing.costs)+len(missing.incomes) > 0 {
		if err := r.refuseUnusedLedger(); err != nil {
			return Rebuilt{}, err
		}
	}
	b := &rebuild{reader: r, missing: missing}
	for _, step := range []func(context.Context) error{b.addCosts, b.addIncomes, b.addCalls, b.addTransfers, b.addUBILines} {
		if err := step(ctx); err != nil {
			return b.Rebuilt, err
		}
	}
	err = b.AcceptLoss(ctx, c.Journal, c.Account)
	b.warn(missing.awaitsRepair, repairFirst+", and then rebuild again")
	b.warn(b.LedgerLines > 0, unknownToLedger)
	b.warn(b.JournalRecords > 0, unknownToJournal)
	b.warn(b.UBILines > 0, unknownToUBILog)
	return b.Rebuilt, err
}

func (r *Rebuilt) warn(applies bool, text string) {
	if applies && !slices.Contains(r.Unknown, text) {
		r.Unknown = append(r.Unknown, text)
	}
}

// AcceptLoss lets the account spend from a journal that takes a lost one's place.
func (r *Rebuilt) AcceptLoss(ctx context.Context, store spend.Store, account chain.Account) error {
	backed, ok := store.(journal.Backed)
	if !ok {
		return nil
	}
	if replacer, ok := store.(journal.Replacer); ok {
		if err := replacer.ReplaceLost(ctx, account); err != nil {
			return err
		}
	}
	backing, _, err := backed.Backing(account)
	if err != nil {
		return err
	}
	lost, err := backing.AcceptLoss(ctx)
	if err == nil && lost != "" {
		r.JournalRecords++
		r.warn(true, unknownToJournal)
	}
	return err
}

// rebuild is one run of Rebuild.
type rebuild struct {
	*reader
	Rebuilt
	missing *gaps
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func (b *rebuild) addCosts(ctx context.Context) error {
	v, err := b.find(ctx, keys(b.missing.costs), nil)
	if err != nil {
		return err
	}
	clock, err := b.Journal.Read(ctx, spend.Query{Account: b.Account})
	if err != nil {
		return err
	}
	inOrder := func(x, y spend.Hold) int { return cmp.Or(x.ClosedAt.Compare(y.ClosedAt), cmp.Compare(x.Key, y.Key)) }
	for _, h := range slices.SortedFunc(maps.Values(v.Holds), inOrder) {
		line := h.CostLine()
		// The stamp makes it differ from the lost line, so reconciling and UBI notice the loss and count again.
		line.Wake = fmt.Sprint("rebuilt-", clock.Now.UnixMilli())
		if h.State == spend.Released { // a reorg undid it, so its cost only has to match what was taken back
			takenBack, _, err := b.Ledger.Find(ctx, ledger.Entry{Wallet: b.wallet(), FillID: debt.Undone(h.Key)}.ID())
			if err != nil {
				return err
			}
			line.Cost = takenBack.Cost.Neg()
		}
		if err := b.addEntry(ctx, line, h.ClosedAt); err != nil {
			return err
		}
	}
	return nil
}

func (b *rebuild) addIncomes(ctx context.Context) error {
	for _, name := range sortedKeys(b.missing.incomes) {
		s := b.missing.incomes[name]
		if debt.IsOfProfit(s.Tx) { // which proves no one income's amount
			line := ledger.Entry{Wallet: b.wallet(), Task: "income that was shared on profit is lost", Wake: s.Wake, FillID: lostFill + name}
			if err := b.addEntry(ctx, line, s.Since); err != nil {
				return err
			}
			b.warn(true, "income that was shared on profit is not rebuilt: present it again or reconcile, and then run `wakepurse ubi restart`")
			continue
		}
		tx, transfer := debt.Transfer(name)
		line := ledger.Entry{
			Wallet: b.wallet(), Task: "rebuilt from its payout", Earn: s.leastNet(),
			Wake: s.Wake, Tx: tx, Transfer: transfer, Status: ledger.StatusSuccess, Origin: ledger.External,
		}
		if err := b.addEntry(ctx, line, s.Since); err != nil {
			return err
		}
		b.warn(true, "each income is booked at the least net that its payout proves, and for the wallet alone, since its source is not known")
	}
	return nil
}

// leastNet is the smallest net that s can be the split of.
func (s split) leastNet() decimal.Decimal {
	shared := s.Plan.Total().USDC()
	if s.ShareBPS <= 0 {
		return shared
	}
	ofPool := s.Plan.Pool.USDC().Shift(4).Div(decimal.NewFromInt(int64(s.ShareBPS))).RoundCeil(6)
	return decimal.Max(shared, ofPool)
}

func (b *rebuild) addEntry(ctx context.Context, e ledger.Entry, at time.Time) error {
	e, err := e.Complete(at)
	if err != nil {
		return err
	}
	_, added, err := b.Ledger.AppendOnce(ctx, e)
	if added {
		b.LedgerLines++
	}
	return err
}

// store is an Update that counts what it stores.
func (b *rebuild) store(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	var change spend.Change
	err := b.Journal.Update(ctx, q, func(v spend.View) (_ spend.Change, err error) {
		change, err = decide(v)
		return change, err
	})
	if err == nil {
		b.JournalRecords += len(change.Holds) + len(change.Memos)
	}
	return err
}

func (b *rebuild) addCalls(ctx context.Context) error {
	lines := slices.SortedFunc(maps.Values(b.missing.calls), func(x, y ledger.Entry) int {
		return cmp.Or(x.Time.Compare(y.Time), cmp.Compare(x.Hold, y.Hold))
	})
	for batch := range slices.Chunk(lines, rebuildBatch) {
		q := spend.Query{Account: b.Account}
		for _, e := range batch {
			q.Keys = append(q.Keys, e.Hold)
		}
		err := b.store(ctx, q, func(v spend.View) (change spend.Change, _ error) {
			for _, e := range batch {
				if _, known := v.Holds[e.Hold]; !known {
					change.Holds = append(change.Holds, b.holdOf(e))
				}
			}
			return change, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// holdOf is the call or the purchase whose cost e is.
func (b *rebuild) holdOf(e ledger.Entry) spend.Hold {
	request := spend.Request{Key: e.Hold, Amount: decimal.Max(e.Cost, decimal.Zero), Payee: e.Payee, Source: e.Source, Task: e.Task}
	hold := spend.Hold{Account: b.Account, Request: request, Kind: spend.Call, CreatedAt: e.Time}
	if e.Payee != "" {
		hold.Kind = spend.Purchase
	}
	return settled(hold, e.Tx, e.Time)
}

// settled is h, paid for good by tx within the second that begins at.
func settled(h spend.Hold, tx string, at time.Time) spend.Hold {
	h.State = spend.Settled
	h.Final = true
	h.Cost = h.Amount
	h.Tx = tx
	h.ClosedAt = at.Add(time.Second)
	h.Note = "rebuilt from the other books"
	h.Attempts = slices.Clone(h.Attempts)
	for i := range h.Attempts {
		// It is never sent again, and may never have been mined, so its nonce is not taken for used.
		h.Attempts[i].Dead = true
		h.Attempts[i].Raw = nil
	}
	return h
}

func (b *rebuild) addTransfers(ctx context.Context) error {
	for _, tx := range sortedKeys(b.missing.transfers) {
		if err := b.addPayout(ctx, b.missing.transfers[tx]); err != nil {
			return err
		}
	}
	return nil
}

var errChanged = errors.New("a payout changed during the rebuild; run it again")

// addPayout closes the hold of each transfer of line. A payout that is done gets
// its memo too. One that is not keeps whatever memo it has, so the rest stays owed.
func (b *rebuild) addPayout(ctx context.Context, line ubiLine) error {
	memoKey := payoutKey(line.FundingTx)
	before, err := b.find(ctx, nil, []string{memoKey})
	if err != nil {
		return err
	}
	logged := line.split()
	planned, isFrozen := frozenSplit(before.Memos[memoKey])
	shares := shareKeys(logged, planned.Plan.Shares)
	tries, err := b.tries(ctx, shares)
	if err != nil {
		return err
	}
	q := spend.Query{Account: b.Account, Memos: []string{memoKey}}
	for _, share := range shares {
		q.Keys = append(q.Keys, tryToSettle(share, tries[share]))
	}
	unplanned := !isFrozen && line.Outcome != done && !before.Memos[memoKey].Open
	onProfit := debt.IsOfProfit(line.FundingTx)
	b.warn(onProfit, "the high-water mark of UBI may be lost with the journal: `wakepurse ubi status` says so if it is")
	b.warn(unplanned && onProfit, fmt.Sprintf("the payout %s was not finished, and its split is lost: the rest of it is not paid", line.FundingTx))
	b.warn(unplanned && !onProfit, fmt.Sprintf("the payout of wake %q was not finished, and its split is lost: `wakepurse ubi pay` for that wake pays those who have had nothing", line.Wake))

	return b.store(ctx, q, func(v spend.View) (change spend.Change, err error) {
		if _, frozenNow := frozenSplit(v.Memos[memoKey]); !frozenNow && line.Outcome == done {
			body, err := json.Marshal(logged, jsontext.AllowInvalidUTF8(true))
			if err != nil {
				return change, err
			}
			change.Memos = []spend.Memo{{Key: memoKey, Body: body}}
		}
		for i, t := range line.Txs {
			h, known := v.Holds[q.Keys[i]]
			switch {
			case h.State == spend.Settled:
				continue
			case h.Final:
				return change, errChanged
			case !known:
				request := spend.Request{Key: q.Keys[i], Payee: t.To, Amount: t.Amount.USDC(), Task: "UBI"}
				h = spend.Hold{Account: b.Account, Request: request, Kind: spend.Transfer, CreatedAt: logged.Since}
			}
			h = settled(h, t.Tx, logged.Since)
			h.Cost = t.Amount.USDC()
			h.FoundOnChain = t.FoundOnChain
			h.AmountUnknown = t.AmountUnknown
			change.Holds = append(change.Holds, h)
		}
		return change, nil
	})
}

// shareKeys is the key of each logged share. The frozen plan, if there still is
// one, knows better than the line which of them is the creator's.
func shareKeys(logged split, planned []ubi.Share) (keys []string) {
	planned = slices.Clone(planned)
	for _, share := range logged.Plan.Shares {
		i := slices.IndexFunc(planned, func(p ubi.Share) bool { return p.To == share.To && p.Amount == share.Amount })
		if i < 0 { // it was found on chain, with another amount
			i = slices.IndexFunc(planned, func(p ubi.Share) bool { return p.To == share.To })
		}
		if i >= 0 {
			share = planned[i]
			planned = slices.Delete(planned, i, i+1)
		}
		keys = append(keys, shareKey(logged.Tx, share.To, share.Creator))
	}
	return keys
}

// tryToSettle is the key of a share's latest try, or of the next if that one has
// ended unpaid.
func tryToSettle(share string, tries []spend.Hold) string {
	if len(tries) > 0 {
		if last := tries[len(tries)-1]; !last.Final || last.State == spend.Settled {
			return last.Key
		}
	}
	return tryKey(share, len(tries)+1)
}

func (b *rebuild) addUBILines(ctx context.Context) error {
	var lines []ubiLine
	for _, tx := range sortedKeys(b.missing.payouts) {
		lines = append(lines, b.missing.payouts[tx])
	}
	for _, key := range sortedKeys(b.missing.adopted) {
		lines = append(lines, adoptedLine(b.wallet(), b.missing.adopted[key]))
	}
	slices.SortStableFunc(lines, func(x, y ubiLine) int { return int(x.TS - y.TS) })
	for _, line := range lines {
		err := b.UBILog.Update(ctx, func(io.Reader) ([]byte, error) { return json.Marshal(line, jsontext.AllowInvalidUTF8(true)) })
		if err != nil {
			return err
		}
		b.UBILines++
	}
	return nil
}
