package wakepurse

import (
	"cmp"
	"context"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/guard"
)

// Check asks whether a payment would be allowed now. It counts all that Reserve
// does: the ledger, payouts, open holds, the limits and the kill switch.
//
// It sets nothing aside, so two workers can both hear yes about the same money.
// To spend, use Spend or Reserve.
func (p *Purse) Check(ctx context.Context, payment guard.Payment) guard.Verdict {
	e, err := p.askingEngine(ctx)
	if err != nil {
		return verdictOf(err)
	}
	verdict, err := e.Ask(ctx, payment)
	if err != nil {
		return verdictOf(err)
	}
	return p.withMissing(ctx, verdict)
}

// Solvent asks only whether the ledger is above the reserve, for the wallet and
// for source if one is given. It is no leave to spend: Check is.
//
// A person's stop refuses. A kill switch that an earlier HALT turned on does not,
// since that may have been another source's, or a loss since made good. It is
// reported as stillStopped. Books of which one is behind the others refuse too.
func (p *Purse) Solvent(ctx context.Context, source string) (v guard.Verdict, stillStopped bool) {
	if err := p.needWallet(); err != nil {
		return verdictOf(err), false
	}
	if err := p.parts.Broken.Reserve; err != nil {
		return guard.Failed(err), false
	}
	if err := p.checker.CheckWithoutTrace(ctx); err != nil {
		return guard.Failed(err), false
	}
	summary, err := p.parts.Ledger.Summary(ctx, p.Wallet(), source)
	if err != nil {
		return guard.Failed(err), false
	}
	v = guard.Check(guard.Question{Wallet: p.Wallet(), Source: source, Reserve: p.parts.Policy.Reserve}, summary)
	if !v.Allowed {
		return v, false
	}
	state, err := p.killSwitch.Read(ctx)
	if err != nil {
		return guard.Failed(err), false
	}
	if state.Automatic() {
		return v, true
	}
	byPerson := state.Verdict()
	byPerson.Wallet, byPerson.Source = v.Wallet, v.Source
	return byPerson, false
}

// mayWake is the guard's verdict on the wallet as a whole. A Purse that needs no
// wallet, and has none, asks the kill switch alone.
func (p *Purse) mayWake(ctx context.Context) guard.Verdict {
	if p.needBooks() == nil && p.parts.WalletOptional && p.walletUnset() {
		state, err := p.killSwitch.Read(ctx)
		if err != nil {
			return guard.Failed(err)
		}
		return state.Verdict()
	}
	books, err := p.books()
	if err := cmp.Or(p.needWallet(), err); err != nil {
		return verdictOf(err)
	}
	if err := p.checker.Check(ctx); err != nil {
		return guard.Failed(err)
	}
	return books.Check(ctx, p.Wallet(), "", decimal.Zero)
}
