package moneycmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/stores"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// wake is what the money steps of one wake share. The books are opened once, so
// that a long ledger is read once.
type wake struct {
	others []stores.Spender
	purse  *purse // nil if the books could not be opened
	halted bool
	booked ledger.Entry
}

func (w *wake) steps() []app.Step {
	later := func(name string, do func(context.Context, *purse) (wakepurse.Outcome, error)) app.Step {
		run := func(ctx context.Context, _ *app.App) (wakepurse.Outcome, error) {
			if w.purse == nil {
				return wakepurse.Outcome{}, nil // the guard step has said why
			}
			return do(ctx, w.purse)
		}
		return app.Step{Name: name, Run: run, Sandbox: run}
	}
	last := func(ctx context.Context, p *purse) (wakepurse.Outcome, error) {
		defer p.Close()
		return w.ubi(ctx, p)
	}
	return []app.Step{{Name: "guard", Run: w.start, Sandbox: w.pretend}, later("spend", w.holds), later("earn", w.earn), later("ubi", last)}
}

func (w *wake) start(ctx context.Context, a *app.App) (_ wakepurse.Outcome, err error) {
	if w.purse, err = openPurse(ctx, a, ""); err != nil {
		v := failed(err)
		notifyHalt(ctx, a, "", v, "")
		return wakepurse.Outcome{}, &spend.RefusedError{Verdict: v}
	}
	return w.guard(ctx, w.purse)
}

// pretend starts a sandbox wake: a customer has just paid the agent, which has
// three people to share with.
func (w *wake) pretend(ctx context.Context, a *app.App) (wakepurse.Outcome, error) {
	address := func(n int) string { return fmt.Sprintf("0x5a4d%036d", n) }
	network := &sandbox.Chain{}
	vars := map[string]string{
		settings.WalletAddress.Env: address(1), settings.EarnMode.Env: "execute", settings.EarnSource.Env: "x402", settings.EarnTask.Env: "sandbox", settings.WakeID.Env: "sandbox",
		settings.EarnTx.Env: network.Pay(address(2), address(1), 5_000_000), settings.EarnAmount.Env: "5", settings.EarnCost.Env: "0.5",
		settings.UBIHumans.Env: address(3) + "," + address(4) + "," + address(5),
	}
	w.others = nil
	outcome, err := w.start(ctx, a.WithEnv(func(name string) string { return vars[name] }))
	if w.purse != nil {
		w.purse.sandbox = network
	}
	return outcome, err
}

func (w *wake) guard(ctx context.Context, p *purse) (wakepurse.Outcome, error) {
	wallet, v := p.verdict(ctx)
	if v.Allowed && wallet == "" {
		return wakepurse.Outcome{}, nil
	}
	if v.Allowed {
		return wakepurse.Done(v, fmt.Sprintf("OK: %s has a net of %s USDC", wallet, v.Wallet.Net.Decimal))
	}
	w.halted = true
	p.notifyHalt(ctx, wallet, v)
	outcome, err := wakepurse.Done(v)
	return outcome, cmp.Or(err, errors.New(safetext.Line(v.String())))
}

// verdict is the guard's on the agent's wallet, or with none set, the switch's.
func (p *purse) verdict(ctx context.Context) (wallet string, v guard.Verdict) {
	if !p.configured() && !p.IsSet(settings.EarnMode) {
		state, err := p.Switch.Read(ctx)
		if err != nil {
			return "", guard.Failed(err)
		}
		return "", state.Verdict()
	}
	wallet, err := p.wallet()
	if refusal, ok := errors.AsType[*spend.RefusedError](err); ok {
		return "", refusal.Verdict
	}
	books, err := p.books()
	if err != nil {
		return wallet, guard.Failed(err)
	}
	return wallet, books.Check(ctx, wallet, "", decimal.Zero)
}

func (w *wake) holds(ctx context.Context, p *purse) (wakepurse.Outcome, error) {
	if _, err := p.wallet(); err != nil && p.configured() {
		return wakepurse.Outcome{}, nil // the guard step has said why
	}
	holds, err := p.resume(ctx, w.others)
	if len(holds) == 0 {
		return wakepurse.Outcome{}, err
	}
	open := 0
	for _, h := range holds {
		if h.Open() {
			open++
		}
	}
	outcome, doneErr := wakepurse.Done(shown(holds, nil), fmt.Sprintf("%d holds were open, and %d still are", len(holds), open))
	return outcome, cmp.Or(err, doneErr)
}

func (w *wake) earn(ctx context.Context, p *purse) (wakepurse.Outcome, error) {
	if _, err := p.wallet(); err != nil || w.halted && !p.IsSet(settings.EarnTx) {
		return wakepurse.Outcome{}, nil //nolint:nilerr // not configured, or the guard step has said why
	}
	e, err := p.earn(ctx)
	w.booked = e.booked()
	outcome, doneErr := wakepurse.Done(e, e.lines...)
	return outcome, cmp.Or(err, doneErr)
}

func (w *wake) ubi(ctx context.Context, p *purse) (wakepurse.Outcome, error) {
	if _, err := p.wallet(); err != nil {
		return wakepurse.Outcome{}, nil //nolint:nilerr // not configured, or the guard step has said why
	}
	reports, err := p.share(ctx, w.booked)
	if len(reports) == 0 {
		return wakepurse.Outcome{}, err
	}
	outcome, doneErr := wakepurse.Done(struct {
		Payouts []payout.Report `json:"payouts"`
	}{reports}, describePayouts(reports)...)
	return outcome, cmp.Or(err, doneErr)
}
