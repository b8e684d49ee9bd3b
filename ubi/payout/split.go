package payout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
)

const alreadyDistributed = "already_distributed"

// start decides on the income e, unless that is done, and queues its shares.
// asked means that someone asked for this payout, through Pay.
func (w work) start(ctx context.Context, r record, e ledger.Entry, wakes []string, asked bool) job {
	if r.Stage == frozen {
		return w.queue(ctx, r, asked)
	}
	var before mark
	if asked {
		onProfit, asOf, err := w.isForProfit(ctx, r, e)
		if err != nil {
			return job{err: err}
		}
		if onProfit {
			return job{report: sharedOnProfit(r.Tx, e.Wake)}
		}
		before = asOf
	}
	decision, notes, err := w.decide(ctx, r, e, wakes, asked)
	switch {
	case err != nil:
		decision.Reason = "not_split"
		decision.Detail = err.Error()
		decision.Plan.Shares = nil
		return job{report: decision.report(Unfinished), err: fmt.Errorf("UBI of wake %s is not paid: %w", e.Wake, err)}
	case w.DryRun:
		report := decision.dryReport()
		report.Notes = notes
		_, err = w.log(ctx, report)
		return job{report: report, err: err}
	case decision.waits:
		return w.wait(ctx, decision, r.Since)
	}
	r, err = w.storeDecision(ctx, &decision, asked, before)
	if err != nil {
		return job{report: decision.report(Unfinished), err: err}
	}
	j := w.queue(ctx, r, asked)
	j.notes = notes
	return j
}

// wait leaves a payout owed, and notes what for.
func (p *Payer) wait(ctx context.Context, decision record, since time.Time) job {
	decision.Since = since
	report := decision.owedReport()
	_, err := p.edit(ctx, decision.Tx, func(current *record) bool {
		if current.Stage != owed || current.Reason == decision.Reason {
			return false
		}
		current.Reason = decision.Reason
		current.Detail = decision.Detail
		current.ShareBPS = decision.ShareBPS
		current.Plan = decision.Plan // which has the pool, and no shares
		return true
	})
	if err == nil {
		_, err = p.log(ctx, report)
	}
	return job{report: report, err: err}
}

// storeDecision returns the record that stands. If several processes decide at
// once, the first to store its split wins. One that was asked for is not stored if a
// payout on profit came after the mark before, since that may have shared the income.
func (p *Payer) storeDecision(ctx context.Context, decision *record, asked bool, before mark) (record, error) {
	overtaken := false
	r, err := p.editWithMark(ctx, decision.Tx, func(current *record, now mark) bool {
		overtaken = asked && now.Number != before.Number
		undecided := current.Stage == owed || asked && current.Stage != frozen
		if !undecided || overtaken {
			return false
		}
		decision.Version = current.Version
		decision.Since = current.Since
		decision.open = true
		*current = *decision
		return true
	})
	if err == nil && overtaken {
		err = errOvertaken
	}
	return r, err
}

// decide gives a frozen or a skipped record. An error leaves the income as it was.
func (w work) decide(ctx context.Context, r record, e ledger.Entry, wakes []string, asked bool) (d record, notes []string, err error) {
	d = record{Stage: frozen, Tx: r.Tx, Wake: e.Wake}
	terms, err := w.termsOf(r)
	if err != nil {
		return d, nil, err
	}
	d.ShareBPS = terms.ShareBPS
	e, err = w.withClaimedCost(ctx, r.Tx, e)
	if err != nil {
		return d, nil, err
	}
	if !e.Net.IsPositive() {
		return d.skip(notProfitable, "its cost was as much as it brought"), nil, nil
	}
	takenBack, err := w.incomes.TakenBack(ctx, r.Tx)
	if err != nil {
		return d, nil, err
	}
	e.Net = e.Net.Sub(takenBack)
	if !e.Net.IsPositive() {
		return d.skip(notProfitable, "its income was taken back"), nil, nil
	}
	if err := w.split(&d, e.Net, terms); err != nil {
		return d, nil, err
	}

	before, err := w.readHistory(ctx, r.Tx, wakes)
	switch {
	case err != nil:
		return d, nil, err
	case before.done:
		return d.skip(alreadyDistributed, ""), nil, nil
	case d.Plan.Shares == nil:
		return d.skip(string(d.Plan.Skip), ""), nil, nil
	}
	if err := before.doubt(asked); err != nil {
		return d, nil, err
	}
	notes = before.notes()

	// The split so far took the ledger's word. Only what the chain shows is shared.
	var block uint64
	if !w.DryRun {
		tx, _ := debt.Transfer(r.Tx)
		receipt, err := w.Reader.Receipt(ctx, tx)
		if err != nil {
			return d, nil, fmt.Errorf("its income %s is not verified: %w", r.Tx, err)
		}
		block = receipt.Block
		net := decimal.Min(e.Net, inflow.Brought(receipt, w.wallet(), e).Sub(decimal.Max(e.Cost, decimal.Zero)))
		if !net.IsPositive() {
			return d.skip(notProfitable, "the chain shows no such income"), notes, nil
		}
		if err := w.split(&d, net, terms); err != nil {
			return d, nil, err
		}
		if d.Plan.Shares == nil {
			return d.skip(string(d.Plan.Skip), ""), notes, nil
		}
	}

	d.Plan = withoutPaid(d.Plan, before)
	if len(d.Plan.Shares) == 0 {
		return d.skip(alreadyDistributed, ""), notes, nil
	}
	if w.DryRun {
		return d, notes, nil
	}
	reason, detail, err := w.whyUnaffordable(ctx, d, before, block)
	if reason != "" {
		d.waits = r.Stage == owed
		return d.skip(reason, detail), notes, nil
	}
	return d, notes, err
}

