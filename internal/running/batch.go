// Package running keeps running totals by scope, so that the sum of a rolling
// window is one subtraction, however long the history is.
//
// A [Batch] collects amounts. [Totals] adds them up in memory and in a file's
// checkpoint, and ledger/postgres does the same in tables.
package running

import (
	"iter"
	"maps"
	"time"

	"github.com/shopspring/decimal"
)

// Scope names one sum, such as what an account paid to one payee. The names are stored.
type Scope struct{ Owner, Name string }

// Dated is an amount that counts in the windows which include At.
type Dated struct {
	At     time.Time
	Amount decimal.Decimal
}

// Change is what a Batch adds to one scope.
type Change struct {
	Total decimal.Decimal // of the dated amounts and the undated
	Dated []Dated         // in any order
}

// Batch is amounts that are yet to be added up. The zero value is empty.
type Batch struct{ changes map[Scope]*Change }

// Add counts amount in every window that starts no later than at.
func (b *Batch) Add(scope Scope, at time.Time, amount decimal.Decimal) {
	if amount.IsZero() {
		return
	}
	change := b.changeOf(scope)
	change.Total = change.Total.Add(amount)
	last := len(change.Dated) - 1
	if last >= 0 && change.Dated[last].At.Equal(at) {
		change.Dated[last].Amount = change.Dated[last].Amount.Add(amount)
		return
	}
	change.Dated = append(change.Dated, Dated{at, amount})
}

// AddUndated counts amount in every window, until its negative is added.
func (b *Batch) AddUndated(scope Scope, amount decimal.Decimal) {
	if amount.IsZero() {
		return
	}
	change := b.changeOf(scope)
	change.Total = change.Total.Add(amount)
}

func (b *Batch) changeOf(scope Scope) *Change {
	if b.changes == nil {
		b.changes = map[Scope]*Change{}
	}
	if b.changes[scope] == nil {
		b.changes[scope] = &Change{}
	}
	return b.changes[scope]
}

// Changes yields what was added to each scope, in any order.
func (b *Batch) Changes() iter.Seq2[Scope, *Change] { return maps.All(b.changes) }
