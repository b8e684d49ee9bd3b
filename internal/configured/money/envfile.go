package money

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/wakepurse/wakepurse/internal/settings"
)

// inEnvFile is the variables of the earning wake. The env file sets no others.
var inEnvFile = []settings.Setting{
	settings.DefaultKey, settings.KeyVar, settings.RPCURL, settings.Token, settings.LedgerPath, settings.WakeID,
	settings.EarnMode, settings.EarnTx, settings.EarnSource, settings.EarnAmount, settings.EarnCost, settings.EarnTask,
}

// WithEnvFile lays the env file over the environment, as the Node scripts do,
// and hides the wallet's key from all output. With an error it still returns
// values, which are those without the file.
func WithEnvFile(v *settings.Values) (*settings.Values, error) {
	withFile, err := readEnvFile(v, "")
	if keyName := withFile.Get(settings.KeyVar); err == nil && keyName != settings.DefaultKey.Env {
		withFile, err = readEnvFile(v, keyName) // the file may name the key's variable as well as set it
	}
	hideKey(withFile, withFile.Getenv(withFile.Get(settings.KeyVar)))
	hideKey(withFile, withFile.Get(settings.DefaultKey))
	return withFile, err
}

func readEnvFile(v *settings.Values, keyName string) (*settings.Values, error) {
	vars, err := settings.ReadEnvFile(v.Get(settings.EnvFile), func(name string) bool {
		return name == keyName || slices.ContainsFunc(inEnvFile, func(s settings.Setting) bool { return s.Env == name })
	})
	if errors.Is(err, fs.ErrNotExist) && !v.IsSet(settings.EnvFile) {
		return v, nil
	}
	if err != nil {
		return v, fmt.Errorf("%s: %w", settings.EnvFile, err)
	}
	return v.WithEnv(func(name string) string { return cmp.Or(vars[name], v.Getenv(name)) }), nil
}
