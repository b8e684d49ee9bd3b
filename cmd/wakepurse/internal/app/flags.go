package app

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse/internal/settings"
)

type boundFlag struct {
	setting settings.Setting
	flag    *pflag.Flag
}

// Flag lets --name on cmd and its subcommands set s.
func (a *App) Flag(cmd *cobra.Command, name string, s settings.Setting) {
	// Help would show a word in backquotes as the flag's value.
	cmd.PersistentFlags().String(name, s.Default, strings.ReplaceAll(s.Doc, "`", `"`))
	a.Bind(cmd.PersistentFlags().Lookup(name), s)
}

// Bind lets a flag of any type set s.
func (a *App) Bind(flag *pflag.Flag, s settings.Setting) {
	a.flags = append(a.flags, boundFlag{s, flag})
}

func (a *App) flagValue(s settings.Setting) (value string, given bool) {
	for _, b := range a.flags {
		if b.flag.Changed && b.setting == s {
			return b.flag.Value.String(), true
		}
	}
	return "", false
}
