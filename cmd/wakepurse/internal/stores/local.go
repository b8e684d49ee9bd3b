package stores

import (
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
)

// MachineSwitch is this machine's kill switch, for a simulation that obeys it
// and must not reach the database.
func MachineSwitch(a *app.App) guard.Switch {
	var switches killswitch.All
	for _, path := range switchPaths(a) {
		switches = append(switches, killswitch.File{Path: path, Repo: a.Get(repo)})
	}
	return switches
}
