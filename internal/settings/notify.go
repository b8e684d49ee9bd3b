package settings

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
)

// The settings that choose a notification channel.
var (
	NotifyWebhook = Setting{Key: "notify.webhook", Env: "WAKEPURSE_NOTIFY_WEBHOOK", Kind: URL,
		Doc: "URL that gets each notification as a JSON POST."}
	NotifyCommand = Setting{Key: "notify.command", Env: "WAKEPURSE_NOTIFY_COMMAND", Kind: List,
		Doc: "Program and arguments that get each notification as JSON on standard input; no shell runs."}
)

// OutboxName is the file of notices, in the state folder.
const OutboxName = "outbox.json"

// Channel is the configured notification channel, or nil.
func (v *Values) Channel() (notify.Channel, error) {
	if v.Notifier != nil {
		return v.Notifier, nil
	}
	hook, args := v.Get(NotifyWebhook), v.List(NotifyCommand)
	switch {
	case hook != "" && args != nil:
		return nil, fmt.Errorf("both %s and %s are set: keep one", NotifyWebhook, NotifyCommand)
	case hook != "":
		if err := web.CheckURL(hook); err != nil {
			return nil, fmt.Errorf("%s: %w", NotifyWebhook, err)
		}
		return notify.Webhook{URL: hook, Folder: v.NamedDir()}, nil
	case args != nil:
		// The program gets our environment less the keys.
		env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
			_, value, _ := strings.Cut(pair, "=")
			return strings.Contains(v.Clean(value), safetext.Hidden)
		})
		return notify.Command{Args: args, Env: env, Folder: v.NamedDir()}, nil
	}
	return nil, nil
}

// Notify tells the owner through the configured channel, once for each ID.
// With no channel it does nothing and returns nil: the caller prints what it
// notifies in any case, and that is then the delivery. On
// notify.ErrUndelivered the notice is stored and the next wake tries again.
func (v *Values) Notify(ctx context.Context, n notify.Notice) error {
	return v.NotifyThrough(ctx, v.State(OutboxName), n)
}

// NotifyThrough is Notify with another outbox, such as a sandbox's.
func (v *Values) NotifyThrough(ctx context.Context, outbox string, n notify.Notice) error {
	channel, err := v.Channel()
	if channel == nil {
		return err
	}
	n.Text = v.Clean(n.Text)
	_, err = notify.Outbox{Path: outbox, Channel: channel, Now: v.Now}.Post(ctx, n)
	return err
}
