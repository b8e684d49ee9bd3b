package money

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// WakeOptions is the wake that the Node scripts' variables ask for: EARN_MODE,
// and with execute, EARN_TX and the rest.
func (p *Purse) WakeOptions() wakepurse.WakeOptions {
	options := wakepurse.WakeOptions{ID: p.Values.Get(settings.WakeID)}
	if p.mode() != "discover" {
		options.Claim = p.claim
	}
	return options
}

// mode is EARN_MODE in lower case. It may be any text.
func (p *Purse) mode() string {
	if _, modeByFlag := p.Values.Flags(settings.EarnMode); p.txByFlag() && !modeByFlag {
		return "execute"
	}
	return strings.ToLower(p.Values.Get(settings.EarnMode))
}

// txByFlag reports that someone typed --tx, which says enough by itself. The variable may
// be left over from an earlier wake, so it needs the others too.
func (p *Purse) txByFlag() bool {
	tx, _ := p.Values.Flags(settings.EarnTx)
	return tx != ""
}

func (p *Purse) claim() (wakepurse.Claim, error) {
	v := p.Values
	if p.mode() != "execute" {
		return wakepurse.Claim{}, fmt.Errorf("%s is %q: set discover or execute", settings.EarnMode, v.Get(settings.EarnMode))
	}
	required := []settings.Setting{settings.EarnTx, settings.EarnSource, settings.EarnAmount}
	if p.txByFlag() {
		required = nil
	}
	for _, s := range required {
		if !v.IsSet(s) {
			return wakepurse.Claim{}, fmt.Errorf("an executed earn needs %s; nothing was booked", s)
		}
	}
	claimed, claimedErr := limit(v, settings.EarnAmount)
	cost, costErr := amount(v, settings.EarnCost)
	claim := wakepurse.Claim{
		Tx: v.Get(settings.EarnTx), Amount: claimed, Cost: cost,
		Source: cmp.Or(v.Get(settings.EarnSource), "x402"), Task: v.Get(settings.EarnTask), Wake: v.Get(settings.WakeID),
	}
	return claim, errors.Join(claimedErr, costErr)
}

// EarnAsSet is the earning wake that WakeOptions describes, with its UBI and no other step.
func (p *Purse) EarnAsSet(ctx context.Context) (wakepurse.Earning, error) {
	options := p.WakeOptions()
	if options.Claim == nil {
		return p.NoteWake(ctx, options.ID)
	}
	claim, err := options.Claim()
	if err == nil || p.Broken.Wallet != nil { // a missing wallet is a HALT, whatever else is wrong
		return p.Earn(ctx, claim)
	}
	owed, ubiErr := p.FinishPayouts(ctx)
	return wakepurse.Earning{Status: wakepurse.Failed, UBI: owed}, errors.Join(err, ubiErr)
}

// UnbookedTx is a word for someone who has set a transaction that the mode leaves
// out of the books, or else "".
func (p *Purse) UnbookedTx() string {
	if p.mode() != "discover" || !p.Values.IsSet(settings.EarnTx) {
		return ""
	}
	return fmt.Sprintf("%s is set, and is not booked unless %s is execute", settings.EarnTx, settings.EarnMode)
}
