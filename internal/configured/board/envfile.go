package board

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/settings"
)

// limits is the settings without which a bid could cost more than the owner meant.
var limits = []settings.Setting{
	settings.BoardMaxBid, settings.BoardDailyCap, settings.BoardAutoBid, settings.BoardOwnerApproval, settings.BoardSandbox,
	settings.BoardMaxPriorityFee, settings.BoardLogPath, settings.KillSwitch, settings.SecondSwitch, settings.OwnSwitch, settings.Database,
}

// readEnvFile reads ./.env, if there is one.
func readEnvFile(v *settings.Values) (settings.EnvVars, error) {
	return readEnvFileAt(v, settings.BoardEnvFile)
}

func readEnvFileAt(v *settings.Values, path string) (settings.EnvVars, error) {
	info, err := os.Stat(path)
	if v.InSandbox || errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() { // often a Python environment
		return settings.EnvVars{}, nil
	}
	return settings.ReadEnvFile(path, v.Getenv)
}

// fillIn lets the file set those of the wanted variables that are unset.
func fillIn(v *settings.Values, file settings.EnvVars, wanted ...settings.Setting) (*settings.Values, error) {
	inEnvironment := func(s settings.Setting) bool { return strings.TrimSpace(v.Getenv(s.Env)) != "" }
	vars, err := file.All(slices.DeleteFunc(slices.Clone(wanted), inEnvironment))
	return v.WithEnv(func(name string) string { return cmp.Or(vars[name], v.Getenv(name)) }), err
}

// withEnvFile is the billboard's settings, with ./.env laid under the environment.
func withEnvFile(v *settings.Values) (*settings.Values, error) {
	file, err := readEnvFile(v)
	if err != nil {
		return nil, err
	}
	v, err = fillIn(v, file, settings.Billboard...)
	if err != nil {
		return nil, err
	}
	v = v.WithStrays(file)
	v.WarnOfStrays()
	return v, v.CheckPaths(settings.Billboard...)
}
