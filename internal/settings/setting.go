package settings

import (
	"fmt"
	"slices"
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
// settings are the only keys that wakepurse.toml accepts, and
// `wakepurse settings` lists them. A Default stays as it was released, so that no
// set-up changes unasked: better choices come through `wakepurse init`.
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

// All lists every setting, in the order that `wakepurse settings` shows them.
var All = slices.Concat(earning, books, spending, Reconciling, serve, Billboard, share, skills, lift, notifying)
