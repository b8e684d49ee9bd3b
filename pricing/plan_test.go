package pricing

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var noon = time.Date(2026, 5, 8, 12, 0, 0, 0, time.UTC)

func TestMode(t *testing.T) {
	for _, c := range []struct {
		rate string
		age  time.Duration
		want Mode
		why  string
	}{
		{"1", 0, Share, "above"}, {"0.7000001", 0, Share, "above"}, {"0.7", 0, Hold, "from 0.4"}, {"0.4", 0, Hold, "from 0.4"},
		{"0.3999999", 0, Busy, "below"}, {"0", time.Hour, Busy, "below"},
		{"0", time.Hour + 1, Hold, "stale"}, {"1", -time.Minute, Share, "above"}, {"1", -time.Hour, Hold, "future"},
	} {
		plan, err := Decide(Situation{Now: noon, Pulse: &Pulse{IdleRate: dec(c.rate), At: noon.Add(-c.age)}})
		require.NoError(t, err)
		require.Equal(t, c.want, plan.Mode, c)
		require.Contains(t, plan.Reason, c.why)
	}
	plan, err := Decide(Situation{Now: noon})
	require.NoError(t, err)
	require.Equal(t, Plan{Mode: Hold, Reason: "the pulse is missing"}, plan)
	for _, rate := range []string{"-0.01", "1.01", "1e9999"} {
		_, err := Decide(Situation{Now: noon, Pulse: &Pulse{IdleRate: dec(rate)}})
		require.ErrorContains(t, err, "idle_rate")
	}
}

func TestDecisions(t *testing.T) {
	const idle, middling, busy = "0.8", "0.5", "0.1"
	owed := &Step{From: dec("10"), To: dec("11"), Reason: HighDemand}
	for i, c := range []struct {
		rate   string
		review bool
		skill  Skill
		want   string
	}{
		{idle, false, Skill{Usage: Usage{Successes: 2}}, "preview unproven 5"},
		{idle, true, Skill{Usage: Usage{Successes: 3}}, "list proven 10"},
		{idle, false, Skill{MinIdleRate: dec("0.8")}, "preview unproven 5"},
		{idle, false, Skill{MinIdleRate: dec("0.81")}, "leave not_idle_enough"},
		{idle, false, Skill{Usage: Usage{LastFailure: noon.Add(-24*time.Hour + 1)}}, "leave recent_failure"},
		{idle, false, Skill{Usage: Usage{LastFailure: noon.Add(-24 * time.Hour)}}, "preview unproven 5"},
		{idle, false, Skill{MaxConcurrent: 2, Usage: Usage{Running: 1}}, "preview unproven 5"},
		{idle, false, Skill{MaxConcurrent: 2, Offered: true, Usage: Usage{Running: 2}}, "leave at_capacity draining"},
		{idle, false, Skill{Online: true}, "leave already_listed 10"},
		{idle, true, Skill{Online: true, Preview: true, Usage: Usage{Successes: 2}}, "leave already_listed 5"},
		{idle, true, Skill{Online: true, Preview: true, Usage: Usage{Successes: 3}}, "graduate proven 10"},
		{idle, true, Skill{Online: true}, "reprice low_demand 9"},
		{idle, true, Skill{Online: true, Owed: owed}, "reprice high_demand 11"},
		{idle, false, Skill{Online: true, Owed: owed, MaxPrice: dec("10.5")}, "leave already_listed 10"},
		{middling, true, Skill{}, "leave hold"},
		{middling, false, Skill{Online: true}, "leave hold 10"},
		{middling, true, Skill{Online: true}, "reprice low_demand 9"},
		{middling, false, Skill{Retired: true, Offered: true}, "delist retired"},
		{middling, false, Skill{Retired: true, Offered: true, Usage: Usage{Running: 1}}, "leave mid_execution draining"},
		{busy, false, Skill{}, "leave busy"},
		{busy, true, Skill{Online: true, Owed: owed}, "delist busy"},
		{busy, false, Skill{Online: true, Essential: true}, "leave essential 10"},
		{busy, false, Skill{Online: true, Offered: true, Usage: Usage{Running: 1}}, "leave mid_execution 10"},
	} {
		c.skill.Price = dec("10")
		plan, err := Decide(Situation{Now: noon, Pulse: &Pulse{IdleRate: dec(c.rate), At: noon}, Review: c.review, Skills: []Skill{c.skill}})
		require.NoError(t, err)
		d := plan.Actions[0]
		got := fmt.Sprint(d.Action, " ", d.Reason)
		if d.Online {
			got += " " + d.Price.String()
		}
		if d.Draining {
			got += " draining"
		}
		require.Equal(t, c.want, got, "case %d", i)
		require.NotEmpty(t, d.Detail)
	}
}

func TestRunningCalls(t *testing.T) {
	at := func(kind EventKind, secondsAgo, took int64) Event {
		return Event{Kind: kind, Skill: "s", At: noon.Add(-time.Duration(secondsAgo) * time.Second), DurationMS: took * 1000}
	}
	for name, c := range map[string]struct {
		events []Event
		want   int
	}{
		"begun":                              {[]Event{at(Received, 299, 0)}, 1},
		"never ended":                        {[]Event{at(Received, 300, 0)}, 0},
		"ended in its first millisecond":     {[]Event{at(Failed, 5, 0), at(Received, 5, 0)}, 0},
		"a dead call takes no later end":     {[]Event{at(Received, 900, 0), at(Received, 20, 0), at(Succeeded, 10, 10)}, 0},
		"a long call ends, a short one runs": {[]Event{at(Received, 400, 0), at(Received, 20, 0), at(Succeeded, 10, 390)}, 1},
		"an end closes no later start":       {[]Event{at(Succeeded, 30, 1), at(Received, 20, 0)}, 1},
	} {
		require.Equal(t, c.want, Tally(c.events, noon, CallTimeout)["s"].Running, name)
	}
	const day = 86400
	usage := Tally([]Event{at(Succeeded, 7*day+1, 0), at(Succeeded, 7*day, 0), at(Failed, 60, 0)}, noon, CallTimeout)
	require.Equal(t, Usage{Successes: 2, Rentals: 2, LastDay: 1, LastFailure: noon.Add(-time.Minute)}, usage["s"])
}
