package payout

import (
	"bytes"
	"context"
	"slices"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/lineindex"
	"github.com/wakepurse/wakepurse/ledger"
)

// linesAtOnce is how many ledger lines are looked up together in the other books.
const linesAtOnce = 1000

// pastSharing is what the income rule, of this tool or another, made of an income.
type pastSharing struct {
	taken bool // it is shared by itself: in full, in part, or soon
	seen  bool // it was taken for income, even if it was too small or dry
}

func (s pastSharing) or(other pastSharing) pastSharing {
	return pastSharing{taken: s.taken || other.taken, seen: s.seen || other.seen}
}

// deniesIncome reports whether a payout was skipped because there was no such income.
func deniesIncome(reason string) bool { return reason == notProfitable || reason == notBookedHere }

// takes reports whether r shares the line e, or is going to.
func (r record) takes(e ledger.Entry) bool {
	return r.Stage == frozen || r.Stage == owed && r.notedFor(e)
}

// isOwn reports whether line can be read, and is the wallet's.
func (p *Payer) isOwn(line ledger.Line) bool {
	return line.Fault == nil && ledger.WalletKey(line.Entry.Wallet) == p.wallet()
}

// eachLineAfter visits the wallet's readable lines after from, and returns the ledger's
// end. Only a line that is wanted has its pastSharing looked up.
func (p *Payer) eachLineAfter(
	ctx context.Context, from ledgerline.Place, wanted func(ledger.Entry) bool, visit func(ledger.Line, pastSharing) error,
) (ledgerline.Place, error) {
	var batch []ledger.Line
	var last ledger.Line
	for line, err := range ledgerline.After(ctx, p.Ledger, from) {
		if err != nil {
			return from, err
		}
		last = line
		if p.isOwn(line) {
			batch = append(batch, line)
		}
		if len(batch) == linesAtOnce {
			if err := p.visitAll(ctx, batch, wanted, visit); err != nil {
				return from, err
			}
			batch = batch[:0]
		}
	}
	if last.Number == 0 {
		return from, nil
	}
	return ledgerline.PlaceOf(last), p.visitAll(ctx, batch, wanted, visit)
}

func (p *Payer) visitAll(ctx context.Context, lines []ledger.Line, wanted func(ledger.Entry) bool, visit func(ledger.Line, pastSharing) error) error {
	var incomes []ledger.Entry
	for _, line := range lines {
		if wanted(line.Entry) {
			incomes = append(incomes, line.Entry)
		}
	}
	pastOf, err := p.lookUpPast(ctx, incomes)
	if err != nil {
		return err
	}
	for _, line := range lines {
		if err := visit(line, pastOf[line.Entry.ID()]); err != nil {
			return err
		}
	}
	return nil
}

// lookUpPast asks the journal and the UBI ledger. Its answers are by ledger.Entry.ID.
func (p *Payer) lookUpPast(ctx context.Context, incomes []ledger.Entry) (map[string]pastSharing, error) {
	q := spend.Query{Account: p.Engine.Account}
	keys := []string{unreadableKey}
	for _, e := range incomes {
		if name, hasTx := debt.OfLine(e); hasTx {
			q.Memos = append(q.Memos, keyPrefix+name)
			keys = append(keys, incomeKey(name), foreignWakeKey(e.Wake))
		}
	}
	pastOf := map[string]pastSharing{}
	if q.Memos == nil {
		return pastOf, nil
	}
	v, err := p.Engine.Store.Read(ctx, q)
	if err != nil {
		return nil, err
	}
	slices.Sort(keys)
	logged, unreadable, err := p.readPast(ctx, slices.Compact(keys))
	if err != nil {
		return nil, err
	}
	for _, e := range incomes {
		name, hasTx := debt.OfLine(e)
		if !hasTx {
			continue
		}
		r, err := recordIn(v, name)
		if err != nil {
			return nil, err
		}
		past := pastSharing{taken: r.takes(e), seen: r.takes(e) || r.Stage == skipped && !deniesIncome(r.Reason)}
		// A line that cannot be read, and names the wake, may be the record of its payout.
		if r.Stage == "" && slices.ContainsFunc(unreadable, func(raw []byte) bool { return bytes.Contains(raw, quoted(e.Wake)) }) {
			past.taken = true
		}
		pastOf[e.ID()] = past.or(logged[incomeKey(name)]).or(logged[foreignWakeKey(e.Wake)])
	}
	return pastOf, nil
}

// readPast is what the UBI ledger says under each key, and its lines that cannot be read.
func (p *Payer) readPast(ctx context.Context, keys []string) (logged map[string]pastSharing, unreadable [][]byte, _ error) {
	lines, err := p.readLines(ctx, lineindex.Query{Keys: keys})
	logged = map[string]pastSharing{}
	for _, l := range lines {
		line, _, readable := parseWithPayments(l.Text)
		key := incomeKey(line.FundingTx)
		if line.foreign() {
			key = foreignWakeKey(text(line.Wake))
		}
		switch {
		case !readable:
			unreadable = append(unreadable, l.Text)
		case line.foreign() || line.mayBeOf(p.wallet()):
			logged[key] = logged[key].or(pastSharing{taken: line.mayHavePaid(), seen: !deniesIncome(line.Reason)})
		}
	}
	return logged, unreadable, err
}
