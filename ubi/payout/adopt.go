package payout

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/lineindex"
)

const (
	// fewLines is how many of other tools' payouts are simply adopted each time.
	// With more, a bookmark in the journal says which have been.
	fewLines    = 16
	bookmarkKey = "ubi-ledger/adopted"
	adoptBatch  = 100
)

// bookmark is the last line whose payments were adopted. It is a memo, so a
// journal that is restored forgets it together with those payments.
type bookmark struct {
	Version  int    `json:"version"`
	Position int64  `json:"position"`
	Hash     string `json:"hash"`
}

func bookmarkOf(line lineindex.Line) bookmark {
	return bookmark{Version: 1, Position: line.Position, Hash: ledgerline.Hash(line.Text)}
}

// Adopt makes the payouts that another tool logged count against the wallet's
// spendable net. Every payout does this first; a host that only makes paid
// calls does it on starting.
func (p *Payer) Adopt(ctx context.Context) error {
	lines, long, err := p.linesToAdopt(ctx)
	if err != nil {
		return err
	}
	payments := paymentsIn(lines)
	for batch := range slices.Chunk(payments, adoptBatch) {
		if err := p.Engine.Adopt(ctx, batch...); err != nil {
			return err
		}
	}
	if !long || len(payments) == 0 {
		return nil
	}
	body, err := json.Marshal(bookmarkOf(lines[len(lines)-1]))
	if err != nil {
		return err
	}
	return p.Engine.Store.Update(ctx, p.bookmarkQuery(), func(spend.View) (spend.Change, error) {
		return spend.Change{Memos: []spend.Memo{{Key: bookmarkKey, Body: body}}}, nil
	})
}

func (p *Payer) bookmarkQuery() spend.Query {
	return spend.Query{Account: p.Engine.Account, Memos: []string{bookmarkKey}}
}

// linesToAdopt is the lines in which other tools paid, less any that are known to
// be adopted. long says that the log has enough of them for a bookmark.
func (p *Payer) linesToAdopt(ctx context.Context) (lines []lineindex.Line, long bool, err error) {
	keys := []string{foreignPaymentKey(p.wallet()), foreignPaymentKey("")}
	lines, err = p.readLines(ctx, lineindex.Query{Keys: keys, Limit: fewLines + 1})
	if err != nil || len(lines) <= fewLines {
		return lines, false, err
	}
	v, err := p.Engine.Store.Read(ctx, p.bookmarkQuery())
	if err != nil {
		return nil, true, err
	}
	var mark bookmark
	if json.Unmarshal(v.Memos[bookmarkKey].Body, &mark) == nil {
		lines, err = p.readLines(ctx, lineindex.Query{Keys: keys, From: mark.Position})
		if err != nil {
			return nil, true, err
		}
		if len(lines) > 0 && bookmarkOf(lines[0]) == mark {
			return lines[1:], true, nil
		}
	}
	lines, err = p.readLines(ctx, lineindex.Query{Keys: keys}) // there is no bookmark, or the log has changed under it
	return lines, true, err
}

func paymentsIn(lines []lineindex.Line) (all []spend.Past) {
	for _, line := range lines {
		_, payments, _ := parseWithPayments(line.Text)
		all = append(all, payments...)
	}
	return all
}
