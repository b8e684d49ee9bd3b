package wakepurse

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/wakelog"
)

// Overview is the money at a glance, for the owner. It has what [AgentStatus] has, under
// the same names, and what an agent is not told. An amount is not Valid if it is unknown.
type Overview struct {
	Wallet string `json:"wallet"`
	// Halted means that nothing may be spent until the owner acts. Guard says why.
	Halted bool          `json:"halted"`
	Guard  guard.Verdict `json:"guard"`

	// Balance and Gas are the wallet's on the chain.
	Balance decimal.NullDecimal `json:"balance_usdc"`
	Gas     decimal.NullDecimal `json:"gas_eth"`
	Profit  decimal.NullDecimal `json:"profit_usdc"`
	// Spendable is the most that the net, the cap and the loss limit allow now, in all.
	Spendable decimal.Decimal `json:"spendable_usdc"`
	// Cap is not Valid if there is none. InWindow is what counts against it.
	Cap      decimal.NullDecimal `json:"cap_usdc"`
	Window   int64               `json:"window_seconds"`
	InWindow decimal.Decimal     `json:"in_window_usdc"`
	Held     decimal.Decimal     `json:"held_usdc"`

	// Reconciled is when the books were last compared with the chain, and Unexplained
	// how many movements they then lacked.
	Reconciled  time.Time `json:"reconciled,omitzero"`
	Unexplained int       `json:"unexplained"`
	// FailedSteps are those of the LastWake.
	LastWake    time.Time `json:"last_wake,omitzero"`
	FailedSteps []string  `json:"failed_steps"`

	// NeedsYou is in the order in which to do things.
	NeedsYou []Need `json:"needs_you"`
}

// survey is all that an Overview is made from.
type survey struct {
	Overview
	killSwitch guard.SwitchState
	totals     Totals
	standing   guard.Standing
	report     reconcile.Report
	wakes      wakelog.Record
	// ledgersWallet is that of the first line, if the Purse has none.
	ledgersWallet string
}

// Overview changes nothing, and waits two seconds at most for the chain. It reads the
// whole ledger. It cannot fail: whatever could not be read is in NeedsYou.
func (p *Purse) Overview(ctx context.Context) Overview {
	if err := p.needBooks(); err != nil {
		v := verdictOf(err)
		return Overview{Wallet: p.Wallet(), Halted: true, Guard: v, NeedsYou: []Need{needOf(v)}}
	}
	policy := p.parts.Policy
	s := survey{Overview: Overview{Wallet: p.Wallet(), Cap: policy.WindowCap, Window: int64(policy.Window / time.Second)}}
	var asking sync.WaitGroup
	if p.needWallet() == nil {
		asking.Go(func() { s.Balance = p.balanceIfKnown(ctx) })
		asking.Go(func() { s.Gas = p.gasIfKnown(ctx) })
	}
	unread := errors.Join(p.surveyGuard(ctx, &s), p.surveyBooks(ctx, &s), p.surveyWakes(&s))
	asking.Wait()
	s.NeedsYou = p.needs(ctx, s, unread)
	for i, need := range s.NeedsYou {
		s.NeedsYou[i].Text = p.parts.Redact(need.Text)
	}
	return s.Overview
}

func (p *Purse) surveyGuard(ctx context.Context, s *survey) (err error) {
	s.Guard = p.mayWake(ctx)
	s.Halted = !s.Guard.Allowed
	s.killSwitch, err = p.killSwitch.Read(ctx)
	return err
}

func (p *Purse) surveyBooks(ctx context.Context, s *survey) error {
	if hasWallet := p.needWallet() == nil; !hasWallet {
		s.ledgersWallet = ledgerline.FirstWallet(ctx, p.parts.Ledger)
		return nil
	}
	var totalsErr, standingErr, reportErr error
	s.totals, totalsErr = p.Totals(ctx)
	s.Profit = decimal.NullDecimal{Decimal: s.totals.Total.Profit, Valid: totalsErr == nil}

	s.standing, standingErr = p.standing(ctx)
	s.InWindow = s.standing.InWindow
	s.Held = s.standing.Held
	if standingErr == nil && !s.Halted {
		s.Spendable = room(p.parts.Policy, s.standing)
	}

	s.report, reportErr = p.Reconciled(ctx)
	if errors.Is(reportErr, reconcile.ErrNotStarted) {
		reportErr = nil
	}
	s.Reconciled = s.report.Time
	s.Unexplained = len(s.report.Unexplained)
	return errors.Join(totalsErr, standingErr, reportErr)
}

func (p *Purse) surveyWakes(s *survey) (err error) {
	s.wakes, err = p.wakeLog.Read()
	s.LastWake = s.wakes.LastWake
	for name := range s.wakes.Troubles {
		if step, isStep := strings.CutPrefix(name, stepTrouble); isStep {
			s.FailedSteps = append(s.FailedSteps, step)
		}
	}
	slices.Sort(s.FailedSteps)
	return err
}
