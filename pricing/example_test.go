package pricing_test

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/pricing"
)

func ExampleListPrice() {
	price, _ := pricing.ListPrice(decimal.NewFromInt(10))
	quote, _ := pricing.NewQuote(price, pricing.TierOf(51))
	fmt.Println(price, quote.Receives, quote.HubReceives)
	// Output: 11 15.675 16
}

func ExampleDecide() {
	now := time.Date(2026, 5, 8, 9, 0, 0, 0, time.UTC)
	plan, _ := pricing.Decide(pricing.Situation{
		Now:   now,
		Pulse: &pricing.Pulse{IdleRate: decimal.RequireFromString("0.85"), At: now},
		Skills: []pricing.Skill{
			{ID: "new", Price: decimal.NewFromInt(10)},
			{ID: "flaky", Price: decimal.NewFromInt(4), Usage: pricing.Usage{LastFailure: now.Add(-time.Hour)}},
		},
	})
	fmt.Println(plan.Mode)
	for _, d := range plan.Actions {
		fmt.Println(d.Skill, d.Action, d.Reason, d.Price)
	}
	// Output:
	// SHARE
	// new preview unproven 5
	// flaky leave recent_failure 0
}
