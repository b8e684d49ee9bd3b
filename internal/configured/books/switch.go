package books

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// MachineSwitch is this machine's kill switch, which needs no database, and its files.
func MachineSwitch(v *settings.Values) (guard.Switch, []string) {
	if v.InSandbox {
		return &journal.MemorySwitch{}, nil
	}
	var paths []string
	for _, setting := range []settings.Setting{settings.OwnSwitch, settings.SecondSwitch, settings.KillSwitch} {
		if v.IsSet(setting) {
			paths = append(paths, v.Get(setting))
		}
	}
	if paths == nil {
		paths = []string{killswitch.DefaultPath}
	}
	var switches killswitch.All
	for _, path := range paths {
		switches = append(switches, killswitch.File{Path: path, Repo: v.Get(settings.Repository)})
	}
	if !v.IsSet(settings.OwnSwitch) {
		switches = append(switches, notYetOwn(placesForOwnSwitch(v)))
	}
	return switches, paths
}

// PlaceForOwnSwitch is where `init` puts an agent's own switch: in its state folder, unless
// that is in a repository, where a checkout or a clean could turn it off.
func PlaceForOwnSwitch(ctx context.Context, v *settings.Values) (path string, err error) {
	for _, path = range placesForOwnSwitch(v) {
		if _, err = (killswitch.File{Path: path, Repo: v.Get(settings.Repository)}).Read(ctx); err == nil {
			break
		}
	}
	return path, err
}

func placesForOwnSwitch(v *settings.Values) []string {
	places := []string{v.State("kill-switch")}
	if home, err := settings.DefaultDir(); err == nil {
		places = append(places, filepath.Join(home, "switches", fmt.Sprintf("%.8x", sha256.Sum256([]byte(v.Dir)))))
	}
	return places
}

// notYetOwn is the places at which `init` may give a running agent its own switch. A server
// reads its settings once, so it would otherwise miss every stop until its restart.
type notYetOwn []string

func (places notYetOwn) existing() (switches killswitch.All) {
	for _, path := range places {
		if _, err := os.Lstat(path); err == nil {
			switches = append(switches, killswitch.File{Path: path})
		}
	}
	return switches
}

func (places notYetOwn) Read(ctx context.Context) (guard.SwitchState, error) {
	return places.existing().Read(ctx)
}

func (places notYetOwn) Resume(ctx context.Context) error { return places.existing().Resume(ctx) }
func (notYetOwn) Stop(context.Context, string) error      { return nil }
