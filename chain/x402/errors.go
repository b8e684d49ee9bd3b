package x402

import (
	"errors"
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
)

// refuse is a refusal of the transport's own, in the same form as the guard's.
func (p *purchase) refuse(reason guard.Reason, detail string) error {
	return p.fail(&spend.RefusedError{Verdict: guard.Verdict{Reason: reason, Detail: detail}})
}

func (p *purchase) fail(err error) error {
	return &Error{Reason: reasonOf(err), Hold: p.latestHold(), Err: err}
}

func reasonOf(err error) guard.Reason {
	refusal, refused := errors.AsType[*spend.RefusedError](err)
	switch {
	case refused:
		return refusal.Verdict.Reason
	case errors.Is(err, spend.ErrPaid):
		return AlreadyPaid
	case errors.Is(err, spend.ErrNotPaid):
		return KeyUsedUp
	case errors.Is(err, spend.ErrKeyReused):
		return KeyReused
	}
	return guard.Failed(err).Reason
}

// noReply is the error of a request that failed with the payment in it.
func (p *purchase) noReply(cause error) error {
	hold := p.latestHold()
	err := fmt.Errorf("%s: %s USDC was paid, but the reply was lost: %w", hold.Key, hold.Cost, cause)
	if hold.State != spend.Settled {
		err = fmt.Errorf("%s: %w: the reply was lost, and the seller can take the payment until %s: %w",
			hold.Key, spend.ErrOpen, hold.LiveUntil().UTC().Format(time.RFC3339), cause)
	}
	return &Error{Reason: NoReply, Hold: hold, Err: err}
}
