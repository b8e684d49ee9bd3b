package stores

import (
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// MachineSwitch is this machine's kill switch, which needs no database, and its files.
func MachineSwitch(a *app.App) (switches killswitch.All, paths []string) {
	for _, setting := range []settings.Setting{settings.SecondSwitch, settings.KillSwitch} {
		if a.IsSet(setting) {
			paths = append(paths, a.Get(setting))
		}
	}
	if paths == nil {
		paths = []string{killswitch.DefaultPath}
	}
	for _, path := range paths {
		switches = append(switches, killswitch.File{Path: path, Repo: a.Get(settings.Repository)})
	}
	return switches, paths
}