// withClaimedCost is e less the cost of a claim that came after e was found, which
// has a line of its own.
func (p *Payer) withClaimedCost(ctx context.Context, name string, e ledger.Entry) (ledger.Entry, error) {
	if !e.Found {
		return e, nil
	}
	line, _, err := p.Ledger.Find(ctx, ledger.Entry{Wallet: p.wallet(), FillID: debt.CostOf(debt.Transfer(name))}.ID())
	cost := decimal.Max(line.Cost, decimal.Zero)
	e.Cost = e.Cost.Add(cost)
	e.Net = e.Net.Sub(cost)
	return e, err
}

// termsOf is the terms that r was noted with, or else today's.
func (p *Payer) termsOf(r record) (ubi.Terms, error) {
	if r.Terms != nil {
		return *r.Terms, nil
	}
	return p.terms()
}

// split sets d's plan to the shares of net, which is rounded down to a millionth.
func (p *Payer) split(d *record, net decimal.Decimal, terms ubi.Terms) error {
	units, err := chain.ToUnits(decimal.Max(net, decimal.Zero).RoundFloor(6))
	if err != nil {
		return err
	}
	d.Plan, err = ubi.Split(units, p.wallet(), terms)
	return err
}

// skip is r with nothing to pay, for a reason.
func (r record) skip(reason, detail string) record {
	r.Stage = skipped
	r.Reason = reason
	r.Detail = detail
	r.Plan.Shares = nil
	return r
}

// withoutPaid drops those who had their share from another tool. If the list has
// changed since, the rest get less, so that the sum stays within the plan's.
func withoutPaid(plan ubi.Plan, before history) ubi.Plan {
	if len(before.paid) == 0 {
		return plan
	}
	left := plan.Total().USDC()
	alreadyPaid := map[string]bool{}
	for _, payment := range before.paid {
		left = left.Sub(payment.Amount)
		alreadyPaid[payment.Payee] = true
	}
	plan.Shares = slices.DeleteFunc(plan.Shares, func(s ubi.Share) bool { return alreadyPaid[s.To] })
	budget, _ := chain.ToUnits(left) // zero if more than all is paid already
	for i := range plan.Shares {
		share := &plan.Shares[i]
		if share.Creator {
			share.Amount = min(share.Amount, budget)
			budget -= share.Amount
			continue
		}
		plan.Each = min(plan.Each, budget/chain.Units(len(plan.Shares)-i))
		share.Amount = plan.Each
		budget -= plan.Each
	}
	plan.Shares = slices.DeleteFunc(plan.Shares, func(s ubi.Share) bool { return s.Amount == 0 })
	return plan
}

// whyUnaffordable gives a reason to skip d, if the guard or the balance has one.
func (p *Payer) whyUnaffordable(ctx context.Context, d record, before history, block uint64) (reason, detail string, err error) {
	if err := p.Engine.Adopt(ctx, before.foreign...); err != nil {
		return "", "", err
	}
	deliveries, err := p.deliveries(ctx, d)
	if err != nil {
		return "", "", err
	}
	err = p.Engine.Check(ctx, d.newTries(deliveries, true)...)
	if refusal, ok := errors.AsType[*spend.RefusedError](err); ok && refusal.Verdict.Reason != guard.Undecided {
		return strings.ReplaceAll(string(refusal.Verdict.Reason), "-", "_"), refusal.Verdict.String(), nil
	}
	if err != nil {
		return "", "", err
	}
	balance, err := p.Reader.Balance(ctx, p.wallet(), block)
	if total := d.Plan.Total(); err == nil && balance < total {
		return "insufficient_balance", fmt.Sprintf("the wallet has %s USDC, and the payout is %s", balance.USDC(), total.USDC()), nil
	}
	return "", "", err
}
