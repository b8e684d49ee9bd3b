package wakepurse

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// WakeOptions says what one wake does beyond the usual. Its zero value is fine.
type WakeOptions struct {
	// ID names the wake in the ledger; by default the time in Unix seconds.
	ID string
	// Claim, if set, gives the income that this wake presents. Its error fails
	// the earn step and no other.
	Claim func() (Claim, error)
	// Before run ahead of the money's own steps, and Steps after them.
	Before, Steps []Step
	// Progress, if set, hears of each step as it ends.
	Progress func(StepReport)
}

// Wake is what an agent runs each time it wakes. Its steps are:
//
//  1. guard: is the wallet solvent, and the kill switch off?
//  2. spend: finish open transfers and purchases.
//  3. earn: book the claim, or else note the wake. Claims that were pending come first.
//  4. reconcile: compare the books with the chain. It is left out until that is started.
//  5. ubi: pay what is owed.
//  6. the Steps of the options.
//  7. notify: tell of a limit that is nearly used, low gas and a step that keeps
//     failing, send the day's digest, and deliver the notices that are waiting.
//
// A step that fails, as guard does on a HALT, does not stop the others. So a step
// of your own that spends must do so through Spend or Reserve. The error joins
// those of all that failed. Wakes may overlap.
func (p *Purse) Wake(ctx context.Context, options WakeOptions) (reports []StepReport, failures error) {
	if err := p.made(); err != nil {
		return nil, err
	}
	w := &wake{Purse: p, options: options}
	own := []Step{{"guard", w.guardStep}, {"spend", w.spendStep}, {"earn", w.earnStep}}
	if p.reconciles(ctx) {
		own = append(own, Step{"reconcile", w.reconcileStep})
	}
	own = append(own, Step{lastOwnStep, w.ubiStep})
	notifying := Step{"notify", func(ctx context.Context) (Outcome, error) { return p.notifyStep(ctx, reports) }}
	for _, step := range slices.Concat(options.Before, own, options.Steps, []Step{notifying}) {
		report := p.run(ctx, step)
		if options.Progress != nil {
			options.Progress(report)
		}
		reports = append(reports, report)
		if report.Err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", step.Name, report.Err))
		}
	}
	return reports, failures
}

const lastOwnStep = "ubi"

func (p *Purse) run(ctx context.Context, step Step) StepReport {
	var outcome Outcome
	err := ctx.Err()
	if step.Run == nil {
		err = errors.New("the step has no Run")
	}
	if err == nil {
		outcome, err = step.Run(ctx)
	}
	report := StepReport{Name: step.Name, Status: StepOK, Lines: outcome.Lines, Result: outcome.Result, Err: err}
	switch {
	case err != nil:
		report.Status = StepFailed
		report.Error = p.parts.Redact(err.Error())
	case outcome.Result == nil && outcome.Lines == nil:
		report.Status = StepSkipped
	}
	if err != nil {
		p.parts.Logger.InfoContext(ctx, "step failed", "step", step.Name, "error", report.Error)
	} else {
		p.parts.Logger.DebugContext(ctx, "step "+string(report.Status), "step", step.Name)
	}
	return report
}

// wake is what the money steps of one wake share. Where the books or the wallet
// are missing, the guard step says so, and the others are skipped.
type wake struct {
	*Purse
	options   WakeOptions
	halted    bool
	newIncome ledger.Entry
	// catchingUp means that reconciling has logs left to read, and is gaining on the chain.
	catchingUp bool
}

func (w *wake) guardStep(ctx context.Context) (Outcome, error) {
	v := w.mayWake(ctx)
	if v.Allowed && w.Wallet() == "" {
		return Outcome{}, nil
	}
	if v.Allowed {
		return Done(v, fmt.Sprintf("the agent runs, and its books show %s USDC", v.Wallet.Net.Decimal))
	}
	w.halted = true
	w.tellOfHalt(ctx, w.Wallet(), v)
	outcome, err := Done(v)
	return outcome, cmp.Or(refusal(v), err)
}

