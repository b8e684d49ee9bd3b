package sharer

import (
	"cmp"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/pricing"
)

// IdleSource says where a cycle's idle rate came from.
type IdleSource string

// The sources.
const (
	FromPulse IdleSource = "pulse"
	FromNode  IdleSource = "node"
)

// nodeRateAge is how long the node's own figure for a skill counts. It renews
// them once a minute, and an older one came back with a relisted skill.
const nodeRateAge = 2 * time.Minute

// idleness is the pulse that a cycle goes by, if it has one.
type idleness struct {
	pulse  *pricing.Pulse
	from   IdleSource
	remark string // follows the plan's reason
}

func (c *cycle) idleness() idleness {
	switch given := c.pulse; {
	case given.Pulse != nil:
		return idleness{pulse: given.Pulse, from: FromPulse}
	case given.AskNode && c.heard:
		return c.nodeIdleness()
	case given.AskNode:
		return idleness{remark: ": none is set, and the node could not be asked"}
	case given.Missing != "":
		return idleness{remark: ": " + given.Missing}
	}
	return idleness{}
}

func (c *cycle) nodeIdleness() idleness {
	rate := c.nodeRate()
	// Otherwise a wake would list again what a busy agent has just withdrawn.
	if last := c.journal.Pulse; last != nil && last.IdleRate.LessThan(rate) {
		if c.now.Sub(last.At).Abs() <= cmp.Or(c.MaxPulseAge, pricing.MaxPulseAge) {
			remark := " (as the agent said at " + last.At.UTC().Format("15:04 UTC") + ")"
			return idleness{&pricing.Pulse{IdleRate: last.IdleRate, At: c.now}, FromPulse, remark}
		}
	}
	return idleness{&pricing.Pulse{IdleRate: rate, At: c.now}, FromNode, " (from the node)"}
}

// nodeRate is the lowest of the node's figures and of the same sum done on its
// events. The node has figures only for listed skills, so they would say
// nothing of a new agent, or of one that withdrew its skills when it got busy.
func (c *cycle) nodeRate() decimal.Decimal {
	capacity := map[string]int{}
	for _, e := range c.journal.Events {
		capacity[e.Skill] = 0
	}
	for id := range capacity {
		if state := c.journal.Skills[id]; state != nil {
			capacity[id] = state.CallsPerHour
		} else {
			capacity[id] = c.entry(id).CallsPerHour
		}
	}
	rate := pricing.IdleRate(c.journal.Events, capacity, c.now)
	for _, s := range c.card.Skills {
		if idle := c.entry(s.ID).Idle; idle != nil && c.now.Sub(idle.At).Abs() <= nodeRateAge {
			rate = decimal.Min(rate, idle.IdleRate.Round(4))
		}
	}
	return rate
}
