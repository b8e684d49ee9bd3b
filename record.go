package wakepurse

import (
	"context"
	"errors"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/ledger"
)

// Record appends a line that needs no proof, such as a cost, and then asks the
// guard. A line with no Wallet is the agent's. A HALT is no error: the line is
// in, and the Result says so.
//
// Income recorded here is taken at its word and is not shared. Earn does both.
func (p *Purse) Record(ctx context.Context, line ledger.Entry) (earn.Result, error) {
	books, err := p.books()
	if err != nil {
		return earn.Result{}, err
	}
	if line.Wallet == "" && p.needWallet() == nil {
		line.Wallet = p.parts.Wallet // as it was given, since letter case matters outside EVM chains
	}
	return p.recordIn(ctx, books, line)
}

// AddCapital records USDC that the owner put in. It may be spent, and is never
// profit. With no source it is the wallet's alone.
func (p *Purse) AddCapital(ctx context.Context, amount decimal.Decimal, source string) (earn.Result, error) {
	if err := p.needWallet(); err != nil {
		return earn.Result{}, err
	}
	if amount.IsNegative() {
		return earn.Result{}, errors.New("capital must not be negative")
	}
	return p.Record(ctx, ledger.Entry{Source: source, Task: "capital", Capital: true, Net: amount})
}

func (p *Purse) recordIn(ctx context.Context, books earn.Books, line ledger.Entry) (earn.Result, error) {
	r, err := books.Record(ctx, line)
	if err != nil {
		return r, err
	}
	switch {
	case r.Duplicate && line.Earn.IsPositive():
		r.Notes = append(r.Notes, "that income is booked already; nothing was added")
	case r.Duplicate:
		r.Notes = append(r.Notes, "that cost is booked already; nothing was added. A second one in the same transaction needs a task of its own")
	default:
		p.logLine(ctx, r.Line)
	}
	if r.Halt {
		p.tellOfHalt(ctx, r.Line.Wallet, r.Verdict)
	}
	return r, nil
}

func (p *Purse) logLine(ctx context.Context, line ledger.Entry) {
	p.parts.Logger.InfoContext(ctx, "booked", "wallet", line.Wallet, "source", line.Source, "net", line.Net, "tx", line.Tx)
}
