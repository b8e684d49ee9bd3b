package wakepurse

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
)

// Holds lists the holds of every account, oldest first: all of them, or only
// those whose money may yet leave. It returns what it could read, and an error
// for the rest. Like every hold that a Purse returns, they are without their
// signed bytes, which would let anyone send the transaction.
func (p *Purse) Holds(ctx context.Context, onlyOpen bool) (holds []spend.Hold, failures error) {
	for h, err := range p.EachHold(ctx, onlyOpen) {
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		holds = append(holds, h)
	}
	slices.SortStableFunc(holds, olderFirst)
	return holds, failures
}

func olderFirst(a, b spend.Hold) int { return a.CreatedAt.Compare(b.CreatedAt) }

// EachHold is Holds for a history that is too long to keep in memory. The holds of
// one journal come in the order in which it got them. An error for what could
// not be read comes last.
func (p *Purse) EachHold(ctx context.Context, onlyOpen bool) iter.Seq2[spend.Hold, error] {
	return func(yield func(spend.Hold, error) bool) {
		if err := p.needBooks(); err != nil {
			yield(spend.Hold{}, err)
			return
		}
		others, failures := p.otherEngines(ctx)
		var otherHolds []spend.Hold        // bids and the like, which are few
		listed := map[chain.Account]bool{} // an account may share the wallet's journal
		for _, e := range others {
			found, err := holdsIn(ctx, e.Store, onlyOpen, func(a chain.Account) bool { return a == e.Account })
			otherHolds = append(otherHolds, found...)
			failures = errors.Join(failures, err)
			listed[e.Account] = true
		}
		slices.SortStableFunc(otherHolds, olderFirst)

		for h, err := range p.journal.Holds(ctx, !onlyOpen) {
			if err != nil {
				failures = errors.Join(failures, err)
				break
			}
			if listed[h.Account] || onlyOpen && !h.Open() {
				continue
			}
			for ; len(otherHolds) > 0 && olderFirst(otherHolds[0], h) <= 0; otherHolds = otherHolds[1:] {
				if !yield(otherHolds[0], nil) {
					return
				}
			}
			if !yield(h.WithoutSignedBytes(), nil) {
				return
			}
		}
		for _, h := range otherHolds {
			if !yield(h, nil) {
				return
			}
		}
		if failures != nil {
			yield(spend.Hold{}, failures)
		}
	}
}

func holdsIn(ctx context.Context, journal spend.Store, onlyOpen bool, wanted func(chain.Account) bool) (holds []spend.Hold, _ error) {
	for h, err := range journal.Holds(ctx, !onlyOpen) {
		if err != nil {
			return holds, err
		}
		if wanted(h.Account) && (h.Open() || !onlyOpen) {
			holds = append(holds, h.WithoutSignedBytes())
		}
	}
	return holds, nil
}

// FinishTransfers takes every open transfer, of every account, as far as the
// chain allows, and settles or releases purchases on the token's word. Each Wake
// does this. It returns the holds that were open, as they are now.
//
// An open call is among them, and is left alone: only its host knows what it cost.
func (p *Purse) FinishTransfers(ctx context.Context) ([]spend.Hold, error) {
	if err := p.needBooks(); err != nil {
		return nil, err
	}
	if p.needWallet() == nil {
		_ = p.checker.CheckAndSave(ctx) // so that each wake leaves less for the next to read; sending checks for itself
	}
	engines, failures := p.allEngines(ctx, p.sender)
	var holds []spend.Hold
	covered := map[chain.Account]bool{}
	for _, e := range engines {
		covered[e.Account] = true
		wereOpen, err := resumeIfUnfinished(ctx, e)
		failures = errors.Join(failures, err)
		for _, h := range wereOpen {
			p.logHold(ctx, h)
			holds = append(holds, h.WithoutSignedBytes())
		}
	}
	if failures != nil {
		return holds, failures
	}
	strays, err := holdsIn(ctx, p.journal, true, func(a chain.Account) bool { return !covered[a] })
	for _, h := range strays {
		if h.Kind != spend.Call {
			holds = append(holds, h)
			err = fmt.Errorf("wallet %s on %s has open transfers or purchases, and is not the one that is configured", h.Wallet, h.Chain)
		}
	}
	return holds, err
}

// resumeIfUnfinished looks first, so that an idle wake writes nothing.
func resumeIfUnfinished(ctx context.Context, e *spend.Engine) ([]spend.Hold, error) {
	v, err := e.Store.Read(ctx, spend.Query{Account: e.Account, Unfinished: true})
	if err != nil || len(v.Holds) == 0 {
		return nil, err
	}
	return e.Resume(ctx)
}

// allEngines is that of the wallet, if one is named, and then the others. One
// that cannot be opened is in the error, and does not keep the rest out.
func (p *Purse) allEngines(ctx context.Context, wallets func() (*spend.Engine, error)) ([]*spend.Engine, error) {
	others, failures := p.otherEngines(ctx)
	if p.walletUnset() {
		return others, failures
	}
	own, err := wallets()
	if err != nil {
		return others, errors.Join(err, failures)
	}
	return slices.Insert(others, 0, own), failures
}

func (p *Purse) otherEngines(ctx context.Context) (engines []*spend.Engine, failures error) {
	for _, open := range p.parts.OtherAccounts {
		e, err := open(ctx)
		failures = errors.Join(failures, err)
		if err == nil && e != nil {
			obedient := *e
			obedient.Store = stoppable{e.Store, p.killSwitch}
			engines = append(engines, &obedient)
		}
	}
	return engines, failures
}
