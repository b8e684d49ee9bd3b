package wakepurse

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ledger"
)

// Movement is one row behind a [Statement].
type Movement struct {
	Kind MovementKind
	// Time decides its period. An Undated line has that of the dated line before it.
	// With no such line, and for an Undated payout, it is zero: before all else.
	Time    time.Time
	Undated bool
	Amounts

	// These are set where they are known.
	Wallet, Source, Task string
	Payer, Payee         string
	Tx                   string // or a Solana signature
	Line                 int64  // its number in the ledger
	ID                   string // the key of a hold, the id of a fill, or what to explain it by
	// Problem is why a line cannot be read. It then has no Amounts.
	Problem string
}

// MovementKind says where a Movement is recorded.
type MovementKind string

// The kinds.
const (
	MovementLine        MovementKind = "line"        // in the ledger
	MovementPayout      MovementKind = "payout"      // in the journal, or in the UBI ledger by another tool
	MovementUnexplained MovementKind = "unexplained" // by the last reconciling
)

// Movements yields all that the period's [Purse.Statement] adds up: the ledger's lines
// in their order, then the payouts, then what is unexplained. An error comes last.
func (p *Purse) Movements(ctx context.Context, period Period) iter.Seq2[Movement, error] {
	return func(yield func(Movement, error) bool) {
		compared, err := p.lastComparison(ctx)
		if err := cmp.Or(err, period.validate()); err != nil {
			yield(Movement{}, err)
			return
		}
		for m, err := range p.allMovements(ctx, compared) {
			if (err != nil || period.contains(m.Time)) && !yield(m, err) {
				return
			}
		}
	}
}

// lastComparison is the zero Report if nobody has looked, or no wallet is set.
func (p *Purse) lastComparison(ctx context.Context) (reconcile.Report, error) {
	if err := p.needBooks(); err != nil || p.walletUnset() {
		return reconcile.Report{}, err
	}
	report, err := p.Reconciled(ctx)
	if errors.Is(err, reconcile.ErrNotStarted) {
		return reconcile.Report{}, nil
	}
	return report, err
}

// allMovements is the whole history, which is not in the order of time.
func (p *Purse) allMovements(ctx context.Context, compared reconcile.Report) iter.Seq2[Movement, error] {
	return func(yield func(Movement, error) bool) {
		unexplained := newUnexplained(compared)
		wallets := map[string]bool{p.Wallet(): true}
		var lastDate time.Time
		for line, err := range p.coveredLines(ctx) {
			if err != nil {
				yield(Movement{}, err)
				return
			}
			m := lineMovement(line, lastDate)
			if line.Fault == nil {
				lastDate = m.Time
				wallets[ledger.WalletKey(m.Wallet)] = true
				unexplained.reduceBy(line.Entry)
			}
			if !yield(m, nil) {
				return
			}
		}
		for h, err := range p.settledPayouts(ctx, slices.Sorted(maps.Keys(wallets))) {
			if !yield(payoutMovement(h), err) || err != nil {
				return
			}
		}
		for _, u := range unexplained.left() {
			if !yield(unexplainedMovement(u, p.Wallet()), nil) {
				return
			}
		}
	}
}

func lineMovement(line ledger.Line, lastDate time.Time) Movement {
	e := line.Entry
	m := Movement{
		Kind: MovementLine, Time: e.Time, Undated: e.Time.IsZero(), Wallet: e.Wallet, Source: e.Source, Task: e.Task,
		Payer: e.Payer, Payee: e.Payee, Tx: cmp.Or(e.Tx, e.Sig), Line: line.Number, ID: cmp.Or(e.Hold, e.FillID),
	}
	if m.Undated {
		m.Time = lastDate
	}
	if line.Fault != nil {
		m.Problem = line.Fault.Problem
	} else {
		m.Amounts = amountsOf(e)
	}
	return m
}

func payoutMovement(h spend.Hold) Movement {
	m := Movement{
		Kind: MovementPayout, Time: h.ClosedAt, Undated: h.ClosedAt.IsZero(), Wallet: h.Wallet, Task: h.Task,
		Payee: h.Payee, Tx: h.Tx, ID: h.Key,
	}
	if h.Usage().IsLoss { // as every payout is, but for UBI
		m.OtherPayouts = h.Cost
	} else {
		m.UBI = h.Cost
	}
	return m
}

func unexplainedMovement(u reconcile.Unexplained, wallet string) Movement {
	m := Movement{Kind: MovementUnexplained, Time: u.Time, Wallet: wallet, Tx: u.Tx, ID: u.ID}
	if u.Direction == chain.In {
		m.UnexplainedIn = u.Amount
	} else {
		m.UnexplainedOut = u.Amount
	}
	if u.Direction == chain.In || u.Kind == reconcile.Reorged { // which had come in
		m.Payer = u.Party
	} else {
		m.Payee = u.Party
	}
	return m
}
