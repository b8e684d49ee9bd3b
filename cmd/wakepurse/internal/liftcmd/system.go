// Package liftcmd is the `wakepurse lift` commands.
package liftcmd

import "github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"

// System is this package as the program sees it.
func System() app.System { return app.System{} }
