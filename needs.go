package wakepurse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/paste"
	"github.com/wakepurse/wakepurse/internal/plain"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// Need is something that waits for the owner.
type Need struct {
	Reason guard.Reason `json:"reason"`
	Text   string       `json:"text"`
	// Command is what to run, once anything that Text asks for is done. An agent gets none.
	Command string `json:"command,omitempty"`
}

// The reasons of a Need, besides the guard's.
const (
	UnexplainedMoney guard.Reason = "unexplained-money"
	UnbookedMoney    guard.Reason = "unbooked-money"
	WalletIsEmpty    guard.Reason = "empty-wallet"
	GasIsLow         guard.Reason = "low-gas"
	PayoutIsStuck    guard.Reason = "stuck-payout"
	CallIsOpen       guard.Reason = "open-call"
	StepIsFailing    guard.Reason = "failing-step"
)

// mostOfAKind keeps the list to one screen. The others come up as these are dealt with.
const mostOfAKind = 3

// needs puts money that can be booked first, since that may end a halt, and the kill
// switch after all that may have turned it on.
func (p *Purse) needs(ctx context.Context, s survey, unread error) []Need {
	unfinished, unfinishedErr := p.unfinishedNeeds(ctx)
	needs := slices.Concat(p.fundingNeeds(s), unexplainedNeeds(s.report), p.haltNeeds(s))
	if need, low := p.lowGas(s.Gas.Decimal); low && s.Gas.Valid {
		needs = append(needs, need)
	}
	needs = slices.Concat(needs, unfinished, stepNeeds(s))
	// Books that cannot be read fail every reading of them, and the guard has said so.
	saidByGuard := s.Halted && s.Guard.Reason != guard.BelowReserve && s.Guard.Reason != guard.Stopped
	if err := errors.Join(unread, unfinishedErr); err != nil && !saidByGuard {
		firstCause, _, _ := strings.Cut(err.Error(), "\n")
		needs = append(needs, needOf(guard.Verdict{Reason: guard.Undecided, Detail: firstCause}))
	}
	return needs
}

// needOf is the Need of a verdict that refuses.
func needOf(v guard.Verdict) Need {
	text := describe.Sentence(v.Detail)
	if v.Remedy != "" {
		text += " " + describe.Sentence(v.Remedy)
	}
	return Need{Reason: v.Reason, Text: text, Command: cmp.Or(paste.First(v.Remedy), "wakepurse doctor")}
}

// fundingNeeds leads from no wallet to money that may be spent.
func (p *Purse) fundingNeeds(s survey) []Need {
	neverFunded := s.totals.Total.Capital.IsZero() && s.totals.Total.Earned.IsZero()
	switch {
	case p.walletUnset() && s.ledgersWallet != "":
		text := fmt.Sprintf("The ledger is that of %s, and no wallet is set here. Give this shell the agent's variables, or set earn.wallet.", paste.Quoted(s.ledgersWallet))
		return []Need{{guard.MissingWallet, text, "wakepurse doctor"}}
	case p.walletUnset():
		return []Need{{guard.MissingWallet, "There is no wallet, so the agent can neither earn nor pay.", "wakepurse wallet new"}}
	case s.report.OpeningUnbooked.IsPositive():
		text := fmt.Sprintf("%s USDC that was in the wallet from the start is not in the books, so it cannot be spent. If it is yours, book it.", s.report.OpeningUnbooked)
		return []Need{{UnbookedMoney, text, describe.Explaining(reconcile.OpeningID, reconcile.Capital)}}
	case !s.Balance.Valid || !s.Profit.Valid || s.Unexplained > 0:
		return nil
	case s.Balance.Decimal.IsZero():
		return []Need{{WalletIsEmpty, fmt.Sprintf("The wallet is empty. Send USDC to %s, and then let the books find it.", s.Wallet), "wakepurse reconcile"}}
	case neverFunded && !s.Halted:
		text := fmt.Sprintf("The wallet holds %s USDC that is not in the books, so it cannot be spent yet.", s.Balance.Decimal)
		if !s.Reconciled.IsZero() {
			text += " A deposit is found once its block is final, which takes about 20 minutes."
		}
		return []Need{{UnbookedMoney, text + " Let the books find it.", "wakepurse reconcile"}}
	}
	return nil
}

