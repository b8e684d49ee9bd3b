package bidder

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Proposals are memos in the spend journal, so they follow the wallet and change
// under its lock. A memo stays open for as long as its proposal is remembered.
const proposalPrefix = "billboard/proposal/"

type storedProposal struct {
	Version int `json:"version"`
	billboard.Proposal
}

// revise passes each remembered proposal through edit, adds those given, and
// returns them all, oldest first. It logs what expired or was superseded.
func (s *session) revise(ctx context.Context, edit func(billboard.Proposal, time.Time) billboard.Proposal, add ...billboard.Proposal) (all []billboard.Proposal, err error) {
	var changed []billboard.Proposal
	err = s.engine.Store.Update(ctx, spend.Query{Account: s.engine.Account, Unfinished: true}, func(v spend.View) (change spend.Change, _ error) {
		all, changed = slices.Clone(add), nil
		now, store := s.now().UTC(), slices.Clone(add)
		for key, memo := range v.Memos {
			if !strings.HasPrefix(key, proposalPrefix) {
				continue
			}
			was, err := readMemo[storedProposal](memo)
			if err != nil {
				return change, err
			}
			p := was.At(now)
			if edit != nil {
				p = edit(p, now)
			}
			if p != was.Proposal || p.Forgotten(now) {
				store = append(store, p)
			}
			if p.Stage != was.Stage {
				changed = append(changed, p)
			}
			if !p.Forgotten(now) {
				all = append(all, p)
			}
		}
		for _, p := range store {
			body, err := json.Marshal(storedProposal{memoVersion, p}, jsontext.AllowInvalidUTF8(true))
			if err != nil {
				return change, err
			}
			change.Memos = append(change.Memos, spend.Memo{Key: proposalPrefix + p.ID, Open: !p.Forgotten(now), Body: body})
		}
		return change, nil
	})
	if err != nil {
		return nil, err
	}
	for _, p := range changed {
		if event := map[billboard.Stage]event{billboard.Expired: eventExpired, billboard.Superseded: eventSuperseded}[p.Stage]; event != "" {
			s.logProposal(ctx, event, toolOf(p.Write.Kind), p)
		}
	}
	slices.SortFunc(all, func(a, b billboard.Proposal) int { return a.ProposedAt.Compare(b.ProposedAt) })
	return all, nil
}

func (s *session) logProposal(ctx context.Context, event event, tool string, p billboard.Proposal) {
	s.log(ctx, line{Event: event, Tool: tool, Reasoning: p.Reasoning, ProposalID: p.ID, SupersededBy: p.SupersededBy, Bid: p.Write.Bid, Before: holderOf(p.Board)})
}

// change edits one proposal if it is open, which only one caller can find it to
// be. An unknown one has no ID.
func (s *session) change(ctx context.Context, id string, edit func(billboard.Proposal, time.Time) billboard.Proposal) (p billboard.Proposal, wasOpen bool, err error) {
	all, err := s.revise(ctx, func(p billboard.Proposal, now time.Time) billboard.Proposal {
		if p.ID != id {
			return p
		}
		if wasOpen = p.Stage == billboard.Open; wasOpen && edit != nil {
			return edit(p, now)
		}
		return p
	})
	if i := slices.IndexFunc(all, func(p billboard.Proposal) bool { return p.ID == id }); i >= 0 {
		p = all[i]
	}
	return p, wasOpen && err == nil, err
}

func settleAs(stage billboard.Stage) func(billboard.Proposal, time.Time) billboard.Proposal {
	return func(p billboard.Proposal, now time.Time) billboard.Proposal { return p.Settle(stage, now) }
}

func (s *session) propose(ctx context.Context, r request, board billboard.State, result *WriteResult) error {
	var id [6]byte
	_, _ = rand.Read(id[:]) // it never fails
	now := s.now().UTC().Truncate(time.Millisecond)
	p := billboard.Proposal{
		ID: "prop_" + hex.EncodeToString(id[:]), Write: r.Write, Reasoning: r.reasoning, Board: board,
		ProposedAt: now, ExpiresAt: now.Add(cmp.Or(s.ProposalTTL, time.Hour)), NeedsOwner: s.OwnerApproval, Stage: billboard.Open,
	}
	if _, err := s.revise(ctx, func(old billboard.Proposal, _ time.Time) billboard.Proposal { return old.Beside(p) }, p); err != nil {
		return err
	}
	s.logProposal(ctx, eventProposed, toolOf(r.Kind), p)
	if s.Notify != nil {
		s.note(s.Notify(ctx, p))
	}
	result.Status, result.ProposalID, result.ExpiresAt, result.OwnerText = Proposed, p.ID, billboard.Stamp(p.ExpiresAt), p.OwnerText()
	return nil
}

