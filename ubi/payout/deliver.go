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

// leg is a share and its latest try. A share gets a further try, under a
// further key, only after the one before it has ended with nothing paid.
type leg struct {
	share ubi.Share
	try   int
	hold  spend.Hold // no State before it is reserved
}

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

// legs finds the latest try of each share.
func (p *Payer) legs(ctx context.Context, r record) ([]leg, error) {
	legs := make([]leg, len(r.Plan.Shares))
	for try, more := 1, true; more; try++ {
		keys := make([]string, len(legs))
		for i, share := range r.Plan.Shares {
			keys[i] = r.request(share, try).Key
		}
		holds, err := p.Engine.Holds(ctx, keys...)
		if err != nil {
			return nil, err
		}
		for i, share := range r.Plan.Shares {
			if hold, known := holds[keys[i]]; known || try == 1 {
				legs[i] = leg{share, try, hold}
			}
		}
		more = len(holds) > 0
	}
	return legs, nil
}

// progress is the report of a frozen record.
func (r record) progress(legs []leg) Report {
	report := r.report(Done)
	for i, l := range legs {
		t := &report.Transfers[i]
		if t.Key, t.State, t.Tx, t.Note = l.hold.Key, l.hold.State, l.hold.Tx, l.hold.Note; t.State != spend.Settled {
			report.Outcome, report.Reason = Unfinished, "transfer_failed"
		}
	}
	return report
}

// log reports whether the UBI ledger had not heard this yet.
func (p *Payer) log(ctx context.Context, report Report) (news bool, err error) {
	v, err := p.Engine.Store.Read(ctx, spend.Query{Account: p.Engine.Account})
	if err != nil {
		return false, err
	}
	return p.audit(ctx, report, v.Now)
}

// close ends the work on r, unless it has moved to another stage meanwhile.
func (p *Payer) close(ctx context.Context, r record) error {
	_, err := p.edit(ctx, r.Tx, func(current *record) bool {
		was := current.open
		current.open = false
		return was && current.Stage == r.Stage && current.Reason == r.Reason
	})
	return err
}

// carryOut does what a stored record says, and logs it. The log comes before
// the record is closed, so a crash between them loses no line.
func (p *Payer) carryOut(ctx context.Context, r record, asked bool) (Report, error) {
	if r.Stage == skipped {
		report := r.report(Skipped)
		if _, err := p.log(ctx, report); err != nil {
			return report, err
		}
		return report, p.close(ctx, r)
	}
	legs, err := p.legs(ctx, r)
	if err != nil {
		return r.report(Unfinished), err
	}
	wasDone := r.progress(legs).Outcome == Done
	var sendErr error
	if !p.DryRun {
		sendErr = p.send(ctx, r, legs, asked)
		if legs, err = p.legs(ctx, r); err != nil {
			return r.report(Unfinished), errors.Join(sendErr, err)
		}
	}
	report := r.progress(legs)
	inFlight := slices.ContainsFunc(legs, func(l leg) bool { return l.hold.State == spend.Signed })
	news := false
	if !p.DryRun && !inFlight {
		if news, err = p.log(ctx, report); err != nil {
			return report, err
		}
	}
	// The record stays open while a reorg could still undo a transfer.
	if !p.DryRun && !slices.ContainsFunc(legs, func(l leg) bool { return !l.hold.Final || l.hold.State == spend.Reverted }) {
		err = p.close(ctx, r)
	}
	switch {
	case report.Outcome != Done:
		return report, errors.Join(unpaid(report, sendErr), err)
	case wasDone && asked:
		report.Outcome, report.Reason = Skipped, alreadyDistributed
	case wasDone && !news:
		return Report{}, err
	}
	return report, err
}

func unpaid(report Report, sendErr error) error {
	missing := slices.DeleteFunc(slices.Clone(report.Transfers), func(t Transfer) bool { return t.State == spend.Settled })
	why := cmp.Or(missing[0].Note, string(missing[0].State), "not reserved")
	if sendErr != nil && missing[0].Note == "" {
		why = sendErr.Error()
	}
	return fmt.Errorf("UBI of wake %s is unfinished: %d of %d transfers are not paid, the first to %s: %s",
		report.Wake, len(missing), len(report.Transfers), missing[0].To, why)
}

// send has the engine work on every leg. A reverted one is tried again once no
// reorg can make it succeed after all, and one that an operator released only
// if asked.
func (p *Payer) send(ctx context.Context, r record, legs []leg, asked bool) error {
	var requests, reserved []spend.Request
	for _, l := range legs {
		switch state := l.hold.State; {
		case state == spend.Reverted && l.hold.Final || state == spend.Released && asked:
			requests = append(requests, r.request(l.share, l.try+1))
		case state == "":
			requests = append(requests, r.request(l.share, l.try))
		case !l.hold.Final:
			requests, reserved = append(requests, l.hold.Request), append(reserved, l.hold.Request)
		}
	}
	if requests == nil {
		return nil
	}
	if !r.open {
		if _, err := p.edit(ctx, r.Tx, func(current *record) bool { current.open = true; return true }); err != nil {
			return err
		}
	}
	_, err := p.Engine.Send(ctx, requests...)
	if _, refused := errors.AsType[*spend.RefusedError](err); refused && reserved != nil {
		_, again := p.Engine.Send(ctx, reserved...)
		return errors.Join(err, again)
	}
	return err
}
