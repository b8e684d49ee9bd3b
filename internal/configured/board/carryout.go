package board

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// CarryOut signs each proposal that the owner has approved, under all the checks
// of approve_proposal, and finishes one whose write was interrupted. Each line says
// what became of one. A refusal is a line; an error means that one may be tried again.
// With nothing to do it returns nil and nil, and creates no file.
func CarryOut(ctx context.Context, v *settings.Values) (lines []string, err error) {
	due, err := findDue(ctx, v)
	for _, p := range due {
		line, signErr := carryOut(ctx, v, p)
		if line != "" {
			lines = append(lines, v.Clean(line))
		}
		if signErr != nil {
			err = errors.Join(err, fmt.Errorf("%s has the owner's yes, and the next wake tries it again: %w", describe(p), signErr))
		}
	}
	return lines, err
}

// findDue looks in the journal of this process's own wallet, which may have a yes
// from another folder or machine, and at what other proposers left in the state folder.
func findDue(ctx context.Context, v *settings.Values) ([]billboard.Proposal, error) {
	due, ownErr := ownDue(ctx, v)
	handovers, err := allHandovers(v)
	if err != nil { // nothing is signed from those, and the rest can go on
		v.Log.WarnContext(ctx, v.Clean(err.Error()))
	}
	for _, h := range handovers {
		p := h.proposalAt(v.Now())
		same := func(other billboard.Proposal) bool { return other.ID == p.ID }
		if !p.OwnerApproved || v.Now().Sub(p.ExpiresAt) > handoverKept || slices.ContainsFunc(due, same) {
			continue
		}
		if p.Stage == billboard.Open || slices.ContainsFunc(h.due(ctx, v), same) {
			due = append(due, p)
		}
	}
	return due, ownErr
}

func ownDue(ctx context.Context, v *settings.Values) ([]billboard.Proposal, error) {
	use, err := Usage(v)
	simulatedBefore := use == Simulated && existingFile(boardFile(v, chosenScenario(v))) != ""
	if use != Bidding && !simulatedBefore {
		return nil, err
	}
	s, err := Configure(ctx, v)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	s.onlooker = true
	if err := s.PassOnCaps(ctx); err != nil {
		return nil, err
	}
	due, err := s.Due(ctx)
	if err != nil { // the wake's other steps report the books, and the board can still be read
		v.Log.WarnContext(ctx, v.Clean("the billboard's proposals could not be read: "+err.Error()))
	}
	return due, nil
}

// due is what the proposer's journal has to do, as far as this process can see it.
func (h *handover) due(ctx context.Context, v *settings.Values) []billboard.Proposal {
	s := h.keyless(v)
	defer s.Close()
	due, _ := s.Due(ctx)
	return due
}

func carryOut(ctx context.Context, v *settings.Values, p billboard.Proposal) (line string, err error) {
	s, err := ForProposal(ctx, v, p.ID)
	if err != nil {
		return "", err
	}
	defer s.Close()
	if !s.reachesJournal(ctx) {
		s.CannotSign = errOutOfReach.Error()
	}
	if s.CannotSign != "" {
		if p.Stage != billboard.Open {
			return "", nil
		}
		return s.mark(fmt.Sprintf("You approved %s. %s", describe(p), s.WhoSigns())), nil
	}
	r, err := s.Approve(ctx, p.ID)
	if err != nil {
		return "", err
	}
	for _, note := range r.Notes {
		v.Log.WarnContext(ctx, v.Clean(note))
	}
	switch {
	case r.Error == "":
		return s.mark(fmt.Sprintf("Signed %s, which you approved. Signature: %s", describe(p), strings.Join(r.Signatures, ", "))), nil
	case r.Error == bidder.AlreadyApproved && !r.NeverLanded, r.Error == bidder.AlreadySettled:
		return "", nil // another process got there first, and reports it
	case r.Unknown:
		return s.mark(fmt.Sprintf("Sent %s, and it may still land. The next wake checks on it, and never pays twice.", describe(p))), nil
	}
	line = notMade(p, r)
	if err := s.post(ctx, notify.Notice{Kind: notify.BidNotMade, ID: fmt.Sprintf("bid-not-made/%s/%s", p.ID, r.Error), Text: line}); err != nil {
		v.Log.WarnContext(ctx, v.Clean(err.Error()))
	}
	return s.mark(line), nil
}

// notMade tells the owner why a yes was not carried out in full, and what comes next.
func notMade(p billboard.Proposal, r bidder.ApproveResult) string {
	const closed = "The agent still runs and may propose again, so you need do nothing."
	reason := strings.TrimSuffix(safetext.Line(r.Reason), ".")
	start := "You approved " + describe(p)
	switch {
	case r.Error == bidder.Stale:
		return start + ", but the board changed first, so nothing was signed. " + closed
	case r.NeverLanded:
		return start + ", but its transaction never landed, so nothing was paid. " + closed
	case r.Error == bidder.Expired:
		return start + ", but it expired before a wake could sign it. " + closed
	case r.Error == bidder.KillSwitch:
		return fmt.Sprintf("%s, but the kill switch is on, so the agent spends nothing. A wake signs it if you run `wakepurse guard resume` before %s.", start, r.ExpiresAt)
	case r.Status == bidder.Executed:
		return fmt.Sprintf("%s, and only part of its message is written (%s). The agent still runs, and the next wake writes the rest if it can.", start, reason)
	}
	return fmt.Sprintf("%s, but it did not go through: %s. The agent still runs.", start, reason)
}

// WhoSigns tells an owner who signs what they approved, if this process does not.
func (s *Setup) WhoSigns() string {
	if s.CannotSign == "" {
		return "The next `wakepurse wake` signs it, unless the agent does so first."
	}
	return "It cannot be signed here: " + s.CannotSign + ". The agent signs it when it next reads the board, as does a wake that has the agent's settings."
}
