package payout

import (
	"context"
	"io"

	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/lineindex"
	"github.com/wakepurse/wakepurse/ledger"
)

// The keys by which lines of the UBI ledger are found. Indexes store them, so a
// change to the keys of existing lines needs a new version of the files' index, and a migration that
// empties the database's.
const unreadableKey = "unreadable"

func incomeKey(tx string) string             { return "income " + tx }
func foreignWakeKey(wake string) string      { return "wake " + wake }
func foreignPaymentKey(wallet string) string { return "paid by " + wallet }

func profitKey(wallet string) string { return "profit of " + wallet }

func keysOf(raw []byte) (keys []string) {
	line, payments, readable := parseWithPayments(raw)
	if !readable {
		keys = append(keys, unreadableKey)
	}
	if debt.IsOfProfit(line.FundingTx) {
		keys = append(keys, profitKey(ledger.WalletKey(line.Wallet)))
	}
	if !line.foreign() {
		return append(keys, incomeKey(line.FundingTx))
	}
	if len(payments) > 0 {
		keys = append(keys, foreignPaymentKey(ledger.WalletKey(line.Wallet)))
	}
	return append(keys, foreignWakeKey(text(line.Wake)))
}

// updateSelected is Log.Update for a decision that needs only some lines. A Log
// of a host's own has no index, and is read in full.
func (p *Payer) updateSelected(ctx context.Context, q lineindex.Query, decide func([]lineindex.Line) ([]byte, error)) error {
	q.KeysOf = keysOf
	switch log := p.Log.(type) {
	case File:
		return log.updateSelected(ctx, q, decide)
	case lineindex.Log:
		return log.UpdateSelected(ctx, q, decide)
	}
	return p.Log.Update(ctx, func(log io.Reader) ([]byte, error) {
		lines, err := lineindex.Scan(log, q)
		if err != nil {
			return nil, err
		}
		return decide(lines)
	})
}

func (p *Payer) readLines(ctx context.Context, q lineindex.Query) (lines []lineindex.Line, err error) {
	err = p.updateSelected(ctx, q, func(selected []lineindex.Line) ([]byte, error) {
		lines = selected
		return nil, nil
	})
	return lines, err
}
