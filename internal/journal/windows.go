package journal

import (
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/running"
)

// Scopes names the running totals of one account's holds. Its text is the
// account, as every store spells it.
type Scopes string

// ScopesOf names those of an account.
func ScopesOf(a chain.Account) Scopes {
	return Scopes(fmt.Sprintf("%q %q %q", a.Chain, a.Asset, a.Wallet))
}

func (s Scopes) named(name string) running.Scope { return running.Scope{Owner: string(s), Name: name} }

// All is what counts against the window cap.
func (s Scopes) All() running.Scope { return s.named("all") }

// Payee is what counts against the cap of the payee with that guard.PayeeKey.
func (s Scopes) Payee(key string) running.Scope { return s.named("payee " + key) }

// Source is what counts against the cap of the source with that ledger.SourceKey.
func (s Scopes) Source(key string) running.Scope { return s.named("source " + key) }

// Loss is what counts against the loss limit, besides the ledger.
func (s Scopes) Loss() running.Scope { return s.named("loss") }

// Count moves the totals from what a hold was to what it is. A new one was the zero Usage.
func (s Scopes) Count(totals *running.Batch, was, is spend.Usage, closedAt time.Time) {
	if !was.Floating.IsZero() {
		for _, scope := range s.of(was) {
			totals.AddUndated(scope, was.Floating.Neg())
		}
	}
	for _, scope := range s.of(is) {
		totals.AddUndated(scope, is.Floating)
		totals.Add(scope, closedAt, is.Spent)
	}
}

// of lists the scopes in which a usage counts.
func (s Scopes) of(u spend.Usage) []running.Scope {
	scopes := append(make([]running.Scope, 0, 4), s.All())
	if u.Payee != "" {
		scopes = append(scopes, s.Payee(u.Payee))
	}
	if u.Source != "" {
		scopes = append(scopes, s.Source(u.Source))
	}
	if u.IsLoss {
		scopes = append(scopes, s.Loss())
	}
	return scopes
}
