package board

import (
	"context"
	"errors"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// sandboxMark starts a line about the simulated board.
const sandboxMark = "SANDBOX: "

func (s *Setup) mark(line string) string {
	if s.Sandbox {
		return sandboxMark + line
	}
	return line
}

// post keeps a sandbox's notices out of the real outbox.
func (s *Setup) post(ctx context.Context, n notify.Notice) error {
	if !s.Sandbox {
		return s.Values.Notify(ctx, n)
	}
	n.Text = sandboxMark + "a simulated board and made-up money.\n" + n.Text
	return s.Values.NotifyThrough(ctx, s.beside(settings.OutboxName), n)
}

func (s *Setup) notifyOfProposal(ctx context.Context, p billboard.Proposal) error {
	return s.post(ctx, notify.Notice{Kind: notify.BidProposal, ID: notify.ProposalPrefix + p.ID, Text: p.OwnerText()})
}

func (s *Setup) notifyOfNews(ctx context.Context, news bidder.News) error {
	n := notify.Notice{Kind: notify.BidMade, ID: news.ID, Text: news.Text}
	if news.Outbid {
		n.Kind = notify.Outbid
	}
	err := s.post(ctx, n)
	if errors.Is(err, notify.ErrUndelivered) && !s.Sandbox { // no wake empties a sandbox's outbox
		s.Values.Log.WarnContext(ctx, s.Values.Clean(err.Error()))
		return nil
	}
	return err
}
