// Package sharer runs the sharing cycle of package pricing against a market.
//
// The card on disk says what should be listed, and is changed only after the
// market has been. A cycle notes its price steps in a journal, then writes to
// the market, the card and the records, and last counts itself. Wherever it
// stops, the next cycle brings the market back in line, and no step is taken
// or recorded twice. The cycles of one card take turns, across processes, and
// keep to one journal.
//
// # Files
//
// All are of version 1. In the card, only the bytes of online and base_credits
// ever change. Beside it, CARD.journal-path says where its journal is; it is
// ignored once that journal is gone. journal.json has the cycle count, original
// prices, previews, unfinished price steps, 7 days of events, today's payments
// and the last pulse. records.jsonl gets an idle_sharer_report for each cycle
// and a pricing_adjusted for each step.
//
// Give each card a folder of its own, and do not run copies of one card. A
// cycle waits up to 5 minutes for its turn.
package sharer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/pricing"
)

// lockWait outlasts a cycle that has to wait out a rate limit or two.
const lockWait = 5 * time.Minute

// Sharer runs cycles for one card. Card, Dir and Market are required. If the
// card has a journal in another folder already, that folder stands in for Dir.
type Sharer struct {
	Card   string // the path of capability-card.json
	Dir    string // holds journal.json, the lock and, by default, records.jsonl
	Market Market

	Records     string           // where records are appended
	ListingID   string           // the card's id on the market; found if empty
	Keep        []string         // skills that stay listed when the agent is busy
	Provider    int              // the provider number, if known
	MaxPulseAge time.Duration    // default pricing.MaxPulseAge
	CallTimeout time.Duration    // default pricing.CallTimeout
	Now         func() time.Time // default time.Now
}

// Result is what a cycle did, or in a dry run would do.
type Result struct {
	pricing.Plan
	Cycle    int            `json:"cycle"`
	DryRun   bool           `json:"dry_run"`
	IdleRate jsontext.Value `json:"idle_rate"` // a number, or null if there was none
	IdleFrom IdleSource     `json:"idle_rate_from,omitempty"`
	Online   []string       `json:"skills_online"`
	Offline  []string       `json:"skills_offline"`

	ListingID string `json:"card_id,omitempty"`
	// Compared is false in a dry run that could not read the market, whose
	// plan rests on the card and the journal alone. Unreachable says why.
	Compared    bool    `json:"compared"`
	Unreachable string  `json:"unreachable,omitempty"`
	Writes      []Write `json:"writes"`

	EarnedToday decimal.Decimal `json:"credits_earned_today"` // since midnight UTC
	Provider    int             `json:"provider_number,omitzero"`
	Tier        pricing.Tier    `json:"tier,omitempty"`

	Records  []jsontext.Value `json:"records"` // as appended; none in a dry run
	Warnings []string         `json:"warnings"`
}

// Run carries out one cycle. After an error, run it again: a cycle counts only
// once it is complete.
func (s Sharer) Run(ctx context.Context, pulse Reading) (Result, error) {
	if s.Market == nil || s.Dir == "" {
		return Result{}, errors.New("a Sharer needs a Market and a Dir")
	}
	// Bad input is refused before even the folder of the lock is made.
	if _, err := ReadCard(s.Card); err != nil {
		return Result{}, err
	}
	if _, err := pricing.Decide(pricing.Situation{Pulse: pulse.Pulse}); err != nil {
		return Result{}, err
	}
	h, unlock, err := s.lock(ctx)
	if err != nil {
		return Result{}, err
	}
	defer unlock()

	c, err := s.begin(h, pulse)
	if err != nil {
		return Result{}, err
	}
	if err := c.observe(ctx); err != nil {
		// Events that were read are kept: the node shows only its newest.
		if c.heard {
			err = errors.Join(err, c.save())
		}
		return Result{}, fmt.Errorf("%w; no listing was changed", err)
	}
	if err := c.plan(ctx); err != nil {
		return Result{}, err
	}
	if err := c.carryOut(ctx); err != nil {
		return Result{}, fmt.Errorf("%w; the next run takes it from here", err)
	}
	return c.result, nil
}

// DryRun plans the next cycle as Run would, and writes nothing anywhere. If
// the market is nil or cannot be read, it plans without it.
func (s Sharer) DryRun(ctx context.Context, pulse Reading) (Result, error) {
	if _, err := ReadCard(s.Card); err != nil {
		return Result{}, err
	}
	h, err := s.findHome()
	if err != nil {
		return Result{}, err
	}
	c, err := s.begin(h, pulse)
	if err != nil {
		return Result{}, err
	}
	c.result.DryRun = true
	if s.Market != nil {
		if err := c.observe(ctx); ctx.Err() != nil {
			return Result{}, ctx.Err()
		} else if err != nil {
			c.result.Unreachable = err.Error()
		}
	}
	if err := c.plan(ctx); err != nil {
		return Result{}, err
	}
	return c.result, nil
}
