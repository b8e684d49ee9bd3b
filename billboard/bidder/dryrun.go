package bidder

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain"
)

// payer is a Rail that can tell beforehand why its wallet cannot pay for an order.
type payer interface {
	Shortfall(context.Context, chain.Order) (string, error)
}

// shortfall says why the wallet cannot pay for w. It is "" if it can, or if the
// Rail has no balance to run short of.
func (s *session) shortfall(ctx context.Context, w billboard.Write, board billboard.State) (string, error) {
	rail, ok := s.Rail.(payer)
	if !ok {
		return "", nil
	}
	data, err := json.Marshal(billboard.Order{Version: billboard.OrderVersion, Steps: s.plan(w, board), Slot: s.minSlot()})
	if err != nil {
		return "", err
	}
	return rail.Shortfall(ctx, chain.Order{Amount: w.Bid.SOL(), Data: data})
}

func (b *Bidder) dryRun(ctx context.Context, r request) (answer, error) {
	if strings.TrimSpace(r.reasoning) == "" {
		r.reasoning = "a dry run"
	}
	if err := checkText(r.Text, r.reasoning); err != nil {
		return answer{}, err
	}
	s := b.readSession(ctx)
	board, _, err := s.readBoard(ctx, false)
	if err != nil {
		return answer{}, err
	}
	a := s.newAnswer(&r, board)
	a.Outcome = s.check(r, board)
	if a.Error == "" {
		a.Status = DryRun
		a.Reason = strings.Join(s.obstacles(ctx, r.Write, board, &a), "; ")
	}
	if why := s.pricedOut(board); why != "" {
		s.say(why)
	}
	a.Common = s.common()
	return a, nil
}

// obstacles lists what would stop a bid that the board itself allows, and gives a
// the verdicts of the caps and of the balance.
func (s *session) obstacles(ctx context.Context, w billboard.Write, board billboard.State, a *answer) []string {
	var found []string
	add := func(why string) {
		if why != "" {
			found = append(found, why)
		}
	}
	limits, overCap := s.allowanceToShow(ctx).judge(w.Bid)
	a.limits = limits
	add(overCap)

	short, err := s.shortfall(ctx, w, board)
	if err != nil {
		s.note(fmt.Errorf("the wallet's balance could not be checked: %w", err))
	} else if _, hasBalance := s.Rail.(payer); hasBalance {
		a.funded = new(short == "")
	}
	add(short)

	if s.engine != nil && !s.Auto {
		rejected, err := s.refuseIfRejected(ctx, w, board)
		s.note(err)
		add(rejected.Reason)
	}
	return found
}

// pricedOut says which cap is under the minimum bid, or "" if neither is.
func (b *Bidder) pricedOut(board billboard.State) string {
	minimum, err := billboard.MinimumBid(board.Amount)
	if err != nil || b.Wallet == "" || b.isPoster(board) {
		return ""
	}
	const text = "the minimum bid of %s SOL is over %s %s, so no bid can be made until the owner raises that"
	switch {
	case minimum > b.MaxBid:
		return fmt.Sprintf(text, minimum, "MAX_BID_SOL", b.MaxBid)
	case minimum > b.DailyCap:
		return fmt.Sprintf(text, minimum, "DAILY_CAP_SOL", b.DailyCap)
	}
	return ""
}
