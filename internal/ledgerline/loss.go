package ledgerline

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/running"
	"github.com/wakepurse/wakepurse/ledger"
)

// Losses is the running total of a wallet's lines that lost money.
func Losses(wallet string) running.Scope {
	return running.Scope{Owner: Short(ledger.WalletKey(wallet)), Name: "ledger losses"}
}

// Gains is the running total of a wallet's lines that made money. It is apart
// from Losses because a gain with a future date does not count yet.
func Gains(wallet string) running.Scope {
	return running.Scope{Owner: Short(ledger.WalletKey(wallet)), Name: "ledger gains"}
}

// CountLoss adds a line to its wallet's Losses or Gains, by the rules of [ledger.LossCounter].
func (r *Reader) CountLoss(totals *running.Batch, raw []byte) {
	p := &r.p
	p.parse(Trim(raw))
	wallet := p.text(keyWallet)
	if p.problem != "" || ledger.WalletKey(wallet) == "" || p.own(keyCapital) == "true" {
		return
	}
	loss := p.loss()
	at := ParseTime(p.text(keyTS))
	second := at.Truncate(time.Second)
	switch {
	case loss.IsPositive() && at.IsZero():
		totals.AddUndated(Losses(wallet), loss)
	case loss.IsPositive():
		// It happened at some time in that second, so it counts until the second's end.
		totals.Add(Losses(wallet), second.Add(time.Second-time.Microsecond), loss)
	case !at.IsZero() && p.mayGain():
		totals.Add(Gains(wallet), second, loss.Neg())
	}
}

// loss is a sound line's cost less its earning, or what its net says if that is worse.
func (p *parser) loss() decimal.Decimal {
	earn, _ := parseSum(p.field[keyEarn].Value)
	cost, _ := parseSum(p.field[keyCost].Value)
	return decimal.Max(cost.value().Sub(earn.value()), p.net.value().Neg())
}

// mayGain is false for the agent's own money, and for a repair, whose date is
// not that of the income.
func (p *parser) mayGain() bool {
	return p.origin() != ledger.Internal && !ledger.IsSwap(p.text(keySource)) && p.own(keyRepairs) == ""
}

// Loss answers [ledger.LossCounter] from the lines that were counted in totals and in saved.
func Loss(totals *running.Totals, saved *checkpoint.Checkpoint, wallet string, start, now time.Time) (decimal.Decimal, error) {
	lost, err := totals.Since(saved, Losses(wallet), start)
	if err != nil {
		return decimal.Zero, err
	}
	gained, err := totals.Since(saved, Gains(wallet), start)
	if err != nil {
		return decimal.Zero, err
	}
	notYetGained, err := totals.Since(saved, Gains(wallet), now.Add(time.Nanosecond))
	if err != nil {
		return decimal.Zero, err
	}
	return lost.Sub(gained).Add(notYetGained), nil
}
