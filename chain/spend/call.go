package spend

import (
	"context"
	"errors"
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
)

// Reserve sets aside the most that a paid call of the host's own may cost.
//
// Make the call only if fresh is true. Otherwise the key was reserved before,
// by another worker or before a crash, and the hold says what came of that.
func (e *Engine) Reserve(ctx context.Context, r Request) (hold Hold, fresh bool, err error) {
	if err := e.checkCostly(r); err != nil {
		return Hold{}, false, err
	}
	holds, before, err := e.reserve(ctx, Call, []Request{r})
	if err != nil {
		return Hold{}, false, err
	}
	if len(holds) == 0 {
		return before.Holds[r.Key], false, nil
	}
	return holds[0], true, nil
}

// checkCostly refuses a request whose cost cannot go into the ledger under its key.
func (e *Engine) checkCostly(r Request) error {
	if e.Policy.Unbooked {
		return errors.New("a call's cost goes into the ledger, so it cannot be paid from an unbooked asset")
	}
	if debt.OwnKey(r.Key) {
		return fmt.Errorf("%s: keys of this form are kept for payouts; choose another", r.Key)
	}
	return nil
}

// Settle closes a call's hold and books its real cost, rounded up to a
// millionth, in the ledger: once, however often it is repeated. A cost above
// the hold is booked too, since it happened. If the wallet then halts, the kill
// switch is turned on.
func (e *Engine) Settle(ctx context.Context, key string, cost decimal.Decimal) (hold Hold, err error) {
	if ledger.CheckAmount(cost) != nil || cost.IsNegative() {
		return Hold{}, fmt.Errorf("%s: the cost is negative or out of range", key)
	}
	cost = cost.RoundCeil(6)
	err = e.Store.Update(ctx, e.withStanding(e.query(key), ""), func(v View) (Change, error) {
		var known bool
		hold, known = v.Holds[key]
		switch {
		case !known:
			return Change{}, fmt.Errorf("%s: %w", key, ErrNoHold)
		case hold.Kind != Call:
			return Change{}, fmt.Errorf("%s is no call of the host's, so only the chain can settle it", key)
		case hold.State == Settled && hold.Cost.Equal(cost):
			return Change{}, nil
		case hold.State == Settled:
			return Change{}, fmt.Errorf("%s was settled at %s, not %s: %w", key, hold.Cost, cost, ErrKeyReused)
		case hold.State == Released:
			return Change{}, fmt.Errorf("%s was released; if it did cost something, record that in the ledger", key)
		}
		hold = hold.closed(Settled, cost, v.Now)
		line, err := hold.CostLine().Complete(v.Now)
		if err != nil {
			return Change{}, err
		}
		return Change{Holds: []Hold{hold}, Cost: &line, Stop: e.stopNote(v, cost)}, nil
	})
	return hold, err
}

// CostLine is the ledger line of a settled call or purchase, before it is completed.
func (h Hold) CostLine() ledger.Entry {
	line := ledger.Entry{Wallet: h.Wallet, Source: h.Source, Task: h.Task, Cost: h.Cost, Hold: h.Key}
	if h.Kind == Purchase {
		line.Payee = h.Payee
		line.Tx = h.Tx
		line.Block = h.Block
	}
	if line.Tx != "" {
		line.Status = ledger.StatusSuccess
	}
	return line
}

// stopNote is the kill switch's note if booking cost halts the wallet. It is
// empty if it does not, or if the books could not be read.
func (e *Engine) stopNote(v View, cost decimal.Decimal) string {
	after := v.Standing.Books
	after.Wallet.Net = after.Wallet.Net.Sub(cost)
	verdict := guard.Check(guard.Question{Wallet: e.Account.Wallet, Reserve: e.Policy.Reserve}, after)
	if verdict.Allowed || v.StandingErr != nil {
		return ""
	}
	return verdict.Note(v.Now)
}
