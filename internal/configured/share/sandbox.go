package share

import (
	"context"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/pricing"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

const sandboxCard = `{
  "agent_id": "sandbox-agent",
  "name": "Sandbox",
  "skills": [
    {"id": "summarise", "name": "Summarise a page", "level": 1, "pricing": {"base_credits": 10}, "online": false},
    {"id": "translate", "name": "Translate a text", "level": 1, "pricing": {"base_credits": 8}, "online": false},
    {"id": "transcribe", "name": "Transcribe audio", "level": 1, "pricing": {"base_credits": 6}, "online": false}
  ]
}
`

// SandboxStep runs a cycle for a made-up card on a made-up market, in v's state folder.
func SandboxStep(v *settings.Values) wakepurse.Step {
	return wakepurse.Step{Name: stepName, Run: func(ctx context.Context) (wakepurse.Outcome, error) { return sandboxCycle(ctx, v) }}
}

func sandboxCycle(ctx context.Context, v *settings.Values) (wakepurse.Outcome, error) {
	card := v.State("capability-card.json")
	if err := disk.WriteFile(card, []byte(sandboxCard), 0o600); err != nil {
		return wakepurse.Outcome{}, err
	}
	s, err := Sharer(v, card)
	if err != nil {
		return wakepurse.Outcome{}, err
	}
	now := v.Now()
	s.Market = sandboxMarket{now}
	result, err := s.Run(ctx, sharer.Reading{Pulse: &pricing.Pulse{IdleRate: decimal.New(85, -2), At: now}})
	if err != nil {
		return wakepurse.Outcome{}, err
	}
	return wakepurse.Done(result, summary(result))
}

// sandboxMarket has nothing listed, and a past in which one skill was proven
// as a preview and another failed. It is its own Listing.
type sandboxMarket struct{ now time.Time }

func (m sandboxMarket) Open(context.Context, string, sharer.Card) (sharer.Listing, error) {
	return m, nil
}

func (m sandboxMarket) Events(context.Context, time.Time) (sharer.Feed, error) {
	events := []pricing.Event{{ID: "failure", Kind: pricing.Failed, Skill: "transcribe", At: m.now.Add(-time.Hour)}}
	for i := range 3 {
		events = append(events, pricing.Event{ID: fmt.Sprint("rental-", i), Kind: pricing.Succeeded, Skill: "summarise", At: m.now})
	}
	return sharer.Feed{Events: events}, nil
}

func (m sandboxMarket) Payments(context.Context) (s sharer.Statement, err error) {
	q, err := pricing.NewQuote(decimal.NewFromInt(5), pricing.Founding)
	for i := range 3 {
		s.Payments = append(s.Payments, sharer.Payment{ID: fmt.Sprint("rental-", i), At: m.now, Settlement: q.HubReceives.Sub(q.HubBonus), Bonus: q.HubBonus})
	}
	return s, err
}

func (sandboxMarket) Ratings(context.Context, string, time.Time) ([]int, error) { return nil, nil }
func (sandboxMarket) ID() string                                                { return "sandbox" }
func (sandboxMarket) OnNode() bool                                              { return false }
func (sandboxMarket) Entry(string) (sharer.Entry, bool)                         { return sharer.Entry{}, false }
func (sandboxMarket) Apply(context.Context, []sharer.Offer) error               { return nil }

func (sandboxMarket) Diff(offers []sharer.Offer) sharer.Diff {
	var added []string
	for _, o := range offers {
		if o.Online {
			added = append(added, fmt.Sprintf("add %s at %s", o.Skill, o.Price))
		}
	}
	return sharer.Diff{Writes: []sharer.Write{{To: "hub", Changes: added}, {To: "node", Changes: added}}}
}
