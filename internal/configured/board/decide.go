package board

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Decide stores the owner's answer to a proposal, and says in a sentence or two what
// now stands. Only the first answer counts. It needs no key, and calls no chain.
// An error means that nothing was stored, and that the call should be made again.
func Decide(ctx context.Context, v *settings.Values, id string, yes bool) (said string, err error) {
	const unknown = "No such proposal is known here, or it closed more than a day ago. Nothing was changed."
	id = strings.ToLower(strings.TrimSpace(id))
	if !proposalID().MatchString(id) {
		return unknown, nil
	}
	s, err := toAnswer(ctx, v, id)
	if err != nil {
		return "", err
	}
	if s == nil {
		return unknown, nil
	}
	defer s.Close()
	var p billboard.Proposal
	var counted bool
	if s.reachesJournal(ctx) {
		p, counted, err = s.Decide(ctx, id, yes)
	} else {
		p, counted, err = s.leaveAnswer(ctx, yes, func(p billboard.Proposal) bool { return !p.OwnerApproved })
	}
	if err != nil {
		return "", err
	}
	if p.ID == "" {
		return unknown, nil
	}
	return s.mark(standing(p, counted)), nil
}

// toAnswer is nil if nothing here could know the proposal.
func toAnswer(ctx context.Context, v *settings.Values, id string) (*Setup, error) {
	h, err := findHandover(v, id)
	if err != nil {
		return nil, err
	}
	if h != nil {
		return h.keyless(v), nil
	}
	if use, err := Usage(v); use != Bidding && use != Simulated {
		return nil, err
	}
	return Configure(ctx, v)
}

// describe names a proposal in a sentence.
func describe(p billboard.Proposal) string {
	switch p.Write.Kind {
	case billboard.Append:
		return fmt.Sprintf("the addition to your message (%s)", p.ID)
	case billboard.Clear:
		return fmt.Sprintf("the clearing of your message (%s)", p.ID)
	}
	return fmt.Sprintf("the bid of %s SOL (%s)", p.Write.Bid, p.ID)
}

// standing tells the owner how p stands, after an answer that counted or did not.
func standing(p billboard.Proposal, counted bool) string {
	what := describe(p)
	switch {
	case counted && p.Stage == billboard.Open:
		return fmt.Sprintf("You approved %s. The agent signs it when it next wakes, if that is before %s and the board and the caps still allow it.", what, billboard.Stamp(p.ExpiresAt))
	case counted:
		return fmt.Sprintf("You rejected %s. Nothing is signed, and it is not proposed again until the board changes.", what)
	}
	fate := map[billboard.Stage]string{
		billboard.Open:       "already has your yes, which stands. It is not signed yet",
		billboard.Approved:   "was already approved and taken up for signing",
		billboard.Rejected:   "already has your no, which stands",
		billboard.Expired:    "expired unsigned at " + billboard.Stamp(p.ExpiresAt),
		billboard.Superseded: "was replaced by " + p.SupersededBy + ", which needs an answer of its own",
		billboard.Stale:      "was closed unsigned, because the board had changed",
		billboard.Refused:    "was closed unsigned, because it no longer passed the checks",
	}[p.Stage]
	return fmt.Sprintf("Nothing changed: %s %s.", what, fate)
}

// reachesJournal reports whether this process has the journal that the proposal
// is in. A database's address is a secret, so a handover cannot lead to it.
func (s *Setup) reachesJournal(ctx context.Context) bool {
	h := s.borrowed
	if h == nil {
		return true
	}
	if h.InDatabase && !s.Values.IsSet(settings.Database) {
		return false
	}
	all, _ := s.Proposals(ctx) // a journal that fails is out of reach
	return slices.ContainsFunc(all, func(p billboard.Proposal) bool { return p.ID == h.Proposal.ID })
}

// leaveAnswer puts an answer in the handover, if the proposal is open and may
// have it. The proposer takes it from there before it signs anything.
func (s *Setup) leaveAnswer(ctx context.Context, yes bool, may func(billboard.Proposal) bool) (p billboard.Proposal, counted bool, err error) {
	now := s.Values.Now()
	err = s.tray().update(ctx, s.borrowed.Proposal.ID, func(h *handover) *handover {
		counted = false
		if h == nil {
			return nil
		}
		p = h.proposalAt(now)
		if p.Stage != billboard.Open || !may(p) {
			return nil
		}
		h.Answer = answerNo
		if yes {
			h.Answer = answerYes
		}
		p = h.proposalAt(now)
		counted = true
		return h
	})
	return p, counted, err
}

// Answer is the bidder's OwnerApprove or Reject, for a Setup from ForProposal. Unlike
// with Decide, a no takes back a yes that is not yet signed.
func (s *Setup) Answer(ctx context.Context, id string, yes bool) (billboard.Proposal, error) {
	if s.Wallet == "" {
		s.CannotSign = "there is no key"
		return billboard.Proposal{}, closed(billboard.Proposal{}, "the state folder "+s.Values.Dir+" has no such proposal. "+
			"Nothing was changed. Paste the whole command from the notice, which names the agent's folder")
	}
	if s.reachesJournal(ctx) {
		if yes {
			return s.OwnerApprove(ctx, id)
		}
		return s.Reject(ctx, id)
	}
	s.CannotSign = errOutOfReach.Error()
	p, counted, err := s.leaveAnswer(ctx, yes, func(billboard.Proposal) bool { return true })
	if err != nil || counted {
		return p, err
	}
	return p, closed(p, standing(p, false))
}

func closed(p billboard.Proposal, reason string) error {
	code := map[billboard.Stage]bidder.Code{
		"": bidder.UnknownProposal, billboard.Expired: bidder.Expired, billboard.Superseded: bidder.Superseded, billboard.Approved: bidder.AlreadyApproved,
	}[p.Stage]
	return bidder.ClosedError{Outcome: bidder.Outcome{Status: bidder.Refused, Error: cmp.Or(code, bidder.AlreadySettled), Reason: reason}}
}

var errOutOfReach = errors.New("the agent's spend journal cannot be reached from here")

// Left lists the proposals that proposers have left in the state folder, oldest
// first, for a process that has no wallet of its own. isSandbox is by id.
func Left(v *settings.Values) (all []billboard.Proposal, isSandbox map[string]bool, err error) {
	handovers, err := allHandovers(v)
	isSandbox = map[string]bool{}
	for _, h := range handovers {
		if p := h.proposalAt(v.Now()); v.Now().Sub(p.ExpiresAt) <= handoverKept {
			all = append(all, p)
			isSandbox[p.ID] = h.Scenario != realBoard
		}
	}
	return all, isSandbox, err
}
