package payout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ubi"
)

// delivery is a share and its latest try. A share gets a further try, under a
// further key, only after the one before it has ended with nothing paid.
type delivery struct {
	share ubi.Share
	try   int
	hold  spend.Hold // no State before it is reserved
}

func (d delivery) inFlight() bool { return d.hold.State == spend.Signed }

// needsResume is true while a reorg could undo the transfer, or it is to be tried again.
func (d delivery) needsResume() bool { return !d.hold.Final || d.hold.State == spend.Reverted }

func (r record) request(share ubi.Share, try int) spend.Request {
	key := keyPrefix + r.Tx + "/" + share.To
	if share.Creator {
		key += "/creator"
	}
	if try > 1 {
		key += fmt.Sprintf("/%d", try)
	}
	return spend.Request{Key: key, Payee: share.To, Amount: share.Amount.USDC(), Task: "UBI"}
}

// deliveries finds the latest try of each share.
func (p *Payer) deliveries(ctx context.Context, r record) ([]delivery, error) {
	deliveries := make([]delivery, len(r.Plan.Shares))
	for try := 1; ; try++ {
		keys := make([]string, len(deliveries))
		for i, share := range r.Plan.Shares {
			keys[i] = r.request(share, try).Key
		}
		holds, err := p.Engine.Holds(ctx, keys...)
		if err != nil {
			return nil, err
		}
		for i, share := range r.Plan.Shares {
			if hold, known := holds[keys[i]]; known || try == 1 {
				deliveries[i] = delivery{share, try, hold}
			}
		}
		if len(holds) == 0 {
			return deliveries, nil
		}
	}
}

// progress is the report of a frozen record.
func (r record) progress(deliveries []delivery) Report {
	report := r.report(Done)
	for i, d := range deliveries {
		t := &report.Transfers[i]
		t.Key = d.hold.Key
		t.State = d.hold.State
		t.Tx = d.hold.Tx
		t.Note = d.hold.Note
		if t.State != spend.Settled {
			report.Outcome = Unfinished
			report.Reason = "transfer_failed"
		}
	}
	return report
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

// carryOut does what a stored record says, and logs it. The log comes before
// the record is closed, so a crash between them loses no line. The report is
// empty if nobody asked, and the payout was paid and logged before.
func (p *Payer) carryOut(ctx context.Context, r record, asked bool) (Report, error) {
	if r.Stage == skipped {
		report := r.report(Skipped)
		if _, err := p.log(ctx, report); err != nil {
			return report, err
		}
		return report, p.close(ctx, r)
	}
	deliveries, err := p.deliveries(ctx, r)
	if err != nil {
		return r.report(Unfinished), err
	}
	report := r.progress(deliveries)
	wasDone := report.Outcome == Done

	var sendErr, closeErr error
	newlyLogged := false
	if !p.DryRun {
		sendErr = p.send(ctx, r, deliveries, asked)
		deliveries, err = p.deliveries(ctx, r)
		if err != nil {
			return r.report(Unfinished), errors.Join(sendErr, err)
		}
		report = r.progress(deliveries)
		if !slices.ContainsFunc(deliveries, delivery.inFlight) {
			newlyLogged, err = p.log(ctx, report)
			if err != nil {
				return report, err
			}
		}
		if !slices.ContainsFunc(deliveries, delivery.needsResume) {
			closeErr = p.close(ctx, r)
		}
	}

	switch {
	case report.Outcome != Done:
		return report, errors.Join(unpaid(report, sendErr), closeErr)
	case wasDone && asked:
		report.Outcome = Skipped
		report.Reason = alreadyDistributed
	case wasDone && !newlyLogged:
		return Report{}, closeErr
	}
	return report, closeErr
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

// send has the engine work on every delivery. A reverted one is tried again once no
// reorg can make it succeed after all, and one that an operator released only
// if asked.
func (p *Payer) send(ctx context.Context, r record, deliveries []delivery, asked bool) error {
	var requests, reserved []spend.Request
	for _, d := range deliveries {
		switch state := d.hold.State; {
		case state == "":
			requests = append(requests, r.request(d.share, d.try))
		case state == spend.Reverted && d.hold.Final, state == spend.Released && asked:
			requests = append(requests, r.request(d.share, d.try+1))
		case !d.hold.Final:
			requests = append(requests, d.hold.Request)
			reserved = append(reserved, d.hold.Request)
		}
	}
	if requests == nil {
		return nil
	}
	if !r.open {
		if err := p.reopen(ctx, r); err != nil {
			return err
		}
	}
	_, err := p.Engine.Send(ctx, requests...)
	if _, refused := errors.AsType[*spend.RefusedError](err); refused && reserved != nil {
		// The refusal of new transfers must not hold up those that are reserved.
		_, reservedErr := p.Engine.Send(ctx, reserved...)
		return errors.Join(err, reservedErr)
	}
	return err
}
