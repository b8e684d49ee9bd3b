package money

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/wakepurse/wakepurse/internal/settings"
)

// WithEnvFile lays the env file over the environment, as the Node scripts do,
// and hides the wallet's key from all output. It fails if the file cannot be
// read, or the path of the books cannot be trusted. It then still returns values,
// which are good for the kill switch.
func WithEnvFile(v *settings.Values) (*settings.Values, error) {
	file, err := settings.ReadEnvFile(v.Get(settings.EnvFile), v.Getenv)
	if errors.Is(err, fs.ErrNotExist) && !v.IsSet(settings.EnvFile) {
		err = nil
	}
	if err == nil {
		v, err = layOver(v, file)
	}
	hideKey(v, v.Getenv(v.Get(settings.KeyVar)))
	hideKey(v, v.Get(settings.DefaultKey))
	if err != nil {
		return v, fmt.Errorf("%s: %w", settings.EnvFile, err)
	}
	v = v.WithStrays(file)
	v.WarnOfStrays()
	return v, v.CheckPaths(settings.LedgerPath, settings.StateRoot, settings.UBILedger)
}

// layOver returns v as it is with an error.
func layOver(v *settings.Values, file settings.EnvVars) (*settings.Values, error) {
	vars, err := file.All(settings.InEnvFile)
	if err != nil {
		return v, err
	}
	// The file may name the key's variable as well as set it.
	keyName := strings.TrimSpace(cmp.Or(vars[settings.KeyVar.Env], v.Get(settings.KeyVar)))
	vars[keyName], err = file.Get(keyName)
	if err != nil {
		return v, err
	}
	return v.WithEnv(func(name string) string { return cmp.Or(vars[name], v.Getenv(name)) }), nil
}
