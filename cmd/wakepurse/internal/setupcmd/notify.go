package setupcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/internal/web"
)

// Notifications is `notify test`, and the doctor's check of the channel.
func Notifications() app.System { return app.System{Commands: notifyCommands, Doctor: checkChannel} }

func notifyCommands(a *app.App) []*cobra.Command {
	cmd := &cobra.Command{Use: "notify", Short: "Try the channel through which you hear from the agent"}
	cmd.AddCommand(&cobra.Command{
		Use: "test", Short: "Send a notification now, and say if it could not be delivered", Args: cobra.NoArgs,
		Example: "  wakepurse notify test",
		RunE:    func(cmd *cobra.Command, _ []string) error { return sendTest(cmd.Context(), a) },
	})
	return []*cobra.Command{cmd}
}

// sendTest goes around the outbox, so that a test which fails does not arrive days later.
func sendTest(ctx context.Context, a *app.App) error {
	channel, err := a.Channel()
	switch {
	case errors.Is(err, settings.ErrNoTelegramUser):
		return findTelegramUser(ctx, a)
	case err != nil:
		return err
	case channel == nil:
		return fmt.Errorf("nothing was sent, since no channel is set: set %s, %s or %s", settings.NotifyWebhook.Key, settings.TelegramToken.Key, settings.NotifyCommand.Key)
	}
	notice := notify.Notice{
		Kind: notify.Test, ID: fmt.Sprint("test/", a.Now().UnixNano()),
		Text: "This is a test, and nothing is wrong. Your agent's notices will arrive here. `wakepurse status` shows how it is doing.",
	}
	if err := channel.Deliver(ctx, notice); err != nil {
		return fmt.Errorf("the test was not delivered, so you would not hear from the agent: %w", err)
	}
	a.Printf("The test was delivered. Check that you got it.\n")
	return app.Emit(a, struct {
		Delivered bool `json:"delivered"`
	}{true})
}

// findTelegramUser lists who has written to the bot. Anyone may have, so the owner chooses.
func findTelegramUser(ctx context.Context, a *app.App) error {
	bot, _ := a.Bot()
	writers, err := bot.Writers(ctx)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("nothing was sent, since %s is not set. ", settings.TelegramUser.Key)
	if writers == nil {
		return errors.New(text + "Send your bot any message, and run this again to see your id")
	}
	text += "Set it to your own id. These people have written to the bot:"
	for _, user := range writers {
		text += fmt.Sprintf("\n  %d  %.64q", user.ID, user.Name)
	}
	return errors.New(text)
}

// checkChannel sends nothing: a doctor that pings the owner would not be run twice.
func checkChannel(ctx context.Context, a *app.App) []app.Finding {
	const check = "notifications"
	channel, err := a.Channel()
	switch c := channel.(type) {
	case notify.Command:
		path, err := exec.LookPath(c.Args[0])
		return []app.Finding{app.Found(check, "through "+path, err, "set "+settings.NotifyCommand.String()+" to a program and its arguments, as a list")}
	case notify.Telegram:
		name, err := c.Bot.Name(ctx)
		return []app.Finding{app.Found(check, "through the Telegram bot "+name, err, "check "+settings.TelegramToken.String())}
	case notify.Webhook:
		u, _ := url.Parse(c.URL) // Channel has checked it
		conn, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)))
		if err == nil {
			conn.Close()
		}
		return []app.Finding{app.Found(check, web.Host(c.URL)+" accepts connections", err, "check "+settings.NotifyWebhook.String())}
	}
	return []app.Finding{app.Found(check, "none set, so you would not hear of a halt; `wakepurse settings notify` lists the ways", err, "correct the setting")}
}
