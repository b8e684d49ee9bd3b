package spend

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/inflow"
)

// maxMisses is how many rounds must fail to verify an income before its shares
// are left for a later run. A node that lags gets that long to catch up.
const maxMisses = 3

// withholdUnfunded blocks each UBI share that is about to be signed or sent, and
// whose income is gone. It reports whether it knows that of every share; if not,
// nothing is sent in this round.
func (r *run) withholdUnfunded(ctx context.Context, o observation) (decided bool) {
	decided = true
	r.withheld = nil
	answers := map[string]error{} // by income
	for _, h := range o.holds {
		share, isShare := h.share()
		if !isShare || !o.unpaid(h) {
			continue
		}
		err, asked := answers[share.Income]
		if !asked {
			err = r.checkIncome(ctx, share.Income)
			answers[share.Income] = err
		}
		switch {
		case err == nil:
		case errors.Is(err, inflow.ErrTakenBack), r.misses[share.Income] >= maxMisses:
			r.block(err, h)
			if nonce, has := h.nonce(); has {
				r.withheld = append(r.withheld, nonce)
			}
		default:
			r.problems[h.Key] = err
			r.railFailed = true
			decided = false
		}
	}
	return decided
}

// endIfTakenBack fills the nonce of a plain transfer whose income was taken back.
// An authorization expires, but nothing else would ever close this hold.
func (r *run) endIfTakenBack(ctx context.Context, h Hold, o observation) error {
	nonce, signed := h.nonce()
	if !signed || h.authorized() || !errors.Is(r.problems[h.Key], inflow.ErrTakenBack) {
		return nil
	}
	return r.fillGap(ctx, nonce, o)
}

func (r *run) checkIncome(ctx context.Context, payout string) error {
	err := r.checkIncomesOf(ctx, payout)
	if err != nil {
		r.misses[payout]++
	}
	return err
}

func (r *run) checkIncomesOf(ctx context.Context, payout string) error {
	check := r.CheckIncome
	if reader, reads := r.Rail.(inflow.Receipts); reads && check == nil {
		check = (&inflow.Incomes{Wallet: r.Account.Wallet, Chain: reader}).Check
	}
	if check == nil {
		return nil
	}
	if !debt.IsOfProfit(payout) {
		return check(ctx, payout)
	}
	key := debt.MemoPrefix + payout
	v, err := r.Store.Read(ctx, Query{Account: r.Account, Memos: []string{key}})
	if err != nil {
		return err
	}
	var exposed debt.Exposed
	if json.Unmarshal(v.Memos[key].Body, &exposed) != nil {
		return fmt.Errorf("the journal has no record of the payout %s", payout)
	}
	for _, income := range exposed.Incomes {
		if err := check(ctx, income); err != nil {
			return err
		}
	}
	return nil
}
