// Package phone carries out what the owner sends from Telegram: a yes or a no to a
// proposal, /status and /stop. Nothing there can resume the agent or change a limit.
package phone

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/internal/configured/board"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/configured/status"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/plain"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/internal/telegram"
)

// Step collects what the owner has sent, if there is a Telegram channel. It is for
// WakeOptions.Before, so that a /stop comes before anything is paid.
func Step(v *settings.Values) wakepurse.Step {
	return wakepurse.Step{Name: "telegram", Run: func(ctx context.Context) (wakepurse.Outcome, error) {
		o, configured := ownerOf(v)
		if !configured {
			return wakepurse.Outcome{}, nil
		}
		o.afterAll = o.carryOut
		heard, err := o.inbox().Collect(ctx)
		if heard == 0 {
			return wakepurse.Outcome{}, err
		}
		outcome, doneErr := wakepurse.Done(struct {
			Heard int `json:"heard"`
		}{heard}, "acted on "+plain.Count(heard, "message")+" from the owner")
		return outcome, cmp.Or(err, doneErr)
	}}
}

// Listen acts on each word as it comes, until ctx ends. With no Telegram channel it
// returns at once.
func Listen(ctx context.Context, v *settings.Values) {
	o, configured := ownerOf(v)
	if !configured {
		return
	}
	// A bid waits for the chain, and a /stop must not wait behind it.
	var bidding sync.WaitGroup
	defer bidding.Wait()
	o.afterAll = func(ctx context.Context) { bidding.Go(func() { o.carryOut(ctx) }) }
	o.inbox().Listen(ctx, func(err error) {
		v.Log.WarnContext(ctx, v.Clean("the owner's messages could not be taken, and are tried again; the agent still runs: "+err.Error()))
	})
}

// owner is a telegram.Listener.
type owner struct {
	values   *settings.Values
	chat     notify.Telegram
	afterAll func(context.Context)
	saidYes  bool // since the inbox was last caught up
}

// ownerOf leaves a mistyped setting to the wake's notify step, which names it. A second
// channel is one, and must not keep a /stop from being heard.
func ownerOf(v *settings.Values) (_ *owner, configured bool) {
	bot, err := v.Bot()
	return &owner{values: v, chat: notify.Telegram{Bot: bot, Folder: v.NamedDir()}}, err == nil && bot.Token != ""
}

func (o *owner) inbox() telegram.Inbox {
	return telegram.Inbox{Bot: o.chat.Bot, Path: o.values.State("telegram.json"), Listener: o, Now: o.values.Now}
}

func (o *owner) shown(text string) string { return o.chat.Shown(o.values.Clean(text)) }

func (o *owner) Message(ctx context.Context, text string) (string, error) {
	word, rest := strings.TrimSpace(text), ""
	if words := strings.Fields(text); len(words) > 1 {
		word, rest = words[0], strings.Join(words[1:], " ")
	}
	command, _, _ := strings.Cut(strings.ToLower(word), "@") // as in /stop@my_bot
	switch command {
	case "/status":
		screen, err := status.Gather(ctx, o.values)
		if err != nil {
			return o.shown("The status could not be read: " + err.Error()), nil //nolint:nilerr // the owner can ask again
		}
		return o.shown(screen.ForChat()), nil
	case "/stop":
		return o.stop(ctx, rest)
	}
	return "Send /status to see how the agent is doing, or /stop to stop its spending.", nil
}

func (o *owner) stop(ctx context.Context, reason string) (string, error) {
	p, err := money.OpenFor(ctx, o.values, "")
	if err != nil {
		return "", err
	}
	defer p.Close()
	const mostRunes = 200
	err = p.Stop(ctx, strings.TrimSuffix("from Telegram: "+safetext.Clip(reason, mostRunes), ": "))
	if err != nil && !errors.Is(err, wakepurse.ErrOnlyFleetStopped) {
		return "", err
	}
	return o.shown("The agent is stopped, and spends nothing new. To let it go on, run `wakepurse guard resume` on its machine."), nil
}

func (o *owner) Press(ctx context.Context, data string) (string, error) {
	id, yes, isDecision := notify.Decision(data)
	if !isDecision {
		return "That is no button of mine, so nothing was done.", nil
	}
	said, err := board.Decide(ctx, o.values, id, yes)
	o.saidYes = o.saidYes || yes
	return o.shown(said), err
}

// CaughtUp signs only now, so that a /stop which followed a yes comes first.
func (o *owner) CaughtUp(ctx context.Context) {
	if o.saidYes {
		o.saidYes = false
		o.afterAll(ctx)
	}
}

// carryOut signs what the owner has approved, and says what came of it. What fails
// stays approved, for the billboard's step of a wake.
func (o *owner) carryOut(ctx context.Context) {
	lines, err := board.CarryOut(ctx, o.values)
	if err != nil {
		lines = append(lines, "That could not be carried out yet, and the next wake tries again: "+err.Error())
	}
	if lines == nil {
		return
	}
	if err := o.chat.Bot.Send(ctx, o.shown(strings.Join(lines, "\n"))); err != nil {
		o.values.Log.WarnContext(ctx, o.values.Clean("the owner could not be told what came of an approval: "+err.Error()))
	}
}
