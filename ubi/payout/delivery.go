package payout

import (
	"context"
	"slices"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ubi"
)

// delivery is a share and its latest try. A share gets a further try, under a
// further key, only after the one before it has ended with nothing paid.
type delivery struct {
	share   ubi.Share
	hold    spend.Hold // no State before it is reserved
	nextTry int        // the first whose key is free
}

func (d delivery) inFlight() bool { return d.hold.State == spend.Signed }

func (d delivery) unpaid() bool { return d.hold.State != spend.Settled }

// unfinished is true while its hold is open, or a reorg could undo it.
func (d delivery) unfinished() bool { return d.hold.State != "" && !d.hold.Final }

// needsTry is true of a share that was never reserved, and of a reverted one once
// no reorg can make it succeed after all. One that an operator released is tried
// again only if asked.
func (d delivery) needsTry(asked bool) bool {
	state := d.hold.State
	return state == "" || state == spend.Reverted && d.hold.Final || state == spend.Released && asked
}

func (r record) request(share ubi.Share, try int) spend.Request {
	key := debt.Share{Income: r.Tx, Payee: share.To, Creator: share.Creator}.Key(try)
	return spend.Request{Key: key, Payee: share.To, Amount: share.Amount.USDC(), Task: debt.Task}
}

func (r record) newTries(deliveries []delivery, asked bool) (requests []spend.Request) {
	for _, d := range deliveries {
		if d.needsTry(asked) {
			requests = append(requests, r.request(d.share, d.nextTry))
		}
	}
	return requests
}

// deliveries finds the latest try of each share. It passes over a hold that
// someone else made under a share's key.
func (p *Payer) deliveries(ctx context.Context, r record) ([]delivery, error) {
	deliveries := make([]delivery, len(r.Plan.Shares))
	for i, share := range r.Plan.Shares {
		deliveries[i] = delivery{share: share, nextTry: 1}
	}
	for try := 1; ; try++ {
		keys := make([]string, len(deliveries))
		for i, share := range r.Plan.Shares {
			keys[i] = r.request(share, try).Key
		}
		holds, err := p.Engine.Holds(ctx, keys...)
		if err != nil || len(holds) == 0 {
			return deliveries, err
		}
		for i, key := range keys {
			hold, known := holds[key]
			if known {
				deliveries[i].nextTry = try + 1
			}
			if _, isShare := debt.ShareOf(key, hold.Payee, hold.Task); isShare && hold.Kind == spend.Transfer {
				deliveries[i].hold = hold
			}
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
		t.FoundOnChain = d.hold.FoundOnChain
		t.AmountUnknown = d.hold.AmountUnknown
		if paid, err := chain.ToUnits(d.hold.Cost); err == nil && !d.unpaid() && paid != t.units {
			t.Amount = paid.USDC()
			t.units = paid
		}
	}
	if slices.ContainsFunc(deliveries, delivery.unpaid) {
		report.Outcome = Unfinished
		report.Reason = "transfer_failed"
	}
	return report
}
