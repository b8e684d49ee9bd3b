package books

import (
	"context"
	"crypto/sha256"
	"fmt"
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
	return switches, paths
}

// PlaceForOwnSwitch is where `init` puts an agent's own switch: in its state folder, unless
// that is in a repository, where a checkout or a clean could turn it off.
func PlaceForOwnSwitch(ctx context.Context, v *settings.Values) (string, error) {
	inFolder := killswitch.File{Path: v.State("KILL"), Repo: v.Get(settings.Repository)}
	if _, unusable := inFolder.Read(ctx); unusable == nil {
		return inFolder.Path, nil
	}
	home, err := settings.DefaultDir()
	return filepath.Join(home, "switches", fmt.Sprintf("%.8x", sha256.Sum256([]byte(v.Dir)))), err
}
