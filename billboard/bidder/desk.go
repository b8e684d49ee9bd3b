package bidder

import (
	"context"
	"time"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain"
)

// Desk is a place that a Bidder shares with its owner's commands, which may have
// neither its settings nor a way into its journal. The journal stays the record:
// nothing on a Desk can open a closed proposal again.
type Desk interface {
	// Keep is given all remembered proposals, whenever they may have changed. It
	// has a new one before Notify does. Calls may arrive out of order.
	Keep(context.Context, []billboard.Proposal) error
	// Answer is what the owner has left for a proposal. It runs under the journal's
	// lock, and must not wait.
	Answer(id string) (yes, given bool, err error)
	// Saw is given each look at the board.
	Saw(Sighting)
}

// Sighting is one look at the board, without its message.
type Sighting struct {
	At time.Time `json:"at"`
	After
	// Remaining is what was left of DailyCap. It is nil without a wallet or a journal.
	Remaining *chain.Lamports `json:"remaining_today_sol"`
	DailyCap  chain.Lamports  `json:"daily_cap_sol"`
}

func (s *session) tellDesk(ctx context.Context, board billboard.State) {
	if s.Desk == nil {
		return
	}
	seen := Sighting{At: s.now().UTC(), After: After{*glance(board), s.isPoster(board)}, DailyCap: s.DailyCap}
	if s.engine != nil {
		if standing, err := s.engine.Standing(ctx, ""); err == nil {
			seen.Remaining = new(s.DailyCap - min(spentIn(standing), s.DailyCap))
		}
	}
	s.Desk.Saw(seen)
}

// current is a stored proposal as of now, with any answer that waits on the Desk.
// A no counts even if the proposal has expired since.
func (b *Bidder) current(p billboard.Proposal, now time.Time) (billboard.Proposal, error) {
	if b.Desk == nil || p.Stage != billboard.Open {
		return p.At(now), nil
	}
	yes, given, err := b.Desk.Answer(p.ID)
	switch {
	case err != nil && now.Before(p.ExpiresAt):
		return p, err // it may hide a no
	case given && yes:
		p.OwnerApproved = true
	case given:
		p.Stage = billboard.Rejected
		p.SettledAt = now
	}
	return p.At(now), nil
}
