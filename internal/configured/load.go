// Package configured loads a host's settings. The packages below it turn settings
// into the library's objects, for the command line and for package config alike.
package configured

import (
	"cmp"
	"context"
	"log/slog"
	"os"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Options is config.Options, which documents it.
type Options struct {
	Dir      string
	Getenv   func(name string) string
	Logger   *slog.Logger
	Notifier wakepurse.Notifier
}

// Load reads the settings of a host's state folder.
func Load(o Options) (*settings.Values, error) {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	v := settings.New(o.Getenv)
	v.Log = cmp.Or(o.Logger, v.Log)
	if o.Notifier != nil {
		v.Notifier = notify.Func(func(ctx context.Context, n notify.Notice) error {
			return o.Notifier.Notify(ctx, wakepurse.Notice{Kind: string(n.Kind), ID: n.ID, Text: n.Text})
		})
	}
	if err := v.Locate(o.Dir); err != nil {
		return nil, err
	}
	return v, v.Load()
}
