package spend

import (
	"context"
	"errors"

	"github.com/wakepurse/wakepurse/internal/debt"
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
		case errors.Is(err, debt.ErrTakenBack), r.misses[share.Income] >= maxMisses:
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
	if !signed || h.authorized() || !errors.Is(r.problems[h.Key], debt.ErrTakenBack) {
		return nil
	}
	return r.fillGap(ctx, nonce, o)
}

func (r *run) checkIncome(ctx context.Context, tx string) error {
	check := r.CheckIncome
	if reader, reads := r.Rail.(debt.Receipts); reads && check == nil {
		check = (&debt.Incomes{Wallet: r.Account.Wallet, Chain: reader}).Check
	}
	if check == nil {
		return nil
	}
	err := check(ctx, tx)
	if err != nil {
		r.misses[tx]++
	}
	return err
}
