package payout

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
)

const alreadyDistributed = "already_distributed"

// start decides on the income e, unless that is done, and carries the decision
// out. If several processes decide at once, the first to store its split wins.
func (p *Payer) start(ctx context.Context, r record, e ledger.Entry, wakes []string, asked bool) (Report, error) {
	if r.Stage == frozen {
		return p.carryOut(ctx, r, asked)
	}
	decision, notes, err := p.decide(ctx, r, e, wakes, asked)
	if err != nil {
		decision.Reason, decision.Detail, decision.Plan.Shares = "not_split", err.Error(), nil
		return decision.report(Unfinished), fmt.Errorf("UBI of wake %s is not paid: %w", e.Wake, err)
	}
	var report Report
	if p.DryRun {
		if report = decision.report(Skipped); decision.Stage == frozen {
			report.Outcome, report.Reason = Dry, string(Dry)
		}
		_, err = p.log(ctx, report)
	} else {
		r, err = p.edit(ctx, r.Tx, func(current *record) bool {
			if current.Stage == frozen || current.Stage != owed && !asked {
				return false
			}
			decision.Version, decision.Since, decision.open = current.Version, current.Since, true
			*current = decision
			return true
		})
		if err != nil {
			return decision.report(Unfinished), err
		}
		report, err = p.carryOut(ctx, r, asked)
	}
	report.Notes = notes
	return report, err
}

// decide gives a frozen or a skipped record. An error leaves the income as it was.
func (p *Payer) decide(ctx context.Context, r record, e ledger.Entry, wakes []string, asked bool) (d record, notes []string, err error) {
	d = record{Stage: frozen, Tx: r.Tx, Wake: e.Wake}
	skip := func(reason, detail string) (record, []string, error) {
		d.Stage, d.Reason, d.Detail, d.Plan.Shares = skipped, reason, detail, nil
		return d, notes, nil
	}
	if r.Terms == nil {
		terms, err := p.terms()
		if err != nil {
			return d, nil, err
		}
		r.Terms = &terms
	}
	d.ShareBPS = r.Terms.ShareBPS
	split := func(net decimal.Decimal) error {
		units, err := chain.ToUnits(decimal.Max(net, decimal.Zero).RoundFloor(6))
		if err == nil {
			d.Plan, err = ubi.Split(units, p.wallet(), *r.Terms)
		}
		return err
	}
	if err := split(e.Net); err != nil {
		return d, nil, err
	}

	var before past
	err = p.Log.Update(ctx, func(log io.Reader) (_ []byte, err error) {
		before, err = readPast(log, p.wallet(), r.Tx, wakes)
		return nil, err
	})
	switch {
	case err != nil:
		return d, nil, err
	case before.done:
		return skip(alreadyDistributed, "")
	case d.Plan.Shares == nil:
		return skip(string(d.Plan.Skip), "")
	case before.named != nil || asked && before.nameless != nil:
		return d, nil, fmt.Errorf("the UBI ledger cannot be read at line %s, which may be the record of this payout; look the wallet's transfers up, then mend or remove that line", list(append(before.named, before.nameless...)))
	case before.unreadable != nil:
		notes = append(notes, fmt.Sprintf("the UBI ledger cannot be read at line %s", list(before.unreadable)))
	}
	if before.timedOut {
		notes = append(notes, "another tool began this payout; a transfer that it sent and did not log is not known here")
	}

	var block uint64
	if !p.DryRun {
		receipt, err := p.Reader.Receipt(ctx, r.Tx)
		if err != nil {
			return d, nil, fmt.Errorf("its income %s is not verified: %w", r.Tx, err)
		}
		net := decimal.Min(e.Net, receipt.Change(p.wallet()).Sub(decimal.Max(e.Cost, decimal.Zero)))
		if block = receipt.Block; !net.IsPositive() {
			return skip("funding_not_profitable", "the chain shows no such income")
		}
		if err := split(net); err != nil {
			return d, nil, err
		}
		if d.Plan.Shares == nil {
			return skip(string(d.Plan.Skip), "")
		}
	}
	if d.Plan = without(d.Plan, before); len(d.Plan.Shares) == 0 {
		return skip(alreadyDistributed, "")
	}
	if p.DryRun {
		return d, notes, nil
	}
	reason, detail, err := p.affordable(ctx, d, before, block)
	if reason != "" {
		return skip(reason, detail)
	}
	return d, notes, err
}

func list(numbers []int) string {
	slices.Sort(numbers)
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers[:min(len(numbers), 10)]), "[]"), " ", ", ")
}

// without drops those who had their share from another tool. If the list has
// changed since, the rest get less, so that the sum stays within the plan's.
func without(plan ubi.Plan, before past) ubi.Plan {
	if len(before.paid) == 0 {
		return plan
	}
	left, had := plan.Total().USDC(), map[string]bool{}
	for _, payment := range before.paid {
		left, had[payment.Payee] = left.Sub(payment.Amount), true
	}
	plan.Shares = slices.DeleteFunc(plan.Shares, func(s ubi.Share) bool { return had[s.To] })
	budget, _ := chain.ToUnits(left) // zero if more than all is paid already
	for i := range plan.Shares {
		share := &plan.Shares[i]
		if share.Creator {
			share.Amount = min(share.Amount, budget)
			budget -= share.Amount
			continue
		}
		plan.Each = min(plan.Each, budget/chain.Units(len(plan.Shares)-i))
		share.Amount, budget = plan.Each, budget-plan.Each
	}
	plan.Shares = slices.DeleteFunc(plan.Shares, func(s ubi.Share) bool { return s.Amount == 0 })
	return plan
}

// affordable gives a reason to skip d, if the guard or the balance has one.
func (p *Payer) affordable(ctx context.Context, d record, before past, block uint64) (reason, detail string, err error) {
	if err := p.Engine.Adopt(ctx, before.foreign...); err != nil {
		return "", "", err
	}
	var requests []spend.Request
	for _, share := range d.Plan.Shares {
		requests = append(requests, d.request(share, 1))
	}
	err = p.Engine.Check(ctx, requests...)
	if refusal, ok := errors.AsType[*spend.RefusedError](err); ok && refusal.Verdict.Reason != guard.Undecided {
		return strings.ReplaceAll(string(refusal.Verdict.Reason), "-", "_"), refusal.Error(), nil
	} else if err != nil {
		return "", "", err
	}
	balance, err := p.Reader.Balance(ctx, p.wallet(), block)
	if total := d.Plan.Total(); err == nil && balance < total {
		return "insufficient_balance", fmt.Sprintf("the wallet has %s USDC, and the payout is %s", balance.USDC(), total.USDC()), nil
	}
	return "", "", err
}

// Adopt makes the payouts that another tool logged count against the wallet's
// spendable net. Every payout does this first; a host that only makes paid
// calls does it on starting.
func (p *Payer) Adopt(ctx context.Context) error {
	var before past
	err := p.Log.Update(ctx, func(log io.Reader) (_ []byte, err error) {
		before, err = readPast(log, p.wallet(), "", nil)
		return nil, err
	})
	if err != nil {
		return err
	}
	return p.Engine.Adopt(ctx, before.foreign...)
}
