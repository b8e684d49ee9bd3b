// Package config opens the Purse that the wakepurse command would: from the same
// wakepurse.toml, variables, env file and database. The two can then work on the
// same books at the same time, under one policy.
//
// This package links go-ethereum, whose library code is under the LGPL-3.0.
package config

import (
	"context"
	"errors"
	"log/slog"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/internal/configured"
	"github.com/wakepurse/wakepurse/internal/configured/money"
)

// Options says where the settings are, and where news goes. Its zero value is
// what the command does with no flag, except that nothing is printed.
type Options struct {
	// Dir is the state folder, as --dir. The default is $WAKEPURSE_DIR, or else
	// ~/.local/state/wakepurse.
	Dir string
	// Getenv reads the variables that are settings; by default os.Getenv. The
	// home folder is always that of the process.
	Getenv func(name string) string
	// Logger is that of [wakepurse.Parts].
	Logger *slog.Logger
	// Notifier takes the place of notify.webhook and notify.command.
	Notifier wakepurse.Notifier
}

// Open reads the settings once, connects to the database if one is set, and
// creates no file. Close the Purse when it is no longer needed.
//
// It fails if the config, the env file or the database cannot be read. A value
// that is wrong, such as a mistyped cap, is logged, and fails each call that
// needs it: income is still booked while nothing is spent.
func Open(ctx context.Context, o Options) (*wakepurse.Purse, error) {
	v, err := configured.Load(configured.Options(o))
	if err != nil {
		return nil, err
	}
	p, err := money.Open(ctx, v)
	if err != nil {
		return nil, err
	}
	b := p.Broken
	if b.Books != nil {
		p.Close()
		return nil, b.Books
	}
	if wrong := errors.Join(b.Wallet, b.Reserve, b.Recording, b.Spending, b.Rail, b.UBI, b.Notifier); wrong != nil {
		v.Log.WarnContext(ctx, "some calls will fail until the settings are corrected", "error", p.Values.Clean(wrong.Error()))
	}
	return p.Purse, nil
}
