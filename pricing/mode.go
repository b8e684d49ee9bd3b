package pricing

import (
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"
)

// Mode is what a cycle does about listings.
type Mode string

// The modes, by idle rate. Exactly 0.4 and exactly 0.7 are Hold.
const (
	Share Mode = "SHARE" // above 0.7: list what is eligible
	Hold  Mode = "HOLD"  // list and delist nothing
	Busy  Mode = "BUSY"  // below 0.4: delist what is not essential
)

const (
	// MaxPulseAge lets one half-hourly heartbeat go missing.
	MaxPulseAge = time.Hour
	// clockSlack is how far ahead the clock of a pulse's writer may run.
	clockSlack = 5 * time.Minute
)

// Pulse is the agent's report of how idle it is.
type Pulse struct {
	IdleRate decimal.Decimal // from 0 to 1
	At       time.Time
}

func chooseMode(p *Pulse, now time.Time, maxAge time.Duration) (mode Mode, why string, err error) {
	if p == nil {
		return Hold, "the pulse is missing", nil
	}
	if !isRate(p.IdleRate) {
		return "", "", errors.New("idle_rate is not a number from 0 to 1")
	}
	switch age := now.Sub(p.At); {
	case age > maxAge:
		return Hold, fmt.Sprintf("the pulse is stale: it dates from %s, and the limit is %s", p.At.UTC().Format(time.RFC3339), maxAge), nil
	case age < -clockSlack:
		return Hold, fmt.Sprintf("the pulse is dated in the future, at %s: check its writer's clock", p.At.UTC().Format(time.RFC3339)), nil
	case p.IdleRate.GreaterThan(hundredths(70)):
		return Share, fmt.Sprintf("idle rate %s is above 0.7", p.IdleRate), nil
	case p.IdleRate.LessThan(hundredths(40)):
		return Busy, fmt.Sprintf("idle rate %s is below 0.4", p.IdleRate), nil
	}
	return Hold, fmt.Sprintf("idle rate %s is from 0.4 to 0.7", p.IdleRate), nil
}
