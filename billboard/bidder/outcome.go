package bidder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
)

// conclude reports on j, which stopped for the given reason or is done.
func (s *session) conclude(ctx context.Context, j *job, stop error) Outcome {
	refused, wasRefused := errors.AsType[*spend.RefusedError](stop)
	if wasRefused && s.Confined && !errors.Is(stop, errUnknown) {
		refused = &spend.RefusedError{Verdict: s.verdictForCaller(refused.Verdict)}
		stop = refused
	}
	if !j.landedAny() {
		if wasRefused {
			return s.refuseFor(ctx, j, refused.Verdict)
		}
		if errors.Is(stop, errRaced) {
			return refusal(WritePending, stop.Error()+"; read the board again")
		}
	}
	o := Outcome{Status: Executed, Signatures: slices.Clone(j.Signatures), Unknown: errors.Is(stop, errUnknown)}
	boardMoved := false // so that the rest of j no longer fits it
	board, _, err := s.readBoard(ctx, false)
	if err != nil {
		s.note(fmt.Errorf("the board could not be read afterwards: %w", err))
	} else {
		boardMoved = !j.done() && j.Steps[j.Next].Fits(board) != nil
		newPoster := boardMoved && board.Poster != j.Steps[j.Next].Before.Poster
		o.After = &After{*glance(board), s.isPoster(board)}
		o.Outbid = !s.isPoster(board) && (j.done() || newPoster)
		s.tellDesk(ctx, board)
	}
	if !o.Unknown && (j.done() || boardMoved) {
		s.noteEnd(ctx, j)
	}
	if stop != nil {
		o.Error = TransactionFailed
		o.Reason = explain(j, stop, o, boardMoved)
		if !j.landedAny() {
			o.Status = Failed
		}
	}
	if h := j.hold; h.State == spend.Signed {
		o.Signatures = append(o.Signatures, h.Attempts[len(h.Attempts)-1].ID)
	}
	o.Sent = len(o.Signatures)
	return o
}

// noteEnd records that j can go no further, and that this call's reply says so.
func (s *session) noteEnd(ctx context.Context, j *job) {
	if s.last != nil && s.last.hold.Key == j.hold.Key {
		s.markReported(ctx)
	}
	if j.landedAny() && j.Steps[0].Kind == billboard.Append && ctx.Err() == nil {
		s.reportedAppend = j.hold.Key
	}
}

// explain says how far a write came, why it stopped, and what to do next.
func explain(j *job, stop error, o Outcome, boardMoved bool) string {
	extent := "nothing landed"
	if j.landedAny() {
		extent = fmt.Sprintf("%d of %d bytes were written", len(j.upTo(j.Next).Text), len(j.write().Text))
	}
	switch {
	case o.Outbid && j.landedAny():
		return fmt.Sprintf("outbid midway: %s, and then %s took the board at %s SOL, which pays the bid back", extent, o.After.Poster, o.After.Amount)
	case o.Unknown:
		return fmt.Sprintf("outcome unknown: transaction %d of %d may still land (%s). It counts as spent until the chain decides. "+
			"Repeat this call until a reply gives the outcome: it checks on that transaction and carries on. After such a reply, the same call is a new write", j.Next+1, len(j.Steps), cmp.Or(j.hold.Note, "not confirmed yet"))
	case o.Outbid:
		return fmt.Sprintf("outbid: %s took the board at %s SOL first, and %s (%v)", o.After.Poster, o.After.Amount, extent, stop)
	case j.landedAny() && !boardMoved:
		return fmt.Sprintf("%s, and then: %v. Repeat this call to write the rest; it does not bid again", extent, stop)
	case j.landedAny():
		return fmt.Sprintf("%s, and then: %v. Do not repeat this call, which is now a new write from the first byte: read the board, and append what it lacks", extent, stop)
	}
	return fmt.Sprintf("%s: %v", extent, stop)
}

// refuseFor reports the engine's refusal of a job's first step.
func (s *session) refuseFor(ctx context.Context, j *job, v guard.Verdict) Outcome {
	o := refusal(LimitExceeded, v.String())
	switch v.Reason {
	case guard.Stopped:
		o.Error = KillSwitch
	case guard.Undecided:
		o.Status = Failed
		o.Error = TransactionFailed
	}
	before := j.Steps[0].Before
	s.logRefusal(ctx, request{Write: j.write(), reasoning: j.reasoning, proposalID: j.ProposalID}, billboard.State{Poster: before.Poster, Amount: before.Amount}, o)
	return o
}
