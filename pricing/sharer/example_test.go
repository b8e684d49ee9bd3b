package sharer_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// With a Market, such as an agentbnb.Client, Run carries the same plan out.
func ExampleSharer_DryRun() {
	pulse, _ := sharer.ReadPulse(strings.NewReader(`{"idle_rate": 0.9}`), "the example", time.Now())
	s := sharer.Sharer{Card: "testdata/capability-card.json", Dir: "state"}
	result, _ := s.DryRun(context.Background(), pulse)
	for _, d := range result.Actions {
		fmt.Println(result.Mode, d.Skill, d.Action, d.Price)
	}
	// Output:
	// SHARE summarise leave 10
	// SHARE translate preview 2
}
