package board

import (
	"context"
	"errors"
	"fmt"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// desk is the bidder.Desk in the state folder.
type desk struct{ *Setup }

func (s *Setup) tray() tray { return trayOf(s.Values, s.scenario()) }

// Keep leaves a handover for each open proposal, and brings the copies up to date.
func (d desk) Keep(ctx context.Context, all []billboard.Proposal) error {
	var errs []error
	added := false
	for _, p := range all {
		errs = append(errs, d.tray().update(ctx, p.ID, func(h *handover) *handover {
			switch {
			case h == nil && p.Stage == billboard.Open && d.borrowed == nil:
				added = true
				return new(d.handOver(p))
			case h != nil && isLater(p, h.Proposal):
				h.Proposal = p
				return h
			}
			return nil
		}))
	}
	if added {
		d.tray().prune(d.Values.Now())
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("the owner's commands need the agent's own settings until this is mended: %w", err)
	}
	return nil
}

// isLater reports whether p has come further than an earlier copy of it.
func isLater(p, copied billboard.Proposal) bool {
	return copied.Stage == billboard.Open && (p.Stage != billboard.Open || p.OwnerApproved && !copied.OwnerApproved)
}

// Answer implements bidder.Desk.
func (d desk) Answer(id string) (yes, given bool, err error) {
	h, err := d.tray().load(id)
	if h == nil {
		return false, false, err
	}
	return h.Answer == answerYes, h.Answer != "", nil
}

// PassOnCaps lowers the caps in the handovers of the wallet's open proposals to the
// Setup's own. A cap that only an MCP host's variables have then binds the owner's
// commands too. It never raises one.
func (s *Setup) PassOnCaps(ctx context.Context) error {
	if !s.Values.IsSet(settings.BoardMaxBid) && !s.Values.IsSet(settings.BoardDailyCap) {
		return nil // the sandbox's default is no cap that anyone chose
	}
	all, _ := s.tray().list() // nothing is signed from one that cannot be read
	var errs []error
	for _, h := range all {
		if h.Wallet != s.Wallet || h.proposalAt(s.Values.Now()).Stage != billboard.Open {
			continue
		}
		errs = append(errs, s.tray().update(ctx, h.Proposal.ID, func(h *handover) *handover {
			if h == nil || s.MaxBid >= h.MaxBid && s.DailyCap >= h.dailyCap() {
				return nil
			}
			h.DailyCap = new(min(h.dailyCap(), s.DailyCap))
			h.MaxBid = min(h.MaxBid, s.MaxBid)
			return h
		}))
	}
	return errors.Join(errs...)
}
