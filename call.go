package wakepurse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/grace"
)

var (
	// ErrReservedBefore means that a key has a hold already, from another worker
	// or from before a crash. The call must not be made again.
	ErrReservedBefore = errors.New("was reserved before")
	// ErrNotCharged is for the function given to Spend, to say that it failed and
	// surely cost nothing.
	ErrNotCharged = errors.New("nothing was charged")
)

// closeGrace is how long Spend still tries to close a hold once its context has ended.
const closeGrace = 2 * time.Second

// Spend makes a paid call at most once for request.Key, and only if the guard
// allows request.Amount, the most that it can cost. What call returns decides
// what becomes of the hold:
//
//   - No error, or a cost above zero: it is settled, and the cost is booked.
//   - An error that wraps [ErrNotCharged]: it is released, and its key is used up.
//   - Any other error: the provider may have charged. The hold stays open, and
//     counts in full, until someone who knows settles or releases it.
//
// It returns the hold as it then stands, and call's error if there was one.
func (p *Purse) Spend(ctx context.Context, request spend.Request, call func(context.Context) (cost decimal.Decimal, err error)) (spend.Hold, error) {
	if call == nil {
		return spend.Hold{}, errors.New("there is no function to call")
	}
	hold, err := p.Reserve(ctx, request)
	if err != nil {
		return hold, err
	}
	cost, callErr := decimal.Zero, ctx.Err()
	if callErr == nil {
		cost, callErr = call(ctx)
	} else {
		callErr = fmt.Errorf("the call was not made, so %w: %w", ErrNotCharged, callErr)
	}

	// What happened is booked even while the host shuts down.
	closing, cancel := grace.Extend(ctx, closeGrace)
	defer cancel()

	var closed spend.Hold
	switch {
	case callErr == nil || cost.IsPositive():
		closed, err = p.Settle(closing, request.Key, cost)
	case errors.Is(callErr, ErrNotCharged):
		closed, err = p.Release(closing, request.Key)
	default:
		return hold, fmt.Errorf("%s: %w: %w", request.Key, spend.ErrOpen, callErr)
	}
	if err != nil {
		return hold, errors.Join(callErr, fmt.Errorf("%s was called at a cost of %s USDC, and %w: %w", request.Key, cost, spend.ErrOpen, err))
	}
	return closed, callErr
}

// Reserve sets aside the most that a paid call may cost. Make the call only if
// the error is nil, and then Settle or Release. With [ErrReservedBefore], the
// hold says what came of the first time.
func (p *Purse) Reserve(ctx context.Context, request spend.Request) (spend.Hold, error) {
	e, err := p.engine()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return spend.Hold{}, err
	}
	if err := p.prepareToReserve(ctx, e); err != nil {
		return spend.Hold{}, err
	}
	hold, fresh, err := e.Reserve(ctx, request)
	if err != nil {
		p.explainRefusal(ctx, err)
		p.parts.Logger.InfoContext(ctx, "refused", "key", request.Key, "reason", verdictOf(err).Reason)
		return spend.Hold{}, err
	}
	if !fresh {
		return hold, fmt.Errorf("%s %w and is %s: do not make the call again", request.Key, ErrReservedBefore, hold.State)
	}
	p.logHold(ctx, hold)
	return hold, nil
}

// Settle closes a call's hold and books its real cost: once, however often it is
// repeated. A cost above the hold is booked too, since it happened. If the
// wallet then halts, the kill switch is turned on and the owner is told.
func (p *Purse) Settle(ctx context.Context, key string, cost decimal.Decimal) (spend.Hold, error) {
	e, err := p.engine()
	if err != nil {
		return spend.Hold{}, err
	}
	hold, err := e.Settle(ctx, key, cost)
	if err != nil {
		return spend.Hold{}, err
	}
	p.logHold(ctx, hold)
	if hold.Cost.GreaterThan(hold.Amount) { // the guard had allowed no more than the hold
		if v := p.mayWake(ctx); !v.Allowed {
			p.tellOfHalt(ctx, p.Wallet(), v)
		}
	}
	return hold, nil
}

// Release gives up a hold that nothing can be paid from: a call that was not
// made, or a transfer, of any account, that has no live transaction.
func (p *Purse) Release(ctx context.Context, key string) (spend.Hold, error) {
	if err := p.needBooks(); err != nil {
		return spend.Hold{}, err
	}
	engines, openErr := p.allEngines(ctx, p.engine)
	for _, e := range engines {
		hold, err := releaseIfKnown(ctx, e, key)
		if errors.Is(err, spend.ErrNoHold) {
			continue
		}
		if err != nil {
			return spend.Hold{}, err
		}
		p.logHold(ctx, hold)
		return hold.WithoutSignedBytes(), nil
	}
	if engines == nil {
		openErr = cmp.Or(openErr, p.needWallet())
	}
	return spend.Hold{}, cmp.Or(openErr, fmt.Errorf("%s: %w", key, spend.ErrNoHold))
}

// releaseIfKnown looks first, so that it creates no journal for an account that has none.
func releaseIfKnown(ctx context.Context, e *spend.Engine, key string) (spend.Hold, error) {
	found, err := e.Holds(ctx, key)
	if len(found) == 0 {
		return spend.Hold{}, cmp.Or(err, spend.ErrNoHold)
	}
	return e.Release(ctx, key)
}

func (p *Purse) logHold(ctx context.Context, h spend.Hold) {
	p.parts.Logger.InfoContext(ctx, "hold "+string(h.State), "key", h.Key, "asset", h.Asset, "amount", h.Amount, "cost", h.Cost)
}
