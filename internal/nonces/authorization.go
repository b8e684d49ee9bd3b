package nonces

import (
	"context"
	"slices"

	"github.com/wakepurse/wakepurse/chain"
)

// authorization probes the attempts that share one token nonce. The token says
// whether it is paid. Receipts and logs only add by whom.
func (p *prober) authorization(ctx context.Context, attempts []chain.Attempt) (chain.Evidence, error) {
	latest, err := p.head(ctx, chain.Latest)
	if err != nil {
		return chain.Evidence{}, err
	}
	used, err := p.node.Used(ctx, latest.Number, attempts[0].Authorization.Nonce)
	switch {
	case err != nil:
		return chain.Evidence{}, err
	case used:
		return p.used(ctx, latest, attempts)
	}
	return p.unused(ctx, latest, attempts)
}

func (p *prober) used(ctx context.Context, latest Block, attempts []chain.Attempt) (chain.Evidence, error) {
	id, receipt, err := p.minedOf(ctx, attempts, succeeded)
	if err != nil {
		return chain.Evidence{}, err
	}
	if id != "" {
		return p.landed(ctx, id, receipt)
	}
	use, err := p.node.UseOf(ctx, latest.Number, attempts[0].Authorization.Nonce)
	if err != nil { // many nodes serve no logs, or no old ones
		return p.usedUnseen(ctx, latest, attempts)
	}
	if isAmong(use.Tx, attempts) && !use.Cancelled {
		return p.landed(ctx, use.Tx, use.Receipt)
	}
	return p.usedByAnother(ctx, use)
}

// usedByAnother is the evidence of a use in a transaction that is not ours.
func (p *prober) usedByAnother(ctx context.Context, use Use) (chain.Evidence, error) {
	e, err := p.landed(ctx, use.Tx, use.Receipt)
	switch {
	case use.Cancelled && e.Final:
		return chain.Evidence{Outcome: chain.Cancelled, Detail: "transaction " + use.Tx + " cancelled its authorization"}, err
	case use.Cancelled:
		return chain.Evidence{Outcome: chain.Included}, err
	}
	return chain.Evidence{Outcome: e.Outcome, ID: e.ID, Block: e.Block, Final: e.Final, Detail: e.Detail, Found: true, Amount: use.Amount}, err
}

// usedUnseen is the evidence on a used nonce of which no receipt or log is to be had.
func (p *prober) usedUnseen(ctx context.Context, latest Block, attempts []chain.Attempt) (chain.Evidence, error) {
	e, err := p.settledness(ctx, func(head Block) (bool, error) {
		block := head.Number
		// Once head is past the expiry, no later block can have a use of ours. So the
		// latest state answers for it, which serves a node that keeps no older one.
		if !head.Time.Before(lastToExpire(attempts).ValidBefore) {
			block = max(block, latest.Number)
		}
		return p.node.Used(ctx, block, attempts[0].Authorization.Nonce)
	})
	e.Block = latest.Number
	e.Found = true
	newest := attempts[len(attempts)-1]
	if err != nil || e.Final || newest.Dead {
		return e, err
	}
	// If our transaction's nonce is used too, this is most likely ours, and the
	// node that was asked for its receipt lags. That is worth waiting for.
	count, err := p.count(ctx, latest.Number)
	if err != nil || count <= *newest.Nonce {
		return e, err
	}
	id, _, err := p.minedOf(ctx, attempts, func(r chain.Receipt) bool { return !r.Success })
	if id == "" {
		return chain.Evidence{}, err
	}
	return e, err
}

func (p *prober) unused(ctx context.Context, latest Block, attempts []chain.Attempt) (chain.Evidence, error) {
	e, err := p.carrier(ctx, latest, attempts)
	if err != nil {
		return e, err
	}
	e.Expired = Expired(attempts[len(attempts)-1].Authorization, latest)
	if p.lapsed(ctx, latest, lastToExpire(attempts)) {
		e.Outcome = chain.Dead
		e.Detail = "its authorization expired unused"
	}
	return e, nil
}

func lastToExpire(attempts []chain.Attempt) chain.Authorization {
	last := slices.MaxFunc(attempts, func(a, b chain.Attempt) int {
		return a.Authorization.ValidBefore.Compare(b.Authorization.ValidBefore)
	})
	return *last.Authorization
}

// carrier says whether the transaction of an unused authorization can still land.
func (p *prober) carrier(ctx context.Context, latest Block, attempts []chain.Attempt) (chain.Evidence, error) {
	gone := chain.Evidence{Outcome: chain.Absent, Block: latest.Number}
	newest := attempts[len(attempts)-1]
	if newest.Dead {
		return gone, nil
	}
	waiting, err := p.waitingAt(ctx, *newest.Nonce)
	if err != nil {
		return chain.Evidence{}, err
	}
	if waiting != nil {
		return *waiting, nil
	}
	live := slices.DeleteFunc(slices.Clone(attempts), func(a chain.Attempt) bool { return a.Dead })
	id, receipt, err := p.minedOf(ctx, live, anyReceipt)
	switch {
	case err != nil, receipt.Success: // the answers disagree, as during a reorg
		return chain.Evidence{}, err
	case id != "":
		gone.ID = id
		gone.Detail = "the transaction reverted"
	}
	return gone, nil
}

// lapsed reports whether the authorization is proven to be unusable for good: a
// finalized block is past its expiry, and the nonce is unused after that.
func (p *prober) lapsed(ctx context.Context, latest Block, a chain.Authorization) bool {
	if latest.Time.Before(a.ValidBefore) {
		return false
	}
	finalized, err := p.head(ctx, chain.Finalized)
	if err != nil || finalized.Time.Before(a.ValidBefore) {
		return false
	}
	used, err := p.node.Used(ctx, max(latest.Number, finalized.Number), a.Nonce)
	return err == nil && !used
}
