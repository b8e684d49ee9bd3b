package bidder

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain/spend"
)

func sayYes(p billboard.Proposal, _ time.Time) billboard.Proposal {
	p.OwnerApproved = true
	return p
}

// OwnerApprove records the owner's yes to an open proposal, and signs nothing.
// Keep it out of the agent's reach.
func (b *Bidder) OwnerApprove(ctx context.Context, id string) (billboard.Proposal, error) {
	return b.editOpen(ctx, id, sayYes)
}

// Reject closes an open proposal for good, even after a yes. The same write is
// not proposed again while the board stays as it is.
func (b *Bidder) Reject(ctx context.Context, id string) (billboard.Proposal, error) {
	return b.editOpen(ctx, id, settleAs(billboard.Rejected))
}

// Decide is OwnerApprove or Reject for a channel that may deliver an answer twice
// or late: only the first counts. It returns the proposal as it then stands,
// which has no ID if it is unknown. Like those two, it needs no Rail or Board.
func (b *Bidder) Decide(ctx context.Context, id string, yes bool) (_ billboard.Proposal, counted bool, _ error) {
	s, err := b.openBooks(ctx)
	if err != nil {
		return billboard.Proposal{}, false, err
	}
	p, wasOpen, err := s.editProposal(ctx, strings.TrimSpace(id), func(p billboard.Proposal, now time.Time) billboard.Proposal {
		counted = !p.OwnerApproved
		if yes || p.OwnerApproved {
			return sayYes(p, now)
		}
		return p.Settle(billboard.Rejected, now)
	})
	return p, counted && wasOpen, err
}

// ClosedError means that the owner decided on a proposal that is not open.
type ClosedError struct{ Outcome }

func (e ClosedError) Error() string { return fmt.Sprintf("%s: %s", e.Outcome.Error, e.Reason) }

func (b *Bidder) editOpen(ctx context.Context, id string, edit func(billboard.Proposal, time.Time) billboard.Proposal) (billboard.Proposal, error) {
	s, err := b.openBooks(ctx)
	if err != nil {
		return billboard.Proposal{}, err
	}
	p, open, err := s.editProposal(ctx, strings.TrimSpace(id), edit)
	if err == nil && !open {
		err = ClosedError{notOpen(p)}
	}
	return p, err
}

// Due lists the proposals that have the owner's yes and that Approve has yet to
// sign, finish or refuse, oldest first. It stores nothing, and calls no chain.
func (b *Bidder) Due(ctx context.Context) ([]billboard.Proposal, error) {
	s, err := b.openBooks(ctx)
	if err != nil {
		return nil, err
	}
	v, err := s.engine.Store.Read(ctx, spend.Query{Account: s.engine.Account, Unfinished: true})
	if err != nil {
		return nil, err
	}
	s.pending, err = s.loadJobs(ctx)
	if err != nil {
		return nil, err
	}
	underWay := s.unfinished()
	var due []billboard.Proposal
	for key, memo := range v.Memos {
		if !strings.HasPrefix(key, proposalPrefix) {
			continue
		}
		stored, err := readMemo[storedProposal](memo)
		if err != nil {
			return nil, err
		}
		p, err := b.current(stored.Proposal, b.now())
		if err != nil {
			return nil, err
		}
		unsigned := stored.Stage == billboard.Open && p.Stage != billboard.Rejected
		interrupted := underWay != nil && underWay.ProposalID == p.ID && !p.Forgotten(b.now())
		if p.OwnerApproved && (unsigned || interrupted) {
			due = append(due, p)
		}
	}
	slices.SortFunc(due, func(a, b billboard.Proposal) int { return a.ProposedAt.Compare(b.ProposedAt) })
	return due, nil
}

// ownersAnswers is the open proposals, and whether a bid on board was rejected.
func (s *session) ownersAnswers(ctx context.Context, board billboard.State) (open []OpenProposal, bidRejected bool, err error) {
	all, err := s.reviseProposals(ctx, nil)
	if err != nil {
		return nil, false, err
	}
	for _, p := range all {
		if p.Stage == billboard.Open {
			open = append(open, describeOpen(p, board))
		}
	}
	rejected, err := s.rejection(ctx, anyBidKey(board))
	return open, rejected != "", err
}

func describeOpen(p billboard.Proposal, board billboard.State) OpenProposal {
	open := OpenProposal{
		ID: p.ID, Kind: p.Write.Kind, Bid: p.Write.Bid, ExpiresAt: billboard.Stamp(p.ExpiresAt),
		OwnerApproved: p.OwnerApproved, Stale: p.Board != board,
	}
	switch {
	case open.Stale:
		open.Advice = "the board has changed since, so it cannot be signed; decide afresh"
	case open.OwnerApproved:
		open.Advice = "the owner approved it; call approve_proposal with this id, or the next wake signs it"
	default:
		open.Advice = "it waits for the owner's answer; do not propose it again"
	}
	return open
}

func (p OpenProposal) due() bool { return p.OwnerApproved && !p.Stale }