// closed is the refusal of a proposal that is not open.
func closed(p billboard.Proposal) Outcome {
	switch p.Stage {
	case "":
		return refusal(UnknownProposal, "this wallet has no such proposal, or it settled more than a day ago")
	case billboard.Expired:
		return refusal(Expired, fmt.Sprintf("it expired at %s; read the board and propose again", billboard.Stamp(p.ExpiresAt)))
	case billboard.Superseded:
		return refusal(Superseded, fmt.Sprintf("it was replaced by %s, which needs a yes of its own", p.SupersededBy))
	case billboard.Approved:
		return refusal(AlreadyApproved, "it was approved before, and nothing more is signed for it")
	}
	return refusal(AlreadySettled, fmt.Sprintf("it was closed as %s; read the board before proposing again", p.Stage))
}

// Approve signs an open proposal, if the board is as it was and the limits still
// allow it. To approve it again signs nothing, unless its write was interrupted.
func (b *Bidder) Approve(ctx context.Context, id string) (ApproveResult, error) {
	if id = strings.TrimSpace(id); id == "" {
		return ApproveResult{}, fmt.Errorf("%w: proposal_id is required", ErrArgument)
	}
	s, done, err := b.writer(ctx)
	if err != nil {
		return ApproveResult{}, err
	}
	defer done()
	p, open, err := s.change(ctx, id, nil)
	if err != nil {
		return ApproveResult{}, err
	}
	result := ApproveResult{ProposalID: safetext.Clip(id, 100)}
	switch j := s.unfinished(); {
	case j != nil && j.ProposalID == id:
		result.Outcome = s.carryOn(ctx, j)
	case !open:
		result.Outcome = closed(p)
	case (p.NeedsOwner || b.OwnerApproval) && !p.OwnerApproved:
		result.Outcome = refusal(OwnerNotApproved, "only the owner can approve it, by running: wakepurse billboard approve "+id)
	default:
		if p, err = s.approve(ctx, p, &result); err != nil {
			return ApproveResult{}, err
		}
	}
	if p.ID != "" {
		result.Kind, result.Tool, result.Reasoning, result.Bid = p.Write.Kind, toolOf(p.Write.Kind), p.Reasoning, p.Write.Bid
		result.ProposedAt, result.ExpiresAt, result.SupersededBy = billboard.Stamp(p.ProposedAt), billboard.Stamp(p.ExpiresAt), p.SupersededBy
		result.AtProposal, result.Planned = glance(p.Board), len(s.plan(p.Write, p.Board))
	}
	s.note(s.receipt(ctx, true)) // if this reply is lost, the id keeps a repeat from writing
	result.Common = s.common()
	return result, nil
}

func (s *session) approve(ctx context.Context, p billboard.Proposal, result *ApproveResult) (billboard.Proposal, error) {
	board, _, err := s.look(ctx, true)
	if err != nil {
		return p, err
	}
	result.Now = glance(board)
	r, stage := request{Write: p.Write, reasoning: p.Reasoning, proposalID: p.ID}, billboard.Approved
	if board != p.Board {
		stage, result.Outcome = billboard.Stale, refusal(Stale, "the board has changed since the proposal; read it and decide again")
	} else if result.Outcome, result.Limits, err = s.admit(ctx, r, board); err != nil || result.Error == KillSwitch || result.Error == WritePending {
		return p, err // these pass, so the proposal stays open
	} else if result.Error != "" {
		stage = billboard.Refused
	}
	p, won, err := s.change(ctx, p.ID, settleAs(stage))
	switch {
	case err != nil:
	case !won:
		result.Outcome = closed(p)
	case stage == billboard.Approved:
		s.logProposal(ctx, eventApproved, ToolApprove, p)
		result.Outcome = s.start(ctx, r, board)
	}
	return p, err
}

// Proposals lists those that are open or settled within a day, oldest first.
func (b *Bidder) Proposals(ctx context.Context) ([]billboard.Proposal, error) {
	s, err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	return s.revise(ctx, nil)
}

// OwnerApprove records the owner's yes to an open proposal, and signs nothing.
// Keep it out of the agent's reach.
func (b *Bidder) OwnerApprove(ctx context.Context, id string) (billboard.Proposal, error) {
	return b.decide(ctx, id, func(p billboard.Proposal, _ time.Time) billboard.Proposal {
		p.OwnerApproved = true
		return p
	})
}

// Reject closes an open proposal for good.
func (b *Bidder) Reject(ctx context.Context, id string) (billboard.Proposal, error) {
	return b.decide(ctx, id, settleAs(billboard.Rejected))
}

// ClosedError means that the owner decided on a proposal that is not open.
type ClosedError struct{ Outcome }

func (e ClosedError) Error() string { return fmt.Sprintf("%s: %s", e.Outcome.Error, e.Reason) }

func (b *Bidder) decide(ctx context.Context, id string, edit func(billboard.Proposal, time.Time) billboard.Proposal) (billboard.Proposal, error) {
	s, err := b.open(ctx)
	if err != nil {
		return billboard.Proposal{}, err
	}
	p, open, err := s.change(ctx, strings.TrimSpace(id), edit)
	if err == nil && !open {
		err = ClosedError{closed(p)}
	}
	return p, err
}
