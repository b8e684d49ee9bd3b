package app

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// Kind says how a setting's value is treated.
type Kind int

const (
	// Text is taken as it is.
	Text Kind = iota
	// Path may start with ~. In wakepurse.toml it is relative to that file.
	Path
	// Secret never appears in output.
	Secret
	// URL may hold a key, so only its host appears in output.
	URL
	// List is an array in wakepurse.toml, and comma-separated elsewhere.
	List
)

// Setting is one thing a user can set. A flag beats the variable, which beats
// wakepurse.toml, which beats Default. Blank means unset. The declared
// settings are the only keys that wakepurse.toml accepts, and both
// `wakepurse init` and docs/configuration.md are made from them.
type Setting struct {
	Key     string // "section.name"; empty if it has no place in wakepurse.toml
	Env     string
	Default string
	Kind    Kind
	Doc     string // one sentence
}

// String names the setting in an error.
func (s Setting) String() string {
	switch {
	case s.Key == "":
		return s.Env
	case s.Env == "":
		return s.Key
	}
	return fmt.Sprintf("%s (%s)", s.Env, s.Key)
}

type boundFlag struct {
	setting Setting
	flag    *pflag.Flag
}

// Flag lets --name on cmd and its subcommands set s.
func (a *App) Flag(cmd *cobra.Command, name string, s Setting) {
	// Help would show a word in backquotes as the flag's value.
	cmd.PersistentFlags().String(name, s.Default, strings.ReplaceAll(s.Doc, "`", `"`))
	a.Bind(cmd.PersistentFlags().Lookup(name), s)
}

// Bind lets a flag of any type set s.
func (a *App) Bind(flag *pflag.Flag, s Setting) { a.flags = append(a.flags, boundFlag{s, flag}) }

// Declared lists every setting of the program.
func (a *App) Declared() []Setting { return a.declared }

// lookup gives the value the user set, if any, and whether it is from the file.
func (a *App) lookup(s Setting) (values []string, fromFile bool) {
	for _, b := range a.flags {
		if b.setting == s && b.flag.Changed {
			return []string{b.flag.Value.String()}, false
		}
	}
	if v := strings.TrimSpace(a.getenv(s.Env)); v != "" {
		return []string{v}, false
	}
	if v := a.file[s.Key]; strings.Join(v, "") != "" {
		return v, true
	}
	return nil, false
}

// IsSet reports whether the user gave s a value.
func (a *App) IsSet(s Setting) bool {
	v, _ := a.lookup(s)
	return v != nil
}

// Get is the value of s.
func (a *App) Get(s Setting) string {
	values, fromFile := a.lookup(s)
	v := strings.Join(values, ",")
	if values == nil {
		v = s.Default
	}
	if s.Kind != Path || v == "" {
		return v
	}
	v = disk.ExpandHome(v)
	if fromFile && !filepath.IsAbs(v) {
		return a.State(v)
	}
	return v
}

// Raw is the value of s as the user wrote it.
func (a *App) Raw(s Setting) string {
	values, _ := a.lookup(s)
	return strings.Join(values, ",")
}

// PathOr is the value of s or, if it has none, name in the state folder.
func (a *App) PathOr(s Setting, name string) string {
	if path := a.Get(s); path != "" {
		return path
	}
	return a.State(name)
}

// List is the items of s, without empty ones.
func (a *App) List(s Setting) []string {
	items, fromFile := a.lookup(s)
	if !fromFile || len(items) == 1 {
		items = strings.Split(a.Get(s), ",")
	}
	var list []string
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			list = append(list, item)
		}
	}
	return list
}

// Int is s as a whole number from low to high.
func (a *App) Int(s Setting, low, high int) (int, error) {
	n, err := strconv.Atoi(a.Get(s))
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("%s is %q: set a whole number from %d to %d", s, a.Get(s), low, high)
	}
	return n, nil
}

// Bool is s as true or false, in any letter case, or 1 or 0. Unset is false.
func (a *App) Bool(s Setting) (bool, error) {
	switch strings.ToLower(a.Get(s)) {
	case "true", "1":
		return true, nil
	case "false", "0", "":
		return false, nil
	}
	return false, fmt.Errorf("%s is %q: set true or false", s, a.Get(s))
}

// Duration is s as a length of time that is not negative.
func (a *App) Duration(s Setting) (time.Duration, error) {
	d, err := time.ParseDuration(a.Get(s))
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%s is %q: set a time such as 90s, 15m or 24h", s, a.Get(s))
	}
	return d, nil
}
