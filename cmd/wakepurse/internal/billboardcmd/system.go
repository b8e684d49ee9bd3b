// Package billboardcmd is the `wakepurse billboard` commands.
package billboardcmd

import (
	"context"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/stores"
)

// System is this package as the program sees it.
func System() app.System { return app.System{} }

// Engine is a stores.Spender for the bidding wallet.
func Engine(context.Context, *app.App, *stores.Set) (*spend.Engine, error) { return nil, nil }
