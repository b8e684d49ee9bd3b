package wakepurse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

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
	r, err := p.Record(ctx, ledger.Entry{Source: source, Task: "capital", Capital: true, Net: amount})
	if err == nil {
		r.Notes = append(r.Notes, p.noteSameDeposit(ctx, amount)...)
	}
	return r, err
}

// noteSameDeposit warns of a recent deposit of that amount which is in the books already.
func (p *Purse) noteSameDeposit(ctx context.Context, amount decimal.Decimal) (notes []string) {
	since := p.parts.Now().Add(-7 * 24 * time.Hour)
	for line := range p.parts.Ledger.Lines(ctx) { // a failure only costs the warning
		e := line.Entry
		if e.Capital && e.Tx != "" && e.Net.Equal(amount) && e.Time.After(since) && ledger.WalletKey(e.Wallet) == p.Wallet() {
			notes = []string{fmt.Sprintf("line %d books a deposit of %s USDC already; if this is that one, it now counts twice, until the next deposit of that amount", line.Number, amount)}
		}
	}
	return notes
}

// AddDeposit is AddCapital for money that a transaction brought, which is verified on
// the chain and booked once. If the same amount was recorded by AddCapital and has
// met no deposit yet, it is taken for this one, and nothing is added.
func (p *Purse) AddDeposit(ctx context.Context, tx string, amount decimal.NullDecimal, source string) (earn.Result, error) {
	books, err := p.books()
	if err := cmp.Or(p.needWallet(), err); err != nil {
		return earn.Result{}, err
	}
	reader, err := p.prepareToVerify(&books)
	if err != nil {
		return earn.Result{}, err
	}
	r, err := books.Deposit(ctx, reader, earn.Claim{Wallet: p.Wallet(), Source: source, Tx: tx, Amount: amount.Decimal, AnyAmount: !amount.Valid})
	switch {
	case err != nil:
	case r.Duplicate && r.Line.Earn.IsPositive():
		err = fmt.Errorf("%s is booked as income; if it was the owner's money, take that back with a negative earn_usdc, and record the capital by hand", r.Line.Tx)
	case r.Duplicate:
		r.Notes = append(r.Notes, "that deposit is booked already; nothing was added")
	default:
		p.logLine(ctx, r.Line)
	}
	return r, err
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
