package bidder

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
)

// News is a bid that landed, or the loss of the board. It never has the board's message.
type News struct {
	ID     string // the same whenever this event is told
	Outbid bool
	Text   string // for the owner
}

const announcedKey = "billboard/announced"

// announced is the memo of how far the owner has been told. Only a Bidder that can
// Announce moves it on, so news that another process came upon is not lost.
type announced struct {
	Version int    `json:"version"`
	Next    uint64 `json:"next"` // the first hold that has not been looked at
	// Held is the wallet's standing bid, or zero once the owner knows that it was outbid.
	Held chain.Lamports `json:"held_sol"`
}

// announce passes on the bids that have landed, and whether board shows the last one beaten.
func (s *session) announce(ctx context.Context, board billboard.State) {
	if s.Announce == nil || s.engine == nil {
		return
	}
	if err := s.announceNew(ctx, board); err != nil {
		s.note(fmt.Errorf("a notice to the owner waits for the next read or wake: %w", err))
	}
}

func (s *session) announceNew(ctx context.Context, board billboard.State) error {
	q := spend.Query{Account: s.engine.Account, Memos: []string{announcedKey}}
	v, err := s.engine.Store.Read(ctx, q)
	if err != nil {
		return err
	}
	was, err := readMemo[announced](v.Memos[announcedKey])
	if err != nil {
		return err
	}
	told, err := s.announceBids(ctx, was)
	if err != nil {
		return err
	}
	switch {
	case s.isPoster(board):
		told.Held = board.Amount
	case told.Held > 0 && board.Amount >= told.Held: // a lower amount is an old view
		if err := s.Announce(ctx, s.outbidNews(ctx, told.Held, board)); err != nil {
			return err
		}
		told.Held = 0
	}
	if told == was {
		return nil
	}
	told.Version = memoVersion
	return s.engine.Store.Update(ctx, q, func(v spend.View) (spend.Change, error) {
		stored, err := readMemo[announced](v.Memos[announcedKey])
		if err != nil || stored != was { // another process has got as far
			return spend.Change{}, err
		}
		body, err := json.Marshal(told)
		return spend.Change{Memos: []spend.Memo{{Key: announcedKey, Body: body}}}, err
	})
}

// announceBids goes through the final holds after told. A bid of more than a day
// ago is no news, so a new channel does not get the wallet's whole past.
func (s *session) announceBids(ctx context.Context, told announced) (announced, error) {
	for ; ; told.Next++ {
		key := holdKey(told.Next)
		holds, err := s.engine.Holds(ctx, key)
		if err != nil || !holds[key].Final {
			return told, err
		}
		j, err := jobOf(holds[key])
		if err != nil {
			return told, err
		}
		if j.hold.State != spend.Settled || j.step().Kind != billboard.Acquire {
			continue
		}
		if s.now().Sub(j.hold.CreatedAt) > window {
			told.Held = 0
			continue
		}
		if err := s.Announce(ctx, s.bidNews(ctx, j)); err != nil {
			return told, err
		}
		told.Held = j.step().Bid
	}
}

func (s *session) bidNews(ctx context.Context, j *job) News {
	bid := j.step().Bid
	refund, _ := billboard.RefundIfOutbid(bid) // the bid has passed Write.Check
	text := fmt.Sprintf("Your agent took the billboard with a bid of %s SOL (transaction %s).", bid, j.hold.Tx)
	if j.ProposalID != "" {
		text += " That was proposal " + j.ProposalID + "."
	}
	text += fmt.Sprintf(" If someone outbids you at the minimum, you get back %s SOL.\n%s", refund, s.whetherRunning(ctx))
	return News{ID: "bid-made/" + j.hold.Tx, Text: text}
}

func (s *session) outbidNews(ctx context.Context, held chain.Lamports, board billboard.State) News {
	text := fmt.Sprintf("You were outbid on the billboard: %s holds it at %s SOL. Your %s SOL came back to the wallet, with half of the raise.\n%s",
		board.Poster, board.Amount, held, s.whetherRunning(ctx))
	if why := s.pricedOut(board); why != "" {
		text += " For now " + why + "."
	}
	return News{ID: fmt.Sprintf("outbid/%s/%d", s.Wallet, uint64(held)), Outbid: true, Text: text}
}

func (s *session) whetherRunning(ctx context.Context) string {
	if standing, err := s.engine.Standing(ctx, ""); err == nil && standing.Switch.On {
		return "The kill switch is on, so the agent spends nothing. This news needs nothing from you."
	}
	return "The agent still runs, and you need do nothing."
}
