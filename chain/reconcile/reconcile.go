package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/match"
	"github.com/wakepurse/wakepurse/ledger"
)

// ErrNotStarted means that the wallet has never been reconciled.
var ErrNotStarted = errors.New("reconciling has not been started")

const (
	defaultMaxCalls = 1000
	// maxTime ends the reading of logs and receipts, as MaxCalls does.
	maxTime = 2 * time.Minute
	// maxTries is how often a run begins again because another has stored its result first.
	maxTries = 3
)

var defaultDust = decimal.New(1, -3)

// Options are the owner's choices.
type Options struct {
	// StartUnasked makes the first wake start reconciling. Otherwise wakes only continue it.
	StartUnasked bool
	// StopOnOutflow turns the kill switch on when money leaves unexplained, since the
	// key may be stolen.
	StopOnOutflow bool
	// MaxCalls is how many calls for logs and receipts one run may make. The next run
	// goes on where it stopped. The default is 1,000.
	MaxCalls int
	// Dust is the amount below which an inflow is only added to a sum. The default is
	// 0.001 USDC.
	Dust decimal.NullDecimal
}

// Reconciler reconciles one wallet. It keeps its state in the Journal, so any number
// of them, in any number of processes, may run at once.
type Reconciler struct {
	Account chain.Account
	Journal spend.Store
	Ledger  ledger.Store
	Chain   chain.History
	// OwnWallets are the owner's, in lower case.
	OwnWallets []string
	Options

	// BeforeIncome, if set, gets each line of income just before it is appended. If
	// it fails, the line is not.
	BeforeIncome func(context.Context, ledger.Entry) error
	// Alarm, if set, hears that the wallet lacks more than it did, before that is
	// stored. So after a crash it hears again. reorgOnly means that nothing new has left.
	Alarm func(ctx context.Context, report Report, reorgOnly bool) error
}

// Run starts reconciling, or continues it. It can fail after it has booked some
// transfers, and the report then counts them.
func (r *Reconciler) Run(ctx context.Context) (Report, error) {
	run, err := r.run(ctx, false)
	return run.report, err
}

// run is one comparison of the books with the chain.
type run struct {
	*Reconciler
	state
	report Report

	now           time.Time
	latest, final chain.Block
	block         uint64          // with which the books are compared
	balance       decimal.Decimal // at that block
	readTo        uint64          // the last block whose inflows are booked

	callsLeft int
	deadline  time.Time
	receipts  map[string]chain.Receipt // of ledger lines, by transaction; zero if there is none

	// These are of the latest count.
	stale    bool            // something was booked or listed since
	present  match.Tally     // state.Tally, with the lines that are not final yet
	arriving decimal.Decimal // what those lines book of inflows after the final block
	sides    match.Sides
	gap      match.Gap
}

// run makes a run whose result is stored. With toLatest, a node that keeps no
// finalized state has its inflows booked up to the latest block.
func (r *Reconciler) run(ctx context.Context, toLatest bool) (*run, error) {
	var found Report
	for try := 1; ; try++ {
		run := &run{
			Reconciler: r, report: Report{Sales: found.Sales, Deposits: found.Deposits}, receipts: map[string]chain.Receipt{},
			callsLeft: cmp.Or(r.MaxCalls, defaultMaxCalls), deadline: time.Now().Add(maxTime),
		}
		err := run.do(ctx, toLatest)
		if !errors.Is(err, errOvertaken) || try == maxTries {
			return run, err
		}
		found = run.report
	}
}

func (r *run) do(ctx context.Context, toLatest bool) (err error) {
	r.state, r.now, err = r.load(ctx)
	if err != nil {
		return err
	}
	if err := r.look(ctx); err != nil {
		return err
	}
	r.readTo = r.final.Number
	if toLatest {
		r.readTo = r.block
	}
	err = r.count(ctx)
	if errors.Is(err, ledgerline.ErrRewritten) { // as by a restore, so what it lost is found again
		r.rewind()
		err = r.count(ctx)
	}
	if err != nil {
		return err
	}
	// With a failure in the logs, the balance still gives its verdict.
	logsErr := r.findInLogs(ctx)
	if err := r.conclude(ctx); err != nil {
		return errors.Join(logsErr, err)
	}
	return logsErr
}

// findInLogs moves what it can out of the rest.
func (r *run) findInLogs(ctx context.Context) error {
	if err := r.readNew(ctx); err != nil {
		return err
	}
	if err := r.proveByHand(ctx); err != nil {
		return err
	}
	if err := r.recount(ctx); err != nil {
		return err
	}
	if err := r.forgetPaid(ctx); err != nil {
		return err
	}
	if r.gap.Exact || !r.logsAreRead() {
		return nil
	}
	return r.search(ctx)
}

// recount counts again if that can change anything. With a short balance, it looks
// at more receipts.
func (r *run) recount(ctx context.Context) error {
	if !r.stale && !r.gap.Rest.IsNegative() {
		return nil
	}
	return r.count(ctx)
}

func (r *run) logsAreRead() bool { return r.Read >= r.final.Number && !r.Width.None() }

// conclude compares for the last time, and stores the result.
func (r *run) conclude(ctx context.Context) error {
	if err := r.recount(ctx); err != nil {
		return err
	}
	if err := r.allowForArrivals(ctx); err != nil {
		return err
	}
	if r.gap.Rest.IsPositive() {
		arrived := r.present.Arrive(r.gap.Rest, r.block)
		r.Tally.Arrived(arrived)
		r.present.Arrived(arrived)
		r.compare()
	}
	if r.gap.Exact {
		r.Agreed = min(r.Read, r.final.Number)
		r.Searched = r.Agreed
	}

	before := r.Previous
	r.makeReport()
	moreHasLeft := r.report.hasLostMoreThan(before)
	if r.Alarm != nil && (moreHasLeft || r.report.Missing().GreaterThan(before.Missing())) {
		if err := r.Alarm(ctx, r.report, !moreHasLeft); err != nil {
			// Only the hold is stored, so that the next run raises the alarm again.
			return errors.Join(fmt.Errorf("%s USDC is missing, and %w", r.report.Missing(), err), r.save(ctx, nil))
		}
	}
	memos, err := r.memos()
	if err != nil {
		return err
	}
	return r.save(ctx, memos)
}

// mayCall takes one call from the budget, if there is one.
func (r *run) mayCall() bool {
	r.callsLeft--
	return r.callsLeft >= 0 && time.Now().Before(r.deadline)
}

func (r *Reconciler) wallet() string { return ledger.WalletKey(r.Account.Wallet) }

func (r *Reconciler) dust() decimal.Decimal {
	if r.Dust.Valid {
		return r.Dust.Decimal
	}
	return defaultDust
}
