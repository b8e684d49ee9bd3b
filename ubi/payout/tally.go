package payout

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
)

// tally is the wallet's profit up to a place in the ledger.
type tally struct {
	Place ledgerline.Place `json:"ledger"`
	// Digest is the sum of digestOf over the wallet's lines up to Place.
	Digest uint32     `json:"digest"`
	Profit ubi.Profit `json:"profit"`
	// OldCosts is the costs up to the mark's HistoryEnd that income which is not to be
	// shared has not made up for.
	OldCosts decimal.Decimal `json:"old_costs,omitzero"`
	// Books is the id in the names of the payouts.
	Books string `json:"books,omitempty"`
	debt.Backing
	// Doubted is income that Profit counts, and that the chain did not show when it
	// was last asked.
	Doubted []doubted `json:"doubted,omitempty"`

	sawTakeBack bool // among the lines that this process counted
}

type doubted struct {
	Name   string          `json:"name"`
	Amount decimal.Decimal `json:"amount"`
}

func (t tally) inDoubt() (sum decimal.Decimal) {
	for _, d := range t.Doubted {
		sum = sum.Add(d.Amount)
	}
	return sum
}

// isEarning reports whether e says that someone else paid the wallet.
func isEarning(e ledger.Entry) bool {
	return e.Earn.IsPositive() && !e.Capital && e.Origin != ledger.Internal && !ledger.IsSwap(e.Source)
}

// isVerified reports whether e is an earning that wakepurse saw on the chain.
func isVerified(e ledger.Entry) bool { return isEarning(e) && e.Moved.IsPositive() }

// profitOf is what a line adds to profit. Only verified income makes that positive.
func profitOf(e ledger.Entry) decimal.Decimal {
	if e.Capital {
		return decimal.Zero
	}
	earned := decimal.Min(e.Earn, decimal.Zero)
	if isVerified(e) {
		earned = decimal.Min(e.Earn, e.Moved)
	}
	return decimal.Min(e.Net, earned.Sub(decimal.Max(e.Cost, decimal.Zero)))
}

// digestOf stands for which line e is, and what it adds to profit.
func digestOf(e ledger.Entry) uint32 {
	sum := sha256.Sum256([]byte(e.ID() + " " + profitOf(e).String()))
	return binary.BigEndian.Uint32(sum[:])
}

// count brings the mark's Ahead up to the end of the ledger.
func (p *Payer) count(ctx context.Context, m mark) (tally, error) {
	return p.countFrom(ctx, m, m.Ahead, func(*tally, ledger.Entry) {})
}

// recount counts all since the last payout afresh. It names the incomes that are to be
// shared, and doubts each that was booked before its block was known to be final.
func (p *Payer) recount(ctx context.Context, m mark) (_ tally, incomes []string, _ error) {
	t, err := p.countFrom(ctx, m, m.Shared, func(t *tally, e ledger.Entry) {
		name, hasTx := debt.OfLine(e)
		if hasTx {
			incomes = append(incomes, name)
		}
		if hasTx && !e.Found {
			t.Doubted = append(t.Doubted, doubted{name, e.Earn})
		}
	})
	return t, incomes, err
}

// countFrom adds the lines after t's place, and shows toShare each income that is to be shared.
func (p *Payer) countFrom(ctx context.Context, m mark, t tally, toShare func(*tally, ledger.Entry)) (_ tally, err error) {
	t.Doubted = slices.Clone(t.Doubted)
	t.Place, err = p.eachLineAfter(ctx, t.Place, isVerified, func(line ledger.Line, past pastSharing) error {
		e := line.Entry
		profit := profitOf(e)
		t.Digest += digestOf(e)
		switch {
		case !isVerified(e):
			t.Profit = t.Profit.Add(profit)
			t.takeBack(e)
		case !past.taken && (m.Floor == 0 || e.Block > m.Floor):
			t.addIncome(e)
			toShare(&t, e)
		case line.Number > m.HistoryEnd || profit.IsNegative():
			t.Profit = t.Profit.AddShared(profit)
		default:
			t.addOld(profit)
		}
		return nil
	})
	return t, err
}

func (t *tally) addIncome(e ledger.Entry) {
	t.Profit = t.Profit.Add(profitOf(e))
	t.Block = max(t.Block, e.Block)
	if name, hasTx := debt.OfLine(e); hasTx {
		t.LatestIncome = name
	}
}

// addOld counts income from before the mark was made, which the income rule has.
func (t *tally) addOld(gain decimal.Decimal) {
	covered := decimal.Min(gain, t.OldCosts)
	t.OldCosts = t.OldCosts.Sub(covered)
	t.Profit = ubi.Profit{Total: t.Profit.Total.Add(gain), Mark: t.Profit.Mark.Add(gain.Sub(covered))}
}

// takeBack ends the doubt about what e takes back, since Profit no longer counts that.
func (t *tally) takeBack(e ledger.Entry) {
	t.sawTakeBack = t.sawTakeBack || e.Earn.IsNegative()
	name, hasTx := debt.OfLine(e)
	if !hasTx || !e.Earn.IsNegative() {
		return
	}
	left := e.Earn.Neg()
	for i, d := range slices.Backward(t.Doubted) {
		tx, _ := debt.Transfer(d.Name)
		if d.Name == name || e.Transfer == 0 && tx == name {
			part := decimal.Min(left, d.Amount)
			t.Doubted[i].Amount = d.Amount.Sub(part)
			left = left.Sub(part)
		}
	}
	t.Doubted = slices.DeleteFunc(t.Doubted, func(d doubted) bool { return !d.Amount.IsPositive() })
}

// askChain sorts doubted income into what the chain shows, and what it does not.
func (w work) askChain(ctx context.Context, all []doubted) (shown []string, gone []doubted, _ error) {
	for _, d := range all {
		err := w.incomes.CheckChain(ctx, d.Name)
		switch {
		case err == nil:
			shown = append(shown, d.Name)
		case errors.Is(err, inflow.ErrOffChain):
			gone = append(gone, d)
		default:
			return nil, nil, err
		}
	}
	return shown, gone, nil
}
