package wakepurse

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/guard"
)

// balanceWait is how long a status waits for the node.
const balanceWait = 2 * time.Second

// AgentStatus is what an [Agent] may know of the money. Amounts are USDC.
type AgentStatus struct {
	Wallet string `json:"wallet"`
	// Halted means that nothing may be spent until the owner acts. NeedsYou says why.
	Halted bool `json:"halted"`
	// Balance is the wallet's on the chain. It is not Valid if the node does not answer.
	Balance decimal.NullDecimal `json:"balance_usdc"`
	// Spendable is the most that the net, the cap and the loss limit allow now, in all.
	// MaxSingle, and the caps of a payee or a source, may allow one payment less.
	Spendable decimal.Decimal `json:"spendable_usdc"`
	Profit    decimal.Decimal `json:"profit_usdc"`

	Cap    decimal.Decimal `json:"cap_usdc"`
	Window int64           `json:"window_seconds"`
	// InWindow is what counts against Cap. Held is the open holds.
	InWindow  decimal.Decimal     `json:"in_window_usdc"`
	Held      decimal.Decimal     `json:"held_usdc"`
	MaxSingle decimal.NullDecimal `json:"max_single_usdc"`

	NeedsYou []Need `json:"needs_you"`
}

// Status sets nothing aside, so another worker may spend the same money first.
func (a *Agent) Status(ctx context.Context) (AgentStatus, error) {
	p := a.purse
	policy := p.parts.Policy
	status := AgentStatus{
		Wallet: p.Wallet(), Balance: p.balanceIfKnown(ctx),
		Cap: policy.WindowCap.Decimal, Window: int64(policy.Window / time.Second), MaxSingle: policy.MaxSingle,
	}
	v := p.mayWake(ctx)
	if v.Reason == guard.Undecided {
		return AgentStatus{}, a.refuse(ctx, refusal(v))
	}
	if !v.Allowed {
		status.Halted = true
		status.NeedsYou = append(status.NeedsYou, Need{Reason: v.Reason, Text: wordsForAgent(v)})
	}
	standing, standingErr := p.standing(ctx)
	profit, profitErr := p.profitSoFar(ctx)
	if err := errors.Join(standingErr, profitErr); err != nil && !status.Halted {
		return AgentStatus{}, a.refuse(ctx, err)
	}
	status.Profit = profit
	status.InWindow = standing.InWindow
	status.Held = standing.Held
	if !status.Halted {
		status.Spendable = room(policy, standing)
	}
	if report, _ := p.Reconciled(ctx); len(report.Unexplained) > 0 { // with none, nothing is known to be amiss
		text := fmt.Sprintf("the books do not explain some changes in the wallet, and %s USDC is missing", report.Missing())
		status.NeedsYou = append(status.NeedsYou, Need{Reason: UnexplainedMoney, Text: text})
	}
	return status, nil
}

func (p *Purse) standing(ctx context.Context) (guard.Standing, error) {
	e, err := p.askingEngine(ctx)
	if err != nil {
		return guard.Standing{}, err
	}
	return e.Standing(ctx, "")
}

// room is the most that a policy allows in all.
func room(policy guard.Policy, s guard.Standing) decimal.Decimal {
	most := policy.Spendable(s)
	if policy.WindowCap.Valid {
		most = decimal.Min(most, policy.WindowCap.Decimal.Sub(s.InWindow))
	}
	if policy.MaxLoss.Valid {
		most = decimal.Min(most, policy.MaxLoss.Decimal.Sub(s.Loss.Decimal))
	}
	return decimal.Max(most, decimal.Zero)
}

func (p *Purse) balanceIfKnown(ctx context.Context) decimal.NullDecimal {
	reader, err := p.reader()
	if err != nil {
		return decimal.NullDecimal{}
	}
	ctx, cancel := context.WithTimeout(ctx, balanceWait)
	defer cancel()
	balance, err := reader.Balance(ctx, p.Wallet(), 0)
	return decimal.NullDecimal{Decimal: balance.USDC(), Valid: err == nil}
}
