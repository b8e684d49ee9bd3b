package bidder

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/wakepurse/wakepurse/billboard"
)

// WakeReason is the stable name of why a board is worth waking a model for, or is not.
type WakeReason string

// The reasons, in the order in which they are tested.
const (
	SleepReadOnly       WakeReason = "read_only"
	SleepKillSwitch     WakeReason = "kill_switch"
	WakeUnfinishedWrite WakeReason = "unfinished_write"
	WakeApproved        WakeReason = "proposal_approved"
	SleepProposalWaits  WakeReason = "proposal_waiting"
	SleepIsPoster       WakeReason = "is_poster"
	SleepRejected       WakeReason = "already_rejected"
	SleepPricedOut      WakeReason = "priced_out" // a cap is under the minimum bid
	SleepNoBudget       WakeReason = "no_budget"  // what is left of the daily cap is
	SleepUnfunded       WakeReason = "unfunded"
	WakeCanBid          WakeReason = "can_bid"
)

// Worth is the result of WorthWaking. It leaves out the message, which is a stranger's.
type Worth struct {
	Wake   bool       `json:"worth_waking"`
	Reason WakeReason `json:"reason"`
	Detail string     `json:"detail"`
	Common
}

// Text describes w.
func (w Worth) Text() string {
	verdict := "Not worth waking"
	if w.Wake {
		verdict = "Worth waking"
	}
	return w.frame(fmt.Sprintf("%s (%s): %s.", verdict, w.Reason, w.Detail))
}

// WorthWaking says whether an agent could do anything on the board now. It does
// not know the operator's intent, so it says yes for as long as a bid is possible.
// It sends nothing, and the agent's next Read still shows what changed.
func (b *Bidder) WorthWaking(ctx context.Context) (Worth, error) {
	s, err := b.open(ctx)
	if errors.Is(err, ErrReadOnly) {
		return s.worth(SleepReadOnly, err.Error()), nil
	}
	if err != nil {
		return Worth{}, err
	}
	if err := cmp.Or(s.engine.Observe(ctx), s.catchUp(ctx)); err != nil {
		return Worth{}, err
	}
	allowed, err := s.allowance(ctx)
	if err != nil {
		return Worth{}, err
	}
	if allowed.stopped.On {
		return s.worth(SleepKillSwitch, "the kill switch is on"), nil
	}
	board, _, err := s.readBoard(ctx, false)
	if err != nil {
		return Worth{}, err
	}
	s.tellDesk(ctx, board)
	if u := s.describeUnfinished(board); u != nil && !u.Outbid {
		return s.worth(WakeUnfinishedWrite, fmt.Sprintf("an earlier %s stopped at byte %d of %d", u.Tool, u.Written, u.Total)), nil
	}
	open, rejected, err := s.ownersAnswers(ctx, board)
	if err != nil {
		return Worth{}, err
	}
	waiting := ""
	for _, p := range open {
		if p.due() {
			return s.worth(WakeApproved, "the owner approved "+p.ID+", and it is not signed yet"), nil
		}
		if !p.Stale {
			waiting = p.ID + " waits for the owner until " + p.ExpiresAt
		}
	}
	switch {
	case waiting != "":
		return s.worth(SleepProposalWaits, waiting), nil
	case s.isPoster(board):
		return s.worth(SleepIsPoster, fmt.Sprintf("the wallet holds the board, at %s SOL", board.Amount)), nil
	case rejected && !s.Auto:
		return s.worth(SleepRejected, "the owner said no to a bid on this board"), nil
	}
	return s.worthOfBid(ctx, board, allowed)
}

// worthOfBid tries the smallest bid there is, with no message.
func (s *session) worthOfBid(ctx context.Context, board billboard.State, allowed allowance) (Worth, error) {
	minimum, err := billboard.MinimumBid(board.Amount)
	if err != nil {
		return Worth{}, err
	}
	bid := max(minimum, 1)
	if why := s.pricedOut(board); why != "" {
		return s.worth(SleepPricedOut, why), nil
	}
	if limits, why := allowed.judge(bid); !limits.OK {
		return s.worth(SleepNoBudget, why), nil
	}
	short, err := s.shortfall(ctx, billboard.Write{Kind: billboard.Acquire, Bid: bid}, board)
	if err != nil {
		return Worth{}, err
	}
	if short != "" {
		return s.worth(SleepUnfunded, short), nil
	}
	return s.worth(WakeCanBid, fmt.Sprintf("the minimum bid is %s SOL, and %s SOL is left of the daily cap", minimum, allowed.Remaining)), nil
}

func (s *session) worth(reason WakeReason, detail string) Worth {
	wake := reason == WakeCanBid || reason == WakeApproved || reason == WakeUnfinishedWrite
	return Worth{wake, reason, detail, s.common()}
}
