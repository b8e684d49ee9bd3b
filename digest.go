package wakepurse

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/plain"
)

// digestIfDue is the day's digest, unless the outbox has had it.
func (p *Purse) digestIfDue(ctx context.Context) []notify.Notice {
	now := p.parts.Now().UTC()
	id := "digest/" + now.Format(time.DateOnly)
	if !p.parts.DailyDigest || p.outbox.Knows(ctx, id) {
		return nil
	}
	o := p.Overview(ctx)
	lines := []string{"Daily digest of " + plain.Time(now) + ": the agent runs."}
	if o.Halted {
		lines[0] = "Daily digest of " + plain.Time(now) + ": the agent is STOPPED."
	}
	if o.Profit.Valid {
		lines = append(lines, p.moneyInDigest(ctx, o, now.Add(-24*time.Hour))...)
	}
	for _, need := range o.NeedsYou {
		lines = append(lines, fmt.Sprintf("Needs you: %s `%s`", need.Text, need.Command))
	}
	lines = append(lines, "The next digest comes with the first wake after midnight UTC. If none comes, the agent is not waking.")
	return []notify.Notice{p.notice(notify.Digest, id, strings.Join(lines, "\n"))}
}

func (p *Purse) moneyInDigest(ctx context.Context, o Overview, since time.Time) []string {
	balance := "The node did not give the balance of " + o.Wallet + "."
	if o.Balance.Valid {
		balance = fmt.Sprintf("%s holds %s USDC.", o.Wallet, o.Balance.Decimal)
	}
	lines := []string{balance, fmt.Sprintf("Profit so far is %s USDC, and %s USDC may be spent now.", o.Profit.Decimal, o.Spendable)}
	var day Sum
	for line, err := range p.coveredLines(ctx) {
		if err != nil {
			return lines
		}
		if line.Fault == nil && line.Entry.Time.After(since) {
			day.add(line.Entry, since)
		}
	}
	return append(lines, fmt.Sprintf("In the last 24 hours it earned %s USDC, at a cost of %s.", day.Earned.Sub(day.Own), day.Cost))
}
