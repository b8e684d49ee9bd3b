package wakepurse

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

// Notifier tells the owner of what needs a person. After an error, each wake
// tries that notice again. Its context ends after 15 seconds.
type Notifier interface {
	Notify(context.Context, Notice) error
}

// Notice is one message to the owner.
type Notice struct {
	// Kind is "halt", "stuck_payout", "unexplained_outflow", "cap_nearly_used", "low_gas",
	// "failing_step", "digest" or "threshold", or a kind of a step's own.
	Kind string
	// ID names the event. One ID is delivered once a week at most, except that a
	// crash right after a delivery repeats it.
	ID string
	// Text may quote strangers. Show it as text, and never as markup.
	Text string
}

func newOutbox(parts Parts) notify.Outbox {
	box := notify.Outbox{Path: parts.Outbox, Now: parts.Now}
	if parts.Outbox == "" {
		box.Memory = &notify.Memory{}
	}
	if !isNil(parts.Notifier) {
		box.Channel = notify.Func(func(ctx context.Context, n notify.Notice) error {
			return parts.Notifier.Notify(ctx, Notice{Kind: string(n.Kind), ID: n.ID, Text: n.Text})
		})
	}
	return box
}

// tell notifies the owner. The caller returns the same news, so a failure here
// is only worth a warning.
func (p *Purse) tell(ctx context.Context, kind notify.Kind, id, text string) {
	err := p.parts.Broken.Notifier
	if err == nil && p.outbox.Channel != nil {
		_, err = p.outbox.Post(ctx, p.notice(kind, id, text))
	}
	if err != nil {
		p.warn(ctx, err.Error())
	}
}

func (p *Purse) notice(kind notify.Kind, id, text string) notify.Notice {
	return notify.Notice{Kind: kind, ID: id, Text: safetext.Block(p.parts.Redact(text))}
}

func (p *Purse) warn(ctx context.Context, text string) {
	p.parts.Logger.WarnContext(ctx, safetext.Line(p.parts.Redact(text)))
}

// tellOfHalt tells of one HALT once, however many wakes meet it.
func (p *Purse) tellOfHalt(ctx context.Context, wallet string, v guard.Verdict) {
	p.parts.Logger.InfoContext(ctx, "halted", "wallet", wallet, "reason", v.Reason)
	if p.outbox.Channel == nil && p.parts.Broken.Notifier == nil {
		return
	}
	state, _ := p.killSwitch.Read(ctx) // if it cannot be read, the verdict says so
	cause := cmp.Or(state.Note, string(v.Reason)+v.Detail)
	id := fmt.Sprintf("halt/%.8x", sha256.Sum256([]byte(cause)))
	if ledger.WalletKey(wallet) != p.Wallet() {
		v.Remedy = describe.OnBooks(v.Remedy, wallet, "")
	}
	text := describe.Halt(v, state)
	if wallet != "" {
		text += "\nWallet: " + safetext.Line(wallet)
	}
	p.tell(ctx, notify.Halt, id, text)
}
