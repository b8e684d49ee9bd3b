package setupcmd

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os/exec"
	"time"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/internal/web"
)

// Notifications has the doctor's check of the channel.
func Notifications() app.System { return app.System{Doctor: checkChannel} }

// checkChannel sends nothing: a doctor that pings the owner would not be run twice.
func checkChannel(ctx context.Context, a *app.App) []app.Finding {
	const check = "notifications"
	channel, err := a.Channel()
	switch c := channel.(type) {
	case notify.Command:
		path, err := exec.LookPath(c.Args[0])
		return []app.Finding{app.Found(check, "through "+path, err, "set "+settings.NotifyCommand.String()+" to a program and its arguments, as a list")}
	case notify.Webhook:
		u, _ := url.Parse(c.URL) // Channel has checked it
		conn, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)))
		if err == nil {
			conn.Close()
		}
		return []app.Finding{app.Found(check, web.Host(c.URL)+" accepts connections", err, "check "+settings.NotifyWebhook.String())}
	}
	return []app.Finding{app.Found(check, "none set, so news is only printed", err, "correct the setting")}
}
