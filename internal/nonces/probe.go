package nonces

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wakepurse/wakepurse/chain"
)

// Probe implements chain.Rail's Probe, believing blocks of the given level.
func Probe(ctx context.Context, node Node, level chain.Finality, payments [][]chain.Attempt) []chain.Evidence {
	all := askAboutEach(ctx, payments, newProber(node, level).probe)
	for i := range all {
		all[i].Rechecked = true
	}
	return all
}

func askAboutEach[Payment any](ctx context.Context, payments []Payment, ask func(context.Context, Payment) (chain.Evidence, error)) []chain.Evidence {
	all := make([]chain.Evidence, len(payments))
	var failure error // a node that fails once is not asked 200 times
	for i, payment := range payments {
		if failure == nil {
			all[i], failure = ask(ctx, payment)
		}
		if failure != nil {
			all[i] = chain.Evidence{Err: failure}
		}
	}
	return all
}

type head struct {
	Block
	err error
}

// prober asks for each head, and each count, once.
type prober struct {
	node   Node
	level  chain.Finality
	heads  map[chain.Finality]head
	counts map[uint64]uint64 // by block
	// waiting is the evidence on the lowest of our nonces that is in no block.
	// Nothing lands ahead of it, so it holds for every later nonce too.
	waiting *chain.Evidence
}

func newProber(node Node, level chain.Finality) *prober {
	return &prober{node: node, level: level, heads: map[chain.Finality]head{}, counts: map[uint64]uint64{}}
}

func (p *prober) probe(ctx context.Context, attempts []chain.Attempt) (chain.Evidence, error) {
	if attempts[0].Authorization != nil {
		return p.authorization(ctx, attempts)
	}
	return p.plain(ctx, attempts)
}

func (p *prober) head(ctx context.Context, level chain.Finality) (Block, error) {
	h, known := p.heads[level]
	if !known {
		h.Block, h.err = p.node.Head(ctx, level)
		p.heads[level] = h
	}
	return h.Block, h.err
}

func (p *prober) count(ctx context.Context, block uint64) (uint64, error) {
	if count, known := p.counts[block]; known {
		return count, nil
	}
	count, err := p.node.Count(ctx, block)
	if err == nil {
		p.counts[block] = count
	}
	return count, err
}

// waitingAt is the evidence on a transaction whose nonce the latest block has not
// used. It is nil if that block has.
func (p *prober) waitingAt(ctx context.Context, nonce uint64) (*chain.Evidence, error) {
	latest, err := p.head(ctx, chain.Latest)
	if err != nil {
		return nil, err
	}
	count, err := p.count(ctx, latest.Number)
	if err != nil || count > nonce {
		return nil, err
	}
	if p.waiting == nil {
		p.waiting = &chain.Evidence{Outcome: chain.Absent, Block: latest.Number, Replaceable: true}
		if count < nonce {
			pending, err := p.node.PendingCount(ctx)
			p.waiting.Gap = err == nil && pending < nonce
		}
	}
	return p.waiting, nil
}

// minedOf is the newest of the attempts that has a receipt which is wanted. The ID
// is empty if there is none.
func (p *prober) minedOf(ctx context.Context, attempts []chain.Attempt, wanted func(chain.Receipt) bool) (id string, _ chain.Receipt, _ error) {
	for _, a := range slices.Backward(attempts) {
		if a.ID == "" {
			continue
		}
		r, err := p.node.Mined(ctx, a.ID)
		if errors.Is(err, chain.ErrPending) {
			continue
		}
		if err != nil || wanted(r) {
			return a.ID, r, err
		}
	}
	return "", chain.Receipt{}, nil
}

func anyReceipt(chain.Receipt) bool  { return true }
func succeeded(r chain.Receipt) bool { return r.Success }

// landed is the evidence of a receipt.
func (p *prober) landed(ctx context.Context, id string, r chain.Receipt) (chain.Evidence, error) {
	e, err := p.settledness(ctx, func(head Block) (bool, error) {
		if r.Block > head.Number {
			return false, nil
		}
		return p.node.Canonical(ctx, r)
	})
	e.ID = id
	e.Block = r.Block
	e.Fee = r.Fee
	if e.Outcome == chain.Confirmed && !r.Success {
		e.Outcome = chain.Reverted
		e.Detail = "the transaction reverted"
	}
	return e, err
}

// settledness is Included or Confirmed, and perhaps Final, for something that is in
// the latest block. holdsAt says whether it is so as of an earlier one.
func (p *prober) settledness(ctx context.Context, holdsAt func(Block) (bool, error)) (chain.Evidence, error) {
	reached := func(level chain.Finality) (bool, error) {
		head, err := p.head(ctx, level)
		if err != nil {
			return false, err
		}
		return holdsAt(head)
	}
	if p.level != chain.Latest {
		if ok, err := reached(p.level); !ok {
			return chain.Evidence{Outcome: chain.Included}, err
		}
	}
	e := chain.Evidence{Outcome: chain.Confirmed, Final: true}
	if p.level == chain.Finalized {
		return e, nil
	}
	var err error
	e.Final, err = reached(chain.Finalized) // with no answer it is just watched for longer
	if errors.Is(err, chain.ErrNoFinality) {
		e.Detail = neverFinal(err)
	}
	return e, nil
}

func neverFinal(why error) string {
	return fmt.Sprintf("it cannot become final, and so never leaves the cap's window; if it is UBI on profit, the next payout waits too: %v", why)
}
