package payout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/inflow"
)

// job is one payout within a piece of work. Either it is over, with a report that
// is empty if there was nothing to do, or it has a frozen record to carry out.
type job struct {
	report Report
	err    error
	notes  []string

	frozen    *record
	asked     bool
	wasDone   bool
	takenBack error           // set if the income was, so that no more of it is paid
	requests  []spend.Request // of its holds that are not final
}

// queue reserves whatever a stored record still has to pay, and sends nothing.
func (w work) queue(ctx context.Context, r record, asked bool) job {
	if r.Stage == skipped {
		report := r.report(Skipped)
		if _, err := w.log(ctx, report); err != nil {
			return job{report: report, err: err}
		}
		return job{report: report, err: w.close(ctx, r)}
	}
	if r.Stage != frozen { // its income was presented again meanwhile
		return job{}
	}
	deliveries, err := w.deliveries(ctx, r)
	if err != nil {
		return job{report: r.report(Unfinished), err: err}
	}
	j := job{frozen: &r, asked: asked, wasDone: !slices.ContainsFunc(deliveries, delivery.unpaid)}
	if w.DryRun {
		return j
	}
	for _, d := range deliveries {
		if d.unfinished() {
			j.requests = append(j.requests, d.hold.Request)
		}
	}
	if j.wasDone {
		return j
	}
	for _, income := range r.incomes() {
		j.err = cmp.Or(j.err, w.incomes.CheckLedger(ctx, income))
	}
	if errors.Is(j.err, inflow.ErrTakenBack) {
		j.takenBack = j.err
	}
	if tries := r.newTries(deliveries, asked); tries != nil && j.err == nil {
		j.err = w.reserve(ctx, r, tries)
		if j.err == nil {
			j.requests = append(j.requests, tries...)
		}
	}
	return j
}

func (p *Payer) reserve(ctx context.Context, r record, tries []spend.Request) error {
	if !r.open {
		if err := p.reopen(ctx, r); err != nil {
			return err
		}
	}
	return p.Engine.Queue(ctx, tries...)
}

// carryOut sends the shares of all the jobs together, so that the chain is asked
// about each hold as often as for one payout. Then it reports on each job.
func (w work) carryOut(ctx context.Context, jobs ...job) (reports []Report, failures error) {
	var requests []spend.Request
	for _, j := range jobs {
		requests = append(requests, j.requests...)
	}
	var sendErr error
	if requests != nil {
		_, sendErr = w.Engine.Send(ctx, requests...)
	}
	for _, j := range jobs {
		report, err := j.report, j.err
		if j.frozen != nil {
			report, err = w.conclude(ctx, j, cmp.Or(j.err, sendErr))
		}
		failures = errors.Join(failures, err)
		if report.Outcome != "" {
			report.Notes = append(report.Notes, j.notes...)
			reports = append(reports, report)
		}
	}
	return reports, failures
}

// conclude logs what became of a frozen payout. The log comes before the record
// is closed, so a crash between them loses no line. The report is empty if nobody
// asked, and the payout was paid and logged before.
func (w work) conclude(ctx context.Context, j job, sendErr error) (Report, error) {
	r := *j.frozen
	deliveries, err := w.deliveries(ctx, r)
	if err == nil && j.takenBack != nil {
		err = w.releaseReserved(ctx, deliveries)
	}
	if err != nil {
		return r.report(Unfinished), errors.Join(sendErr, err)
	}
	report := r.progress(deliveries)
	if j.takenBack != nil {
		report.Detail = j.takenBack.Error() + ", so no more of it is paid"
	}

	newlyLogged := false
	if !w.DryRun && !slices.ContainsFunc(deliveries, delivery.inFlight) {
		newlyLogged, err = w.log(ctx, report)
		if err != nil {
			return report, err
		}
	}
	needsResume := func(d delivery) bool { return d.unfinished() || d.needsTry(false) && j.takenBack == nil }
	var closeErr error
	if !w.DryRun && !slices.ContainsFunc(deliveries, needsResume) {
		closeErr = w.close(ctx, r)
	}

	switch {
	case report.Outcome != Done:
		return report, errors.Join(unpaid(report, sendErr), closeErr)
	case j.wasDone && j.asked:
		report.Outcome = Skipped
		report.Reason = alreadyDistributed
	case j.wasDone && !newlyLogged:
		return Report{}, closeErr
	}
	return report, closeErr
}

// releaseReserved gives up the shares that nothing can be paid from.
func (p *Payer) releaseReserved(ctx context.Context, deliveries []delivery) error {
	for i, d := range deliveries {
		if d.hold.State != spend.Reserved {
			continue
		}
		hold, err := p.Engine.Release(ctx, d.hold.Key)
		if err != nil {
			return err
		}
		deliveries[i].hold = hold
	}
	return nil
}

// unpaid is the error of a report with a transfer that is not settled.
func unpaid(report Report, sendErr error) error {
	missing := slices.DeleteFunc(slices.Clone(report.Transfers), func(t Transfer) bool { return t.State == spend.Settled })
	why := cmp.Or(missing[0].Note, string(missing[0].State), "not reserved")
	if sendErr != nil && missing[0].Note == "" {
		why = sendErr.Error()
	}
	return fmt.Errorf("UBI of wake %s is unfinished: %d of %d transfers are not paid, the first to %s: %s",
		report.Wake, len(missing), len(report.Transfers), missing[0].To, why)
}

// log adds report to the UBI ledger, unless that says the same already.
func (p *Payer) log(ctx context.Context, report Report) (appended bool, err error) {
	v, err := p.Engine.Store.Read(ctx, spend.Query{Account: p.Engine.Account})
	if err != nil {
		return false, err
	}
	return p.audit(ctx, report, v.Now)
}

// reopen makes a resume look at r again.
func (p *Payer) reopen(ctx context.Context, r record) error {
	_, err := p.edit(ctx, r.Tx, func(current *record) bool {
		current.open = true
		return true
	})
	return err
}

// close ends the work on r, unless it has moved to another stage meanwhile.
func (p *Payer) close(ctx context.Context, r record) error {
	_, err := p.edit(ctx, r.Tx, func(current *record) bool {
		wasOpen := current.open
		current.open = false
		return wasOpen && current.Stage == r.Stage && current.Reason == r.Reason
	})
	return err
}
