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
	"github.com/wakepurse/wakepurse/internal/paste"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Proposals are memos in the spend journal, so they follow the wallet and change
// under its lock. A memo stays open for as long as its proposal is remembered.
const proposalPrefix = "billboard/proposal/"

type storedProposal struct {
	Version int `json:"version"`
	billboard.Proposal
}

// reviseProposals passes each remembered proposal through edit, adds those given, and
// returns them all, oldest first. It logs what expired or was superseded.
func (s *session) reviseProposals(ctx context.Context, edit func(billboard.Proposal, time.Time) billboard.Proposal, add ...billboard.Proposal) (all []billboard.Proposal, err error) {
	var changed []billboard.Proposal
	err = s.engine.Store.Update(ctx, spend.Query{Account: s.engine.Account, Unfinished: true}, func(v spend.View) (change spend.Change, _ error) {
		all = slices.Clone(add)
		changed = nil
		now := s.now().UTC()
		toStore := slices.Clone(add)
		for key, memo := range v.Memos {
			if !strings.HasPrefix(key, proposalPrefix) {
				continue
			}
			was, err := readMemo[storedProposal](memo)
			if err != nil {
				return change, err
			}
			p, err := s.current(was.Proposal, now)
			if err != nil {
				return change, err
			}
			if edit != nil {
				p = edit(p, now)
			}
			if p != was.Proposal || p.Forgotten(now) {
				toStore = append(toStore, p)
			}
			if p.Stage != was.Stage {
				changed = append(changed, p)
			}
			if !p.Forgotten(now) {
				all = append(all, p)
			}
		}
		for _, p := range changed {
			if p.Stage == billboard.Rejected {
				change.Memos = append(change.Memos, rejectionMemos(p)...)
			}
		}
		for _, p := range toStore {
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
	if s.Desk != nil {
		s.note(s.Desk.Keep(ctx, all))
	}
	return all, nil
}

func (s *session) logProposal(ctx context.Context, event event, tool string, p billboard.Proposal) {
	s.log(ctx, line{Event: event, Tool: tool, Reasoning: p.Reasoning, ProposalID: p.ID, SupersededBy: p.SupersededBy, Bid: p.Write.Bid, Before: holderOf(p.Board)})
}

// editProposal edits one proposal if it is open, and returns it as it then is.
// Of several callers that close it, only one finds that it was open. An unknown
// proposal has no ID.
func (s *session) editProposal(ctx context.Context, id string, edit func(billboard.Proposal, time.Time) billboard.Proposal) (p billboard.Proposal, wasOpen bool, err error) {
	all, err := s.reviseProposals(ctx, func(p billboard.Proposal, now time.Time) billboard.Proposal {
		if p.ID != id {
			return p
		}
		wasOpen = p.Stage == billboard.Open
		if wasOpen && edit != nil {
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
	if settled, err := s.alreadyAnswered(ctx, r.Write, board, result); settled || err != nil {
		return err
	}
	var id [6]byte
	_, _ = rand.Read(id[:]) // it never fails
	now := s.now().UTC().Truncate(time.Millisecond)
	p := billboard.Proposal{
		ID: "prop_" + hex.EncodeToString(id[:]), Write: r.Write, Reasoning: r.reasoning, Board: board,
		ProposedAt: now, ExpiresAt: now.Add(cmp.Or(s.ProposalTTL, time.Hour)), NeedsOwner: s.OwnerApproval || s.Confined, Stage: billboard.Open,
	}
	if _, err := s.reviseProposals(ctx, func(old billboard.Proposal, _ time.Time) billboard.Proposal { return old.Beside(p) }, p); err != nil {
		return err
	}
	s.logProposal(ctx, eventProposed, toolOf(r.Kind), p)
	if s.Notify != nil {
		s.note(s.Notify(ctx, p))
	}
	if s.Confined {
		s.warnOwner("a billboard proposal waits for you. " + strings.ReplaceAll(s.commands(p), "\n", "  "))
	}
	s.showProposal(p, result)
	return nil
}

// alreadyAnswered fills in result if the owner has answered this very write on this
// board. A new proposal would ask again after a no, or throw a yes away.
func (s *session) alreadyAnswered(ctx context.Context, w billboard.Write, board billboard.State, result *WriteResult) (bool, error) {
	all, err := s.reviseProposals(ctx, nil)
	if err != nil {
		return false, err
	}
	for _, p := range all {
		if p.Stage == billboard.Open && p.OwnerApproved && p.Write == w && p.Board == board {
			s.showProposal(p, result)
			result.Reason = "the owner has already approved this very write, so do not ask again: call approve_proposal"
			return true, nil
		}
	}
	result.Outcome, err = s.refuseIfRejected(ctx, w, board)
	return result.Error != "", err
}

func (b *Bidder) commands(p billboard.Proposal) string { return paste.InFolder(p.Commands(), b.Folder) }

func (s *session) showProposal(p billboard.Proposal, result *WriteResult) {
	result.Status = Proposed
	result.ProposalID = p.ID
	result.ExpiresAt = billboard.Stamp(p.ExpiresAt)
	result.OwnerText = p.Facts() + "\n" + s.commands(p)
	if s.Confined {
		result.OwnerText = p.Facts() + "\nThe owner decides on it, where the key is kept."
	}
}

// notOpen is the refusal of a proposal that is not open.
func notOpen(p billboard.Proposal) Outcome {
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
//
// The kill switch and a pending write leave the proposal open, as does a wallet
// that is short if the owner has said yes. Any other refusal closes it.
func (b *Bidder) Approve(ctx context.Context, id string) (_ ApproveResult, err error) {
	defer b.confine(&err)
	id = strings.TrimSpace(id)
	if id == "" {
		return ApproveResult{}, fmt.Errorf("%w: proposal_id is required", ErrArgument)
	}
	s, endTurn, err := b.writeSession(ctx)
	if err != nil {
		return ApproveResult{}, err
	}
	defer endTurn()
	p, open, err := s.editProposal(ctx, id, nil)
	if err != nil {
		return ApproveResult{}, err
	}
	result := ApproveResult{ProposalID: safetext.Clip(id, 100)}
	switch j := s.unfinished(); {
	case j != nil && j.ProposalID == id:
		result.Outcome = s.finishEarlier(ctx, j)
	case !open:
		result.Outcome = notOpen(p)
		result.NeverLanded = s.neverLanded(ctx, id)
		if result.NeverLanded {
			result.Reason += "; its transaction never landed, so nothing was paid"
		}
	case b.Confined && !p.OwnerApproved:
		result.Outcome = refusal(OwnerNotApproved, "the owner has not approved it yet; try again once they have")
	case (p.NeedsOwner || b.OwnerApproval) && !p.OwnerApproved:
		result.Outcome = refusal(OwnerNotApproved, paste.InFolder("only the owner can approve it, by running `wakepurse billboard approve "+id+"`", b.Folder))
	default:
		p, err = s.approve(ctx, p, &result)
		if err != nil {
			return ApproveResult{}, err
		}
	}
	if p.ID != "" {
		result.Kind = p.Write.Kind
		result.Tool = toolOf(p.Write.Kind)
		result.Reasoning = p.Reasoning
		result.Bid = p.Write.Bid
		result.ProposedAt = billboard.Stamp(p.ProposedAt)
		result.ExpiresAt = billboard.Stamp(p.ExpiresAt)
		result.SupersededBy = p.SupersededBy
		result.AtProposal = glance(p.Board)
		result.Planned = len(s.plan(p.Write, p.Board))
	}
	s.note(s.receipt(ctx, true)) // if this reply is lost, the id keeps a repeat from writing
	result.Common = s.common()
	return result, nil
}

// neverLanded reports whether the wallet's last write was for this proposal, and failed at its first step.
func (s *session) neverLanded(ctx context.Context, id string) bool {
	if s.progress.Unlanded == 0 {
		return false
	}
	key := holdKey(s.progress.Next - 1)
	holds, err := s.engine.Holds(ctx, key)
	s.note(err)
	j, err := jobOf(holds[key])
	s.note(err)
	return j != nil && j.ProposalID == id
}

func (s *session) approve(ctx context.Context, p billboard.Proposal, result *ApproveResult) (billboard.Proposal, error) {
	board, _, err := s.readBoard(ctx, false) // the result has no message, so it is no look at the board
	if err != nil {
		return p, err
	}
	result.Now = glance(board)
	r := request{Write: p.Write, reasoning: p.Reasoning, proposalID: p.ID}
	if board == p.Board {
		result.Outcome, result.Limits, err = s.admit(ctx, r, board)
		if err != nil {
			return p, err
		}
	} else {
		result.Outcome = refusal(Stale, "the board has changed since the proposal; read it and decide again")
	}
	if result.Error == "" && p.OwnerApproved {
		shortfall, err := s.shortfall(ctx, p.Write, board)
		if err != nil {
			return p, err
		}
		if shortfall != "" { // the yes stands while the wallet is funded
			result.Outcome = Outcome{Status: Failed, Error: TransactionFailed, Reason: shortfall + ". Nothing was sent, and the proposal stays open"}
			return p, nil
		}
	}
	var stage billboard.Stage
	switch result.Error {
	case "":
		stage = billboard.Approved
	case KillSwitch, WritePending:
		return p, nil // these are temporary, so the proposal stays open
	case Stale:
		stage = billboard.Stale
	default:
		stage = billboard.Refused
	}
	p, wasOpen, err := s.editProposal(ctx, p.ID, settleAs(stage))
	switch {
	case err != nil:
	case !wasOpen:
		result.Outcome = notOpen(p)
	case stage == billboard.Approved:
		s.logProposal(ctx, eventApproved, ToolApprove, p)
		result.Outcome = s.start(ctx, r, board)
	}
	return p, err
}

// Proposals lists those that are open or settled within a day, oldest first.
func (b *Bidder) Proposals(ctx context.Context) ([]billboard.Proposal, error) {
	s, err := b.openBooks(ctx)
	if err != nil {
		return nil, err
	}
	return s.reviseProposals(ctx, nil)
}
