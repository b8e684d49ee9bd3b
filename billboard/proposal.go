package billboard

import (
	"fmt"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Stage is how far a proposal has come. It leaves Open once, and for good.
type Stage string

// The stages of a proposal.
const (
	Open       Stage = "open"
	Approved   Stage = "approved"
	Expired    Stage = "expired"
	Superseded Stage = "superseded"
	Stale      Stage = "stale"    // the board had changed when it was approved
	Refused    Stage = "refused"  // it no longer passed the checks
	Rejected   Stage = "rejected" // the owner said no
)

// remembered is how long a settled proposal can still say what became of it.
const remembered = 24 * time.Hour

// Proposal is a write that waits for the owner's yes.
type Proposal struct {
	ID        string `json:"proposal_id"`
	Write     Write  `json:"write"`
	Reasoning string `json:"reasoning"`
	Board     State  `json:"board"` // as it was when proposed

	ProposedAt time.Time `json:"proposed_at"`
	ExpiresAt  time.Time `json:"expires_at"`
	// NeedsOwner means it is signed only once OwnerApproved is set.
	NeedsOwner    bool `json:"needs_owner"`
	OwnerApproved bool `json:"owner_approved"`

	Stage        Stage     `json:"stage"`
	SettledAt    time.Time `json:"settled_at,omitzero"`
	SupersededBy string    `json:"superseded_by,omitempty"`
}

// At is p as of now: an open proposal is expired from ExpiresAt on.
func (p Proposal) At(now time.Time) Proposal {
	if p.Stage == Open && !now.Before(p.ExpiresAt) {
		p.Stage, p.SettledAt = Expired, now
	}
	return p
}

// Settle moves p to stage, unless it is no longer open.
func (p Proposal) Settle(stage Stage, now time.Time) Proposal {
	if p = p.At(now); p.Stage == Open {
		p.Stage, p.SettledAt = stage, now
	}
	return p
}

// Beside is p once newer has been made: each kind has one open proposal.
func (p Proposal) Beside(newer Proposal) Proposal {
	if p = p.At(newer.ProposedAt); p.Stage == Open && p.Write.Kind == newer.Write.Kind {
		p.Stage, p.SettledAt, p.SupersededBy = Superseded, newer.ProposedAt, newer.ID
	}
	return p
}

// Forgotten reports whether p settled more than a day ago.
func (p Proposal) Forgotten(now time.Time) bool {
	return p.Stage != Open && now.Sub(p.SettledAt) > remembered
}

// OwnerText is all that an owner needs to decide on p, ready to send.
func (p Proposal) OwnerText() string { return p.Facts() + "\n" + p.Commands() }

// Commands is the end of OwnerText: one line for a yes, and one for a no.
func (p Proposal) Commands() string {
	return fmt.Sprintf("Yes: wakepurse billboard approve %s\nNo:  wakepurse billboard reject %[1]s", p.ID)
}

// Facts is OwnerText without its Commands.
func (p Proposal) Facts() string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	w := p.Write
	switch w.Kind {
	case Acquire:
		minimum, _ := MinimumBid(p.Board.Amount) // a proposal has passed Write.Check
		payout, _ := Split(p.Board.Amount, w.Bid)
		refund, _ := RefundIfOutbid(w.Bid)
		if w.Bid == minimum {
			line("Billboard proposal %s: bid %s SOL, which is the minimum.", p.ID, w.Bid)
		} else {
			line("Billboard proposal %s: bid %s SOL, which is %s SOL above the minimum of %s SOL (see the reasoning).", p.ID, w.Bid, w.Bid-minimum, minimum)
		}
		line("The displaced poster gets back %s SOL, and the creator gets %s SOL.", payout.Previous, payout.Creator)
		line("If someone outbids you at the minimum, you get back %s SOL.", refund)
	case Append:
		line("Billboard proposal %s: append %d bytes to your message. It costs only network fees.", p.ID, len(w.Text))
	case Clear:
		line("Billboard proposal %s: clear your message. It costs only the network fee.", p.ID)
	}
	line("The agent's reasoning: %s", defuse(safetext.Line(p.Reasoning)))
	if w.Text != "" {
		line("The text to post (%d bytes):\n%s", len(w.Text), quote(w.Text))
	}
	line("%s holds the board at %s SOL. Its message now:\n%s", p.Board.Poster, p.Board.Amount, Fence(p.Board.Message))
	fmt.Fprintf(&b, "Nothing is signed. The agent still runs. The proposal expires at %s.", Stamp(p.ExpiresAt))
	return b.String()
}

// Stamp is t as the tools and the activity log write it.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
