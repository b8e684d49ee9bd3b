package wakepurse

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
)

// ErrMissing fails a wake's reconcile step for as long as money is missing.
var ErrMissing = errors.New("is missing from the wallet, and the books cannot explain it")

// Reconcile compares the books with the chain. Its first call notes the block and
// the balance, and from then on each Wake continues it. It books x402 sales and the
// owner's deposits, and lists all else that the books do not account for. What left
// unexplained comes off what may be spent, and the owner is told.
//
// Something unexplained is no error: it is in the report. It sends no money, so it
// runs under the kill switch too.
func (p *Purse) Reconcile(ctx context.Context) (reconcile.Report, error) {
	p.observe(ctx)
	return p.reconcile(ctx)
}

// observe brings the holds up to date, as the spend step of a wake does. One that
// it fails for counts as on its way.
func (p *Purse) observe(ctx context.Context) {
	if e, err := p.sender(); err == nil && e.Rail != nil {
		_ = e.Observe(ctx)
	}
}

func (p *Purse) reconcile(ctx context.Context) (reconcile.Report, error) {
	r, err := p.reconciler(ctx)
	if err != nil {
		return reconcile.Report{}, err
	}
	report, err := r.Run(ctx)
	p.parts.Logger.InfoContext(ctx, "reconciled", "block", report.Block, "sales", report.Sales.Amount, "deposits", report.Deposits.Amount, "missing", report.Missing())
	return report, err
}

// Explain books the owner's word on something that Reconcile lists. It returns the
// new line, and how the books then compare. It is the owner's to call, and not the agent's.
func (p *Purse) Explain(ctx context.Context, explanation reconcile.Explanation) (ledger.Entry, reconcile.Report, error) {
	p.observe(ctx)
	r, err := p.reconciler(ctx)
	if err != nil {
		return ledger.Entry{}, reconcile.Report{}, err
	}
	line, report, err := r.Explain(ctx, explanation)
	if line.Wallet != "" {
		p.logLine(ctx, line)
	}
	return line, report, err
}

// Reconciled is the latest report, or [reconcile.ErrNotStarted]. It calls no chain.
func (p *Purse) Reconciled(ctx context.Context) (reconcile.Report, error) {
	if err := p.needWallet(); err != nil {
		return reconcile.Report{}, err
	}
	return p.reconcilerOfBooks().Last(ctx)
}

// reconcilerOfBooks can tell what reconciling has stored, and cannot run.
func (p *Purse) reconcilerOfBooks() *reconcile.Reconciler {
	return &reconcile.Reconciler{Account: p.account, Journal: p.journal, Ledger: p.parts.Ledger, Options: p.parts.Reconciling}
}

func (p *Purse) reconciler(ctx context.Context) (*reconcile.Reconciler, error) {
	e, err := p.engine()
	if err != nil {
		return nil, err
	}
	books, err := p.books()
	if err != nil {
		return nil, err
	}
	reader, err := p.reader()
	if err := cmp.Or(err, p.parts.Broken.OwnWallets, p.parts.Broken.Reconciling); err != nil {
		return nil, err
	}
	history, hasHistory := reader.(chain.History)
	if !hasHistory {
		return nil, fmt.Errorf("%w to a chain.History, such as evm's", missingPart("Reader"))
	}
	// Books that lack what they once had would show it as unexplained, and so would
	// another tool's payouts that are not counted yet.
	if err := p.checkBooks(ctx); err != nil {
		return nil, err
	}
	if err := p.adopt(ctx, e); err != nil {
		return nil, err
	}
	r := p.reconcilerOfBooks()
	r.Chain = history
	schedule := p.scheduleFound()
	r.BeforeIncome = func(ctx context.Context, income ledger.Entry) error {
		if err := books.Admit(income); err != nil || schedule == nil {
			return err
		}
		return schedule(ctx, income)
	}
	r.Alarm = p.alarm
	for _, wallet := range p.parts.OwnWallets {
		r.OwnWallets = append(r.OwnWallets, ledger.WalletKey(wallet))
	}
	return r, nil
}

// withMissing is a refusal for lack of money, with the right remedy if the books and the
// wallet may differ. Recording capital would hide a theft, or count a deposit twice.
func (p *Purse) withMissing(ctx context.Context, v guard.Verdict) guard.Verdict {
	if v.Reason != guard.BelowReserve || v.SourceOnly() {
		return v
	}
	report, _ := p.Reconciled(ctx) // with none, nothing is known to be missing
	switch missing := report.Missing(); {
	case missing.IsPositive():
		v.Detail += fmt.Sprintf("; %s USDC %v", missing, ErrMissing)
		v.Remedy = "see what `wakepurse reconcile` lists"
	case report.OpeningUnbooked.IsPositive():
		v.Remedy = describe.OpeningOffer(report)
	case v.Wallet != nil && v.Wallet.Net.Valid && v.Wallet.Net.Decimal.IsZero():
		v.Remedy = "money counts only once it is in the books. If the wallet holds some, `wakepurse reconcile` finds it. If not, " + v.Remedy
	}
	return v
}

// explainRefusal is withMissing for an error, which it changes in place.
func (p *Purse) explainRefusal(ctx context.Context, err error) {
	if refused, ok := errors.AsType[*spend.RefusedError](err); ok {
		refused.Verdict = p.withMissing(ctx, refused.Verdict)
	}
}

// scheduleFound notes the UBI of income that is found, as Earn does. Nothing is
// written for one that is too small to pay anybody.
func (p *Purse) scheduleFound() func(context.Context, ledger.Entry) error {
	if !p.sharesEachIncome() {
		return nil
	}
	readTerms := sync.OnceValues(p.parts.UBITerms)
	return func(ctx context.Context, income ledger.Entry) error {
		terms, termsErr := readTerms()
		net, _ := chain.ToUnits(income.Net)
		if plan, err := ubi.Split(net, p.Wallet(), terms); termsErr == nil && err == nil && plan.Shares == nil {
			return nil
		}
		if err := p.scheduleUBI(ctx, income); err != nil {
			p.tellOfUnscheduled(ctx, income, err)
		}
		return nil
	}
}

// alarm stops the agent before it tells the owner, which may take a while.
func (p *Purse) alarm(ctx context.Context, report reconcile.Report, reorgOnly bool) (stopErr error) {
	text := fmt.Sprintf("%s USDC %v", report.Missing(), ErrMissing)
	running := "The agent still runs, and may spend that much less."
	if p.parts.Reconciling.StopOnOutflow && !reorgOnly {
		stopErr = p.stop(ctx, "reconciling", "money left the wallet unexplained, so the key may be stolen")
		if stopErr == nil {
			running = "The agent is stopped, since its key may be stolen."
		}
	}
	lines := []string{p.Wallet() + ": " + text + ". " + running}
	for _, u := range report.Unexplained {
		if u.Direction == chain.Out {
			lines = append(lines, describe.Unexplained(u))
		}
	}
	const mostLines = 11
	text = strings.Join(lines[:min(len(lines), mostLines)], "\n") + "\n`wakepurse status` says what to do."
	p.tell(ctx, notify.Unexplained, fmt.Sprintf("unexplained/%.8x", sha256.Sum256([]byte(strings.Join(lines, "")))), text)
	return stopErr
}
