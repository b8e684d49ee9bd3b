package moneycmd

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger"
)

// withEnvFile lays the env file over the environment, as the script that this
// replaces does. Only the variables of the earning wake are taken from it.
func withEnvFile(a *app.App) (*app.App, error) {
	if a.InSandbox {
		return a, nil
	}
	allowed := []settings.Setting{settings.DefaultKey, settings.KeyVar, settings.RPCURL, settings.Token, settings.EarnMode, settings.EarnTx, settings.EarnSource, settings.EarnAmount, settings.EarnCost, settings.EarnTask, settings.LedgerPath, settings.WakeID}
	read := func(keyName string) (*app.App, error) {
		vars, err := settings.ReadEnvFile(a.Get(settings.EnvFile), func(name string) bool {
			return name == keyName || slices.ContainsFunc(allowed, func(s settings.Setting) bool { return s.Env == name })
		})
		if errors.Is(err, fs.ErrNotExist) && !a.IsSet(settings.EnvFile) {
			return a, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", settings.EnvFile, err)
		}
		return a.WithEnv(func(name string) string {
			if value := vars[name]; value != "" {
				return value
			}
			return a.Getenv(name)
		}), nil
	}
	first, err := read("")
	if err != nil || first.Get(settings.KeyVar) == settings.DefaultKey.Env {
		return first, err
	}
	return read(first.Get(settings.KeyVar)) // the file may name the key's variable as well as set it
}

// parseAmount reads an amount that is not negative. name is for the error.
func parseAmount(name, text string) (decimal.Decimal, error) {
	d, err := ledger.ParseAmount(text)
	if err == nil && d.IsNegative() {
		err = errors.New("negative")
	}
	if err != nil {
		return decimal.Zero, fmt.Errorf("%s is %w (got %.40q)", name, err, text)
	}
	return d, nil
}

func amountOf(a *app.App, s settings.Setting) (decimal.Decimal, error) {
	return parseAmount(s.String(), a.Get(s))
}

func limitOf(a *app.App, s settings.Setting) (decimal.NullDecimal, error) {
	if !a.IsSet(s) {
		return decimal.NullDecimal{}, nil
	}
	d, err := amountOf(a, s)
	return decimal.NewNullDecimal(d), err
}
