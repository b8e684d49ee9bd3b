package pricing

import (
	"time"

	"github.com/shopspring/decimal"
)

// defaultCallsPerHour is the capacity of a skill that names none.
const defaultCallsPerHour = 60

// IdleRate is the idle rate of the busiest skill, by the rule of AgentBnB's
// node: 1 less its successful calls of the last hour over its capacity, and at
// least 0. A skill that callsPerHour lacks has a capacity of 60. The result is
// rounded to four places, and is 1 if there were no calls.
func IdleRate(events []Event, callsPerHour map[string]int, now time.Time) decimal.Decimal {
	calls := map[string]int64{}
	for _, e := range events {
		if e.Kind == Succeeded && now.Sub(e.At) <= time.Hour {
			calls[e.Skill]++
		}
	}
	lowest := whole(1)
	for skill, count := range calls {
		capacity := int64(callsPerHour[skill])
		if capacity <= 0 {
			capacity = defaultCallsPerHour
		}
		unused := max(capacity-count, 0)
		lowest = decimal.Min(lowest, whole(unused).DivRound(whole(capacity), 4))
	}
	return lowest
}
