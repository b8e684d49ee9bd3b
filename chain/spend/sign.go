package spend

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/debt"
)

// maxAttempts bounds the transactions of one hold, and so its record.
const maxAttempts = 200

// sign has the rail sign, outside the lock, and then stores the attempt. It
// returns only an attempt that is durable; any other is dropped unsent, and so
// never existed. If the rail or the guard refuses, h is blocked and there is
// neither an attempt nor an error. Nor is there if the debt is paid already.
func (r *run) sign(ctx context.Context, h Hold, order chain.Order) (*chain.Attempt, error) {
	attempt, err := r.signOnRail(ctx, h, order)
	if errors.Is(err, chain.ErrRejected) {
		r.block(err, h)
		return nil, nil
	}
	if err != nil {
		r.problems[h.Key] = err
		r.railFailed = true
		return nil, errEndRound
	}

	attempt, err = r.storeAttempt(ctx, h, attempt, order.Replaces != nil)
	if refusal, ok := errors.AsType[*RefusedError](err); ok {
		r.block(refusal, h)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	r.nonces.add(attempt)
	r.nonces.attempts++
	delete(r.problems, h.Key)
	r.progress++
	if attempt.Dead {
		return nil, nil // the token has used the nonce, as the next round will find
	}
	return &attempt, nil
}

func (r *run) signOnRail(ctx context.Context, h Hold, order chain.Order) (chain.Attempt, error) {
	if len(h.Attempts) >= maxAttempts {
		return chain.Attempt{}, fmt.Errorf("%w: it was signed %d times already", chain.ErrRejected, maxAttempts)
	}
	order.Payee = h.Payee
	order.Amount = h.Amount
	order.Data = h.Data
	if len(h.Attempts) == 0 || h.authorized() { // a plain transfer finishes as it began
		order.TokenNonce = debt.Nonce(h.Key, h.Payee, h.Task)
		order.AuthorizationOnly = h.State == Signed || order.Replaces != nil
	}
	return r.Rail.Sign(ctx, order)
}

// storeAttempt adds an attempt to h, and returns it as stored. It ends the round
// instead if the hold, or the attempt's nonce, went to another process meanwhile.
func (r *run) storeAttempt(ctx context.Context, h Hold, attempt chain.Attempt, replacement bool) (chain.Attempt, error) {
	q := r.withStanding(r.query(h.Key), h.Source)
	q.Unfinished = !r.nonces.storeCounts
	onlyRepriced := replacement && h.State == Signed
	if onlyRepriced {
		q.Unbooked = true // only the switch can stop it, so the ledger is not needed
	}
	err := r.Store.Update(ctx, q, func(v View) (Change, error) {
		// Where there is a count, it decides: the holds leave out what is final.
		r.nonces.storeCounts = v.Attempts != 0
		if q.Unfinished && !r.nonces.storeCounts {
			r.nonces = reservedBy(maps.Values(v.Holds), 0)
		}
		current := v.Holds[h.Key]
		nonceTaken := !replacement && !r.nonces.free(attempt, r.noncesToAvoid(h), v)
		if !unchanged(h, current) || current.expired(v.Now) || nonceTaken {
			return Change{}, errEndRound
		}

		verdict := switchVerdict(v)
		if verdict.Allowed && !onlyRepriced {
			// The hold is among what is committed, so this asks whether the
			// books still cover it.
			verdict = r.Policy.Allow(guard.Payment{Source: h.Source}, v.Standing)
		}
		if !verdict.Allowed {
			return Change{}, &RefusedError{verdict}
		}

		attempt.SignedAt = v.Now
		attempt.Dead = attempt.ID == "" && attempt.Authorization != nil
		current.State = Signed
		current.Note = ""
		current.Attempts = append(slices.Clone(current.Attempts), attempt)
		return Change{Holds: []Hold{current}}, nil
	})
	return attempt, err
}