func unexplainedNeeds(report reconcile.Report) (needs []Need) {
	// Outflows come first, or else a stranger could hide one behind small gifts.
	for _, direction := range []chain.Direction{chain.Out, chain.In} {
		for _, u := range report.Unexplained {
			if u.Direction == direction && u.Kind != reconcile.Dust {
				text, command := describe.HowToExplain(u)
				needs = append(needs, Need{UnexplainedMoney, describe.Movement(u) + ". " + text, command})
			}
		}
	}
	if len(needs) > mostOfAKind {
		more := Need{UnexplainedMoney, fmt.Sprintf("The books lack %s besides.", plain.Count(len(needs)-mostOfAKind, "movement")), "wakepurse reconcile"}
		needs = append(needs[:mostOfAKind], more)
	}
	return needs
}

// haltNeeds is the way out of a halt. Only the wallet is asked for money, and a source is
// then covered from it, so that no deposit can be recorded twice.
func (p *Purse) haltNeeds(s survey) (needs []Need) {
	switch s.Guard.Reason {
	case "", guard.Stopped:
		needs = p.sourceNeeds(s)
	case guard.BelowReserve:
		needs = append(p.capitalNeeds(s), p.sourceNeeds(s)...)
	default:
		needs = []Need{needOf(s.Guard)}
	}
	if s.killSwitch.On {
		text := describe.Sentence(s.killSwitch.Verdict().Detail)
		if s.killSwitch.Automatic() && s.Guard.Reason == guard.Stopped {
			text += " The wallet's books are sound again."
		}
		needs = append(needs, Need{guard.Stopped, text + " Only you can let the agent go on.", "wakepurse guard resume"})
	}
	return needs
}

// capitalNeeds asks for what the wallet lacks once all that has arrived is booked.
func (p *Purse) capitalNeeds(s survey) []Need {
	short := p.parts.Policy.Reserve.Sub(s.Guard.Wallet.Net.Decimal).Sub(s.report.OpeningUnbooked)
	for _, u := range s.report.Unexplained {
		if u.Direction == chain.In && u.Kind != reconcile.Dust {
			short = short.Sub(u.Amount)
		}
	}
	if !short.IsPositive() {
		return nil
	}
	short = short.RoundCeil(6)
	text := fmt.Sprintf("The wallet needs %s USDC more. Record that as capital, and then send it to the wallet.", short)
	return []Need{{guard.BelowReserve, text, "wakepurse ledger capital " + short.String()}}
}

func (p *Purse) sourceNeeds(s survey) (needs []Need) {
	for _, source := range s.totals.Sources {
		short := p.parts.Policy.Reserve.Sub(source.Net)
		// A source that has only been woken, and has spent nothing, is short of a reserve too.
		unused := source.Cost.IsZero() && source.Net.IsZero()
		if short.IsPositive() && !unused && source.Source != walletAlone && source.Source != otherSources && len(needs) < mostOfAKind {
			text := fmt.Sprintf("Source %s is %s USDC short, and may spend nothing. To let it go on, cover that from the rest of the wallet.", paste.Quoted(source.Source), short)
			needs = append(needs, Need{guard.BelowReserve, text, "wakepurse ledger cover --source " + paste.Word(source.Source)})
		}
	}
	return needs
}

// unfinishedNeeds is what no wake will finish by itself.
func (p *Purse) unfinishedNeeds(ctx context.Context) (needs []Need, _ error) {
	if hasWallet := p.needWallet() == nil; !hasWallet {
		return nil, nil
	}
	payouts, payoutsErr := p.Payouts(ctx)
	stuck := slices.DeleteFunc(payouts, func(r payout.Report) bool { return !r.Stuck() })
	if len(stuck) > 0 {
		text := fmt.Sprintf("%s of UBI could not be finished, and each wake tries again. This shows why.", plain.Count(len(stuck), "payout"))
		needs = append(needs, Need{PayoutIsStuck, text, "wakepurse ubi status"})
	}
	holds, holdsErr := p.Holds(ctx, true)
	dayAgo := p.parts.Now().Add(-24 * time.Hour)
	forgotten := slices.DeleteFunc(holds, func(h spend.Hold) bool { return h.Kind != spend.Call || h.CreatedAt.After(dayAgo) })
	if len(forgotten) > 0 {
		text := fmt.Sprintf("Money has been held for over a day for %s. It counts as spent until each is settled or released.", plain.Count(len(forgotten), "paid call"))
		needs = append(needs, Need{CallIsOpen, text, "wakepurse spend list --open"})
	}
	return needs, errors.Join(payoutsErr, holdsErr)
}

func stepNeeds(s survey) (needs []Need) {
	for _, step := range s.FailedSteps {
		if t := s.wakes.Troubles[stepTrouble+step]; t.Wakes >= patientWakes && t.Text != "" {
			needs = append(needs, Need{StepIsFailing, failingStep(step, t), "wakepurse doctor"})
		}
	}
	return needs
}
