package sharer

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/pricing"
)

// Market is where skills are rented: the provider's node, which runs calls,
// and the hub, which charges for them.
type Market interface {
	// Open reads the node's and the hub's copy of the listing with this id. With
	// an empty id it finds the listing that belongs to card, or names a new one.
	Open(ctx context.Context, id string, card Card) (Listing, error)
	// Events gives the starts and ends of calls after since, in any order.
	Events(ctx context.Context, since time.Time) (Feed, error)
	// Ratings gives this provider's ratings for a skill, from 1 to 5.
	Ratings(ctx context.Context, skill string, since time.Time) ([]int, error)
	// Payments gives the latest rentals that the hub paid for.
	Payments(ctx context.Context) (Statement, error)
}

// SkillChecker is a Market that can tell which skills its node runs. On any
// other Market, every skill of the card is taken to run.
type SkillChecker interface {
	// CheckSkills gives the obstacle of each skill that has one. An error means
	// that it cannot tell, and no skill is held back.
	CheckSkills(ctx context.Context, skills []string) (map[string]Obstacle, error)
}

// Obstacle is what keeps the node from running a skill.
type Obstacle struct {
	Why string // with what to do about it
	// Certain withdraws the skill. A mere doubt holds back only a skill that has
	// never been listed.
	Certain bool
}

// Listing is the two copies of the provider's card, as Open found them.
type Listing interface {
	ID() string
	// OnNode reports whether the node has a copy at all.
	OnNode() bool
	// Entry is a skill as either copy has it, if one does.
	Entry(skill string) (Entry, bool)
	// Diff says what Apply would write. It calls nobody.
	Diff(offers []Offer) Diff
	// Apply makes both copies match offers, and leaves other skills alone. If
	// it stops midway, no skill is left to run unpaid that was not before.
	Apply(ctx context.Context, offers []Offer) error
}

// Entry is one skill of a Listing.
type Entry struct {
	OnNode bool
	Price  decimal.Decimal
	// Raw is the market's own description. The journal keeps it while the
	// skill is delisted, so that what others added to it comes back.
	Raw jsontext.Value

	CallsPerHour int // that make the skill fully busy; zero if it names none
	// Idle is the skill's idle rate as the node last worked it out, if it has.
	Idle *pricing.Pulse
}

// Offer is how one skill should be listed.
type Offer struct {
	pricing.Decision
	Card  CardSkill      // zero for a skill that has left the card
	Saved jsontext.Value // an earlier Entry.Raw, if any
}

// Diff is what it takes to make a Listing match the offers.
type Diff struct {
	Writes []Write
	// Stranded is a delisted skill that the node must keep, because a card
	// cannot be empty.
	Stranded string
	// Unpaid are other people's skills that the node runs and the hub does not
	// charge for.
	Unpaid []string
}

// Write is one replacement of one copy.
type Write struct {
	To      string   `json:"to"` // "hub" or "node"
	Changes []string `json:"changes"`
}

// Feed is a batch of events.
type Feed struct {
	Events []pricing.Event
	// Overflow says that there were more events than one reply can show.
	Overflow bool
	// MissingBefore, unless it is zero, says that some events up to that time
	// could not be read at all.
	MissingBefore time.Time
}

// Payment is what one rental earned.
type Payment struct {
	ID         string          `json:"id"`
	At         time.Time       `json:"at"`
	Settlement decimal.Decimal `json:"settlement"`
	Bonus      decimal.Decimal `json:"bonus"`
}

// Statement is a batch of payments, oldest first.
type Statement struct {
	Payments []Payment
	// MissingBefore is as in Feed.
	MissingBefore time.Time
}