func (w *wake) spendStep(ctx context.Context) (Outcome, error) {
	hasWallet := w.needWallet() == nil
	if hasBooks := w.needBooks() == nil; !hasBooks || !hasWallet && !w.walletUnset() {
		return Outcome{}, nil
	}
	holds, err := w.FinishTransfers(ctx)
	w.tellOfSettled(ctx)
	if len(holds) == 0 {
		return Outcome{}, err
	}
	open := 0
	for _, h := range holds {
		if h.Open() {
			open++
		}
	}
	outcome, doneErr := Done(struct {
		Holds []spend.Hold `json:"holds"`
	}{holds}, fmt.Sprintf("%d holds were open, and %d still are", len(holds), open))
	return outcome, cmp.Or(err, doneErr)
}

// tellOfSettled passes on what is amiss with holds that are paid and not final,
// such as a node that has no finalized block. It tells of each thing once.
func (w *wake) tellOfSettled(ctx context.Context) {
	v, _ := w.journal.Read(ctx, spend.Query{Account: w.account, Unfinished: true}) // the step reports a failure
	told := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(v.Holds)) {
		h := v.Holds[key]
		if h.State != spend.Settled || h.Note == "" || told[h.Note] {
			continue
		}
		told[h.Note] = true
		text := fmt.Sprintf("%s %s is paid, but %s", h.Kind, key, h.Note)
		w.warn(ctx, text)
		advice := "\nThe agent still runs. `wakepurse doctor` checks the node."
		w.tell(ctx, notify.StuckPayout, fmt.Sprintf("settled/%.8x", sha256.Sum256([]byte(h.Note))), describe.Sentence(text)+advice)
	}
}

func (w *wake) earnStep(ctx context.Context) (Outcome, error) {
	if hasWallet := w.needWallet() == nil; !hasWallet {
		return Outcome{}, nil
	}
	late := w.bookPending(ctx)
	if w.halted && w.options.Claim == nil {
		return Outcome{Lines: late.toPeople}, nil
	}
	e, err := w.present(ctx)
	w.newIncome = e.newIncome()
	outcome, doneErr := Done(e, late.then(e.words()).toPeople...)
	return outcome, cmp.Or(err, doneErr)
}

func (w *wake) present(ctx context.Context) (Earning, error) {
	if w.options.Claim == nil {
		return w.note(ctx, w.options.ID)
	}
	claim, err := w.options.Claim()
	if err != nil {
		return Earning{Status: Failed}, err
	}
	claim.Wake = cmp.Or(claim.Wake, w.options.ID)
	return w.book(ctx, claim)
}

// reconciles reports whether wakes have that step. A set-up that has not asked for it
// keeps the steps that it had, each in its place.
func (p *Purse) reconciles(ctx context.Context) bool {
	if p.needWallet() != nil {
		return false
	}
	_, err := p.Reconciled(ctx)
	return !errors.Is(err, reconcile.ErrNotStarted) || p.parts.Reconciling.StartUnasked || p.parts.Broken.Reconciling != nil
}

func (w *wake) reconcileStep(ctx context.Context) (Outcome, error) {
	before, _ := w.Reconciled(ctx)
	report, err := w.reconcile(ctx)
	if report.Time.IsZero() {
		return Outcome{}, err
	}
	w.catchingUp = report.Unread > 0 && report.NoLogs == "" && (before.Unread == 0 || report.Unread < before.Unread)
	if missing := report.Missing(); missing.IsPositive() {
		err = errors.Join(err, fmt.Errorf("%s USDC %w", missing, ErrMissing))
	}
	outcome, doneErr := Done(report, describe.Reconciled(report)...)
	return outcome, cmp.Or(err, doneErr)
}

func (w *wake) ubiStep(ctx context.Context) (Outcome, error) {
	if hasWallet := w.needWallet() == nil; !hasWallet {
		return Outcome{}, nil
	}
	if w.catchingUp && w.parts.UBIBasis == ubi.OnProfit { // so that the sales make one payout
		return Outcome{Lines: []string{"waits until reconciling has read the rest of the logs"}}, nil
	}
	reports, err := w.share(ctx, w.newIncome)
	if len(reports) == 0 {
		return Outcome{}, err
	}
	outcome, doneErr := Done(struct {
		Payouts []payout.Report `json:"payouts"`
	}{reports}, describe.Payouts(reports...)...)
	return outcome, cmp.Or(err, doneErr)
}
