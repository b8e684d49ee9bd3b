package settings

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/telegram"
	"github.com/wakepurse/wakepurse/internal/web"
)

// The settings that choose a notification channel.
var (
	NotifyWebhook = Setting{Key: "notify.webhook", Env: "WAKEPURSE_NOTIFY_WEBHOOK", Kind: URL,
		Doc: "URL that gets each notification as a JSON POST."}
	NotifyCommand = Setting{Key: "notify.command", Env: "WAKEPURSE_NOTIFY_COMMAND", Kind: List,
		Doc: "Program and arguments that get each notification as JSON on standard input; no shell runs."}
	TelegramToken = Setting{Key: "notify.telegram_token", Env: "WAKEPURSE_TELEGRAM_TOKEN", Kind: Secret,
		Doc: "Token of a Telegram bot of this agent's own, which sends each notification and takes your answers."}
	TelegramUser = Setting{Key: "notify.telegram_user", Env: "WAKEPURSE_TELEGRAM_USER",
		Doc: "Your Telegram user id, a number. The bot obeys nobody else."}
	TelegramURL = Setting{Key: "notify.telegram_url", Env: "WAKEPURSE_TELEGRAM_URL", Default: "https://api.telegram.org", Kind: URL,
		Doc: "Telegram's Bot API, if not at its usual address."}
	NotifyDigest = Setting{Key: "notify.digest", Env: "WAKEPURSE_NOTIFY_DIGEST", Default: "false",
		Doc: "Send a digest with the first wake of each day, in UTC, so that its absence shows a dead agent."}
)

var notifying = []Setting{NotifyWebhook, NotifyCommand, TelegramToken, TelegramUser, TelegramURL, NotifyDigest}

// ErrNoTelegramUser means that a bot is set, and its owner is not.
var ErrNoTelegramUser = fmt.Errorf("%s is not set; `wakepurse notify test` finds your id", TelegramUser)

// OutboxName is the file of notices, in the state folder.
const OutboxName = "outbox.json"

// Channel is the configured notification channel, or nil.
func (v *Values) Channel() (notify.Channel, error) {
	if v.Notifier != nil {
		return v.Notifier, nil
	}
	hook, args := v.Get(NotifyWebhook), v.List(NotifyCommand)
	chosen := slices.DeleteFunc([]Setting{NotifyWebhook, NotifyCommand, TelegramToken}, func(s Setting) bool { return !v.IsSet(s) })
	switch {
	case len(chosen) > 1:
		return nil, fmt.Errorf("both %s and %s are set: keep one", chosen[0], chosen[1])
	case v.IsSet(TelegramToken):
		bot, err := v.Bot()
		if err != nil {
			return nil, err
		}
		return notify.Telegram{Bot: bot, Folder: v.NamedDir()}, nil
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

// Bot is the Telegram bot. With ErrNoTelegramUser it is whole but for its Owner.
func (v *Values) Bot() (telegram.Bot, error) {
	bot := telegram.Bot{URL: v.Get(TelegramURL), Token: v.Get(TelegramToken)}
	if err := web.CheckURL(bot.URL); err != nil {
		return bot, fmt.Errorf("%s: %w", TelegramURL, err)
	}
	if strings.ContainsAny(bot.Token, " /?#%") {
		return bot, fmt.Errorf("%s is no token: set only what BotFather gave, which is digits, a colon and letters", TelegramToken)
	}
	if !v.IsSet(TelegramUser) {
		return bot, ErrNoTelegramUser
	}
	owner, err := strconv.ParseInt(v.Get(TelegramUser), 10, 64)
	if err != nil || owner <= 0 {
		return bot, fmt.Errorf("%s takes your user id, which is a number above 0, and not a name or a group; without it, `wakepurse notify test` finds that id", TelegramUser)
	}
	bot.Owner = owner
	return bot, nil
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
