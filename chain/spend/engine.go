package spend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
)

// Errors of the engine. A refusal by the policy is a [*RefusedError].
var (
	ErrKeyReused = errors.New("the key was used for a different request")
	ErrNoHold    = errors.New("no hold has that key")
	// ErrOpen means a transfer is not resolved. It may yet be paid, so ask again
	// under the same key, or Resume; never pay it another way.
	ErrOpen = errors.New("the hold is still open")
	// ErrNotFinal comes with ErrOpen, and is the hold's Note, when all that is
	// missing is the finality that the rail asks for. [Hold.AwaitsFinality] tells
	// the same of a stored hold.
	ErrNotFinal = errors.New(noteNotFinal)
	// ErrNotPaid means a transfer was reverted or released.
	ErrNotPaid = errors.New("not paid")
)

// RefusedError is the guard's refusal of a request. Nothing was reserved.
type RefusedError struct{ Verdict guard.Verdict }

// Error leaves out the verdict's Remedy, which may name a command of the owner's.
func (e *RefusedError) Error() string {
	v := e.Verdict
	v.Remedy = ""
	return v.String()
}

// Engine spends from one account. It keeps no state of its own, so any number
// of engines, in any number of processes, may share a Store.
type Engine struct {
	Store   Store
	Account chain.Account
	Policy  guard.Policy
	// Rail carries transfers. A host that only makes its own calls needs none.
	Rail chain.Rail
	// CheckIncome is asked before a UBI share of the income tx is signed or sent,
	// and any error withholds it. By default the Rail is asked for the income's
	// receipt, if it is a chain.Reader too. A later transfer N of a transaction is
	// named "TX.N", and a payout on profit asks about each of its latest incomes.
	CheckIncome func(ctx context.Context, tx string) error

	// Wait is how long Send and Resume wait with nothing happening before they
	// leave the rest to a later Resume. The default is 30 seconds.
	Wait time.Duration
	// Patience is how long a transaction may wait before its fee is raised. It
	// doubles with each raise. The default is 10 seconds.
	Patience time.Duration
	// Sleep replaces the real pause between rounds of asking the chain, for tests.
	Sleep func(context.Context, time.Duration) error
}

func (e *Engine) query(keys ...string) Query { return Query{Account: e.Account, Keys: keys} }

func (e *Engine) withStanding(q Query, source string) Query {
	q.Standing = true
	q.Source = ledger.SourceKey(source)
	q.Window = e.Policy.Window
	q.Unbooked = e.Policy.Unbooked
	return q
}

// withLimits is withStanding, and asks for what the policy's limits need to judge
// payments to these payees.
func (e *Engine) withLimits(q Query, source string, payees ...string) Query {
	q = e.withStanding(q, source)
	q.SourceInWindow = e.Policy.SourceCaps.IsSet() && q.Source != ""
	q.Loss = e.Policy.MaxLoss.Valid
	if !e.Policy.PayeeCaps.IsSet() {
		return q
	}
	for _, payee := range payees {
		if key := guard.PayeeKey(payee); key != "" {
			q.Payees = append(q.Payees, key)
		}
	}
	slices.Sort(q.Payees)
	q.Payees = slices.Compact(q.Payees)
	return q
}

// Standing is the account as the policy sees it now. It is about no payee.
func (e *Engine) Standing(ctx context.Context, source string) (guard.Standing, error) {
	v, err := e.Store.Read(ctx, e.withLimits(e.query(), source))
	return v.Standing, cmp.Or(err, v.StandingErr)
}

// Ask is the policy's verdict on a payment now. It reserves nothing.
func (e *Engine) Ask(ctx context.Context, pay guard.Payment) (guard.Verdict, error) {
	v, err := e.Store.Read(ctx, e.withLimits(e.query(), pay.Source, pay.Payee))
	if err := cmp.Or(err, v.StandingErr); err != nil {
		return guard.Verdict{}, err
	}
	return e.Policy.Allow(pay, v.standingWith(pay.Payee)), nil
}

// Check is a dry run: it returns the error that reserving the requests together
// would, and stores nothing.
func (e *Engine) Check(ctx context.Context, requests ...Request) error {
	q, err := e.admissionQuery(requests)
	if err != nil {
		return err
	}
	v, err := e.Store.Read(ctx, q)
	if err != nil {
		return err
	}
	_, err = e.admit(v, "", requests)
	return err
}

// admissionQuery validates the requests, and asks for what admit needs to know.
func (e *Engine) admissionQuery(requests []Request) (Query, error) {
	if ledger.WalletKey(e.Account.Wallet) == "" {
		return Query{}, &RefusedError{guard.Check(guard.Question{}, ledger.Summary{})}
	}
	q := e.query()
	source := ""
	var payees []string
	seen := map[string]bool{}
	for _, r := range requests {
		if err := r.Validate(); err != nil {
			return q, err
		}
		if seen[r.Key] || r.Source != requests[0].Source {
			return q, fmt.Errorf("%s: requests made together need different keys and one source", r.Key)
		}
		q.Keys = append(q.Keys, r.Key)
		source = r.Source
		payees = append(payees, r.Payee)
		seen[r.Key] = true
	}
	return e.withLimits(q, source, payees...), nil
}

