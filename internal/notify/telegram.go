package notify

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/wakepurse/wakepurse/internal/telegram"
)

const (
	// ProposalPrefix and a proposal's id make the ID of its notice.
	ProposalPrefix = "bid-proposal/"

	approveData = "approve:"
	rejectData  = "reject:"
)

// botCommand is what Telegram would make into a link that sends us a command.
var botCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)/(stop|status)\b`) })

// Telegram writes each notice to the owner's chat. A proposal has buttons.
type Telegram struct {
	Bot    telegram.Bot
	Folder string // as in Webhook
}

// Deliver succeeds once Telegram has taken all of the text.
func (t Telegram) Deliver(ctx context.Context, n Notice) error {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	var buttons []telegram.Button
	if id, isProposal := strings.CutPrefix(n.ID, ProposalPrefix); isProposal && n.Kind == BidProposal {
		buttons = []telegram.Button{{Text: "Approve", Data: approveData + id}, {Text: "Reject", Data: rejectData + id}}
	}
	return t.Bot.Send(ctx, t.Shown(n.Text), buttons...)
}

// Shown is text as the chat gets it, with nothing that a tap would act on.
func (t Telegram) Shown(text string) string {
	return shown(botCommand().ReplaceAllString(text, "∕$1"), t.Folder)
}

// Decision reads the data of a press. Telegram does not check that it is any button's.
func Decision(data string) (proposalID string, yes, ok bool) {
	if id, approved := strings.CutPrefix(data, approveData); approved {
		return id, true, true
	}
	id, rejected := strings.CutPrefix(data, rejectData)
	return id, false, rejected
}
