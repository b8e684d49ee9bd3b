package setupcmd

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"time"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/internal/web"
)

// Notifications is the system that retries what earlier runs could not deliver.
func Notifications() app.System {
	return app.System{
		Steps:  []app.Step{{Name: "notify", Run: retry}},
		Doctor: checkChannel,
	}
}

func retry(ctx context.Context, a *app.App) (wakepurse.Outcome, error) {
	if _, noOutbox := os.Stat(a.State(settings.OutboxName)); noOutbox != nil {
		_, err := a.Channel()
		return wakepurse.Outcome{}, err
	}
	delivered, err := a.Post(ctx)
	if delivered == 0 {
		return wakepurse.Outcome{}, err
	}
	outcome, doneErr := wakepurse.Done(struct {
		Delivered int `json:"delivered"`
	}{delivered}, fmt.Sprintf("delivered %d that had been waiting", delivered))
	return outcome, cmp.Or(err, doneErr)
}

// checkChannel sends nothing: a doctor that pings the owner would not be run twice.
func checkChannel(ctx context.Context, a *app.App) []app.Finding {
	const check = "notifications"
	channel, err := a.Channel()
	switch c := channel.(type) {
	case notify.Command:
		path, err := exec.LookPath(c.Args[0])
		return []app.Finding{app.Found(check, "through "+path, err, "set "+settings.NotifyCommand.String()+" to a program and its arguments, as a list")}
	case notify.Webhook:
		u, _ := url.Parse(string(c)) // Channel has checked it
		conn, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)))
		if err == nil {
			conn.Close()
		}
		return []app.Finding{app.Found(check, web.Host(string(c))+" accepts connections", err, "check "+settings.NotifyWebhook.String())}
	}
	return []app.Finding{app.Found(check, "none set, so news is only printed", err, "correct the setting")}
}