// admit makes holds of the requests that have none, or refuses them all. An
// empty kind, for a dry run, matches a hold of any kind.
func (e *Engine) admit(v View, kind Kind, requests []Request) (fresh []Hold, err error) {
	v.Payees = maps.Clone(v.Payees) // the new holds are counted in v, and the caller's stays as it is
	for _, r := range requests {
		if prior, known := v.Holds[r.Key]; known {
			otherKind := kind != "" && prior.Kind != kind
			if otherKind || !prior.same(r) {
				return nil, fmt.Errorf("%s: %w", r.Key, ErrKeyReused)
			}
			continue
		}
		if v.StandingErr != nil {
			return nil, &RefusedError{guard.Failed(v.StandingErr)}
		}
		// In a dry run, what has the form of a UBI share is one: no call may have its key.
		hold := Hold{Account: e.Account, Request: r, Kind: cmp.Or(kind, Transfer), State: Reserved, CreatedAt: v.Now}
		pay := guard.Payment{Payee: r.Payee, Source: r.Source, Amount: r.Amount, UBI: hold.isUBI()}
		if verdict := e.Policy.Allow(pay, v.standingWith(r.Payee)); !verdict.Allowed {
			return nil, &RefusedError{verdict}
		}
		if kind != "" && e.evadesPayeeList(hold) {
			return nil, &RefusedError{guard.Verdict{
				Reason: guard.PayeeNotAllowed,
				Detail: fmt.Sprintf("there is a list of payees, and this %s names none", kind),
				Remedy: "name its payee",
			}}
		}
		v.countReserved(hold.Usage())
		fresh = append(fresh, hold)
	}
	return fresh, nil
}

// evadesPayeeList reports whether h would move money on a chain without naming to
// whom, although there is a list. Only a call may have no payee then.
func (e *Engine) evadesPayeeList(h Hold) bool {
	return len(e.Policy.Payees) > 0 && h.Kind != Call && h.Amount.IsPositive() && guard.PayeeKey(h.Payee) == ""
}

// standingWith is the standing for a payment to payee.
func (v *View) standingWith(payee string) guard.Standing {
	s := v.Standing
	sum, answered := v.Payees[guard.PayeeKey(payee)]
	s.PayeeInWindow = decimal.NullDecimal{Decimal: sum, Valid: answered}
	return s
}

// countReserved adds a new hold of the view's source to its totals. A figure that
// was not answered stays so.
func (v *View) countReserved(u Usage) {
	s := &v.Standing
	s.Held = s.Held.Add(u.Held)
	s.SourceHeld = s.SourceHeld.Add(u.Held)
	s.InWindow = s.InWindow.Add(u.Floating)
	if s.SourceInWindow.Valid {
		s.SourceInWindow.Decimal = s.SourceInWindow.Decimal.Add(u.Floating)
	}
	if s.Loss.Valid && u.IsLoss {
		s.Loss.Decimal = s.Loss.Decimal.Add(u.Floating)
	}
	if sum, answered := v.Payees[u.Payee]; answered {
		v.Payees[u.Payee] = sum.Add(u.Floating)
	}
}

// reserve returns the new holds, and the view from before them.
func (e *Engine) reserve(ctx context.Context, kind Kind, requests []Request) (fresh []Hold, before View, err error) {
	q, err := e.admissionQuery(requests)
	if err != nil {
		return nil, before, err
	}
	err = e.Store.Update(ctx, q, func(v View) (Change, error) {
		before = v
		fresh, err = e.admit(v, kind, requests)
		return Change{Holds: fresh}, err
	})
	return fresh, before, err
}

// Holds looks holds up by key. A key with no hold is left out.
func (e *Engine) Holds(ctx context.Context, keys ...string) (map[string]Hold, error) {
	v, err := e.Store.Read(ctx, e.query(keys...))
	return v.Holds, err
}

// Release gives up a hold that nothing can be paid from: a call that was not
// made, or a transfer that is only Reserved. Releasing twice is harmless.
func (e *Engine) Release(ctx context.Context, key string) (hold Hold, err error) {
	err = e.Store.Update(ctx, e.query(key), func(v View) (Change, error) {
		var known bool
		hold, known = v.Holds[key]
		switch {
		case !known:
			return Change{}, fmt.Errorf("%s: %w", key, ErrNoHold)
		case hold.State == Released:
			return Change{}, nil
		case hold.Kind == Missing:
			return Change{}, fmt.Errorf("%s stands for money that left the wallet, and ends only when the owner explains that", key)
		case hold.State == Signed:
			return Change{}, fmt.Errorf("%s: %w: %s, and only the chain can close it", key, ErrOpen, hold.stillLive())
		case hold.State != Reserved:
			return Change{}, fmt.Errorf("%s is %s, and cannot be released", key, hold.State)
		}
		hold = hold.released(v.Now)
		return Change{Holds: []Hold{hold}}, nil
	})
	return hold, err
}

// Past is a payment that another tool made from the account.
type Past struct {
	Key    string // the same each time that this payment is adopted
	Payee  string
	Amount decimal.Decimal
	Tx     string
	At     time.Time
}

// Adopt makes past payments count against the caps and the spendable net,
// each once however often it is adopted. No policy applies: they happened.
func (e *Engine) Adopt(ctx context.Context, payments ...Past) error {
	if len(payments) == 0 {
		return nil
	}
	q := e.query()
	for _, p := range payments {
		q.Keys = append(q.Keys, p.Key)
	}
	return e.Store.Update(ctx, q, func(v View) (change Change, _ error) {
		seen := map[string]bool{}
		for _, p := range payments {
			h := Hold{Account: e.Account, Request: Request{Key: p.Key, Amount: p.Amount, Payee: p.Payee}, Kind: Adopted, CreatedAt: v.Now, Tx: p.Tx}
			if err := h.Validate(); err != nil {
				return Change{}, err
			}
			if _, known := v.Holds[p.Key]; !known && !seen[p.Key] {
				seen[p.Key] = true
				change.Holds = append(change.Holds, h.closed(Settled, p.Amount, p.At))
			}
		}
		return change, nil
	})
}
