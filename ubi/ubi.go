// Package ubi splits an agent's profit among the agent's children and its people.
//
// In millionths of a USDC, the pool is net × share / 10,000 and each recipient
// gets pool / n, both rounded down. The dust stays with the agent, so a split
// never comes to more than the net. Package payout sends it.
//
// The net is that of one income, or else the [Profit] above a high-water mark.
package ubi

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// whole is 100% in basis points.
const whole = 10_000

// maxRecipients is far above real use, and keeps a payout's record small.
const maxRecipients = 10_000

// Terms say how profit is shared.
type Terms struct {
	ShareBPS int `json:"share_bps"`
	// MinPool is the smallest pool that is worth its gas. An equal one is paid.
	MinPool    chain.Units `json:"min_pool"`
	Recipients []string    `json:"recipients"`
	// Creator gets CreatorBPS of the net, first and with no minimum.
	Creator    string `json:"creator,omitempty"`
	CreatorBPS int    `json:"creator_bps,omitzero"`
}

// Skip is why nothing is paid, as the UBI ledger spells it.
type Skip string

// The reasons for which a split pays nobody.
const (
	BelowMinPool     Skip = "below_min_pool"
	NoRecipients     Skip = "no_recipients"
	PerRecipientZero Skip = "per_recipient_zero"
)

// Share is what one address is owed.
type Share struct {
	To      string      `json:"to"`
	Amount  chain.Units `json:"amount"`
	Creator bool        `json:"creator,omitzero"`
}

// Plan is a split.
type Plan struct {
	Pool       chain.Units `json:"pool"`
	Recipients int         `json:"recipients"`
	Each       chain.Units `json:"each"`
	Shares     []Share     `json:"shares"`
	// Skip says why the pool is not paid. The creator's share may still be.
	Skip Skip `json:"skip,omitempty"`
}

// Total is all that p sends.
func (p Plan) Total() (total chain.Units) {
	for _, s := range p.Shares {
		total += s.Amount
	}
	return total
}

// Validate names everything that is wrong with t.
func (t Terms) Validate() error {
	var problems []error
	switch {
	case t.ShareBPS < 0 || t.ShareBPS > whole || t.CreatorBPS < 0 || t.CreatorBPS > whole || t.ShareBPS+t.CreatorBPS > whole:
		problems = append(problems, fmt.Errorf("the shares are %d and %d basis points: neither may be negative, and together they may not pass %d", t.ShareBPS, t.CreatorBPS, whole))
	case t.CreatorBPS > 0 && t.Creator == "":
		problems = append(problems, errors.New("the creator has a share and no wallet"))
	}
	if len(t.Recipients) > maxRecipients {
		return fmt.Errorf("there are %d recipients, and the limit is %d", len(t.Recipients), maxRecipients)
	}
	if _, err := chain.ParseAddress(t.Creator); err != nil && t.Creator != "" {
		problems = append(problems, fmt.Errorf("the creator %q is %w", safetext.HideKeys(t.Creator), err))
	}
	for _, address := range t.Recipients {
		if _, err := chain.ParseAddress(address); err != nil {
			problems = append(problems, fmt.Errorf("the recipient %q is %w", safetext.HideKeys(address), err))
		}
	}
	return errors.Join(problems...)
}

// Split shares net, which sender earned. Each address counts once, and the
// sender not at all. One bad address fails the whole split: leaving it out
// would give its share to the others for good.
func Split(net chain.Units, sender string, t Terms) (Plan, error) {
	if err := t.Validate(); err != nil {
		return Plan{}, err
	}
	key := func(address string) string { return strings.ToLower(strings.TrimSpace(address)) }
	var recipients []string
	seen := map[string]bool{key(sender): true}
	for _, address := range t.Recipients {
		if address = key(address); !seen[address] {
			recipients, seen[address] = append(recipients, address), true
		}
	}
	p := Plan{Pool: portion(net, t.ShareBPS), Recipients: len(recipients)}
	if amount := portion(net, t.CreatorBPS); amount > 0 && key(t.Creator) != key(sender) {
		p.Shares = append(p.Shares, Share{To: key(t.Creator), Amount: amount, Creator: true})
	}
	switch {
	case p.Pool < t.MinPool:
		p.Skip = BelowMinPool
	case len(recipients) == 0:
		p.Skip = NoRecipients
	case p.Pool < chain.Units(len(recipients)):
		p.Skip = PerRecipientZero
	default:
		p.Each = p.Pool / chain.Units(len(recipients))
		for _, address := range recipients {
			p.Shares = append(p.Shares, Share{To: address, Amount: p.Each})
		}
	}
	return p, nil
}

// portion is bps of net, rounded down. The product is kept in 128 bits.
func portion(net chain.Units, bps int) chain.Units {
	high, low := bits.Mul64(uint64(net), uint64(bps))
	quotient, _ := bits.Div64(high, low, whole)
	return chain.Units(quotient)
}
