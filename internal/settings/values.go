package settings

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Values is the settings of one state folder. Once it is loaded, it is safe for
// concurrent use.
type Values struct {
	Dir string // the state folder, absolute; it may not exist yet
	Now func() time.Time
	// InSandbox means that nothing outside Dir may be read or written.
	InSandbox bool
	// Flags gives the value of a setting that a flag has set.
	Flags func(Setting) (value string, given bool)
	// Log takes what a person should hear of, where it is no result or error.
	Log *slog.Logger
	// Notifier, if set, takes the place of the configured notification channel.
	Notifier notify.Channel

	getenv  func(string) string
	file    map[string][]string // from wakepurse.toml, by Setting.Key
	secrets *secrets            // shared by all copies
	strays  []stray             // from WithStrays
	warned  *sync.Map           // of the strays that were logged; shared by all copies
}

// New reads variables through getenv. Locate and then Load complete it.
func New(getenv func(name string) string) *Values {
	v := &Values{Now: time.Now, Flags: noFlags, Log: slog.New(slog.DiscardHandler), getenv: getenv, secrets: &secrets{}, warned: &sync.Map{}}
	v.hideSecrets()
	return v
}

// Sandboxed sees no flag, variable or config, and has dir as its state folder.
func (v *Values) Sandboxed(dir string) *Values {
	return &Values{Dir: dir, Now: v.Now, InSandbox: true, Flags: noFlags, Log: v.Log, getenv: func(string) string { return "" }, secrets: v.secrets, warned: v.warned}
}

// WithEnv is a copy of v that reads variables through getenv, for a system that
// has an env file of its own.
func (v *Values) WithEnv(getenv func(name string) string) *Values {
	copied := *v
	copied.getenv = getenv
	copied.hideSecrets()
	return &copied
}

// With is a copy of v in which s has the given value, as if by a flag.
func (v *Values) With(s Setting, value string) *Values {
	copied := *v
	copied.Flags = func(asked Setting) (string, bool) {
		if asked == s {
			return value, true
		}
		return v.Flags(asked)
	}
	return &copied
}

// WithoutFlags is a copy of v as a later command with no flags would see it.
func (v *Values) WithoutFlags() *Values {
	copied := *v
	copied.Flags = noFlags
	return &copied
}

func noFlags(Setting) (string, bool) { return "", false }

// State is a path in the state folder.
func (v *Values) State(elem ...string) string {
	return filepath.Join(append([]string{v.Dir}, elem...)...)
}

// Getenv reads a variable that is not a Setting.
func (v *Values) Getenv(name string) string { return v.getenv(name) }

// lookup gives the value the user set, if any, and whether it is from the file.
func (v *Values) lookup(s Setting) (values []string, fromFile bool) {
	if text, given := v.Flags(s); given {
		return []string{text}, false
	}
	if text := strings.TrimSpace(v.getenv(s.Env)); text != "" {
		return []string{text}, false
	}
	if items := v.file[s.Key]; strings.Join(items, "") != "" {
		return items, true
	}
	return nil, false
}

// IsSet reports whether the user gave s a value.
func (v *Values) IsSet(s Setting) bool {
	values, _ := v.lookup(s)
	return values != nil
}

// FromConfig reports whether the value of s is that of wakepurse.toml.
func (v *Values) FromConfig(s Setting) bool {
	_, fromFile := v.lookup(s)
	return fromFile
}

// Get is the value of s.
func (v *Values) Get(s Setting) string {
	values, fromFile := v.lookup(s)
	text := strings.Join(values, ",")
	if values == nil {
		text = s.Default
	}
	if s.Kind != Path || text == "" {
		return text
	}
	text = disk.ExpandHome(text)
	if fromFile && !filepath.IsAbs(text) {
		return v.State(text)
	}
	return text
}

// Raw is the value of s as the user wrote it.
func (v *Values) Raw(s Setting) string {
	values, _ := v.lookup(s)
	return strings.Join(values, ",")
}

// PathOr is the value of s or, if it has none, name in the state folder.
func (v *Values) PathOr(s Setting, name string) string {
	if path := v.Get(s); path != "" {
		return path
	}
	return v.State(name)
}

// List is the items of s, without empty ones.
func (v *Values) List(s Setting) []string {
	if text := v.Get(s); safetext.IsKey(text) {
		return []string{text} // a JSON array that is cut at its commas could not be hidden
	}
	items, fromFile := v.lookup(s)
	if !fromFile || len(items) == 1 {
		items = strings.Split(v.Get(s), ",")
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
func (v *Values) Int(s Setting, low, high int) (int, error) {
	n, err := strconv.Atoi(v.Get(s))
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("%s is %q: set a whole number from %d to %d", s, v.Get(s), low, high)
	}
	return n, nil
}

// Bool is s as true or false, in any letter case, or 1 or 0. Unset is false.
func (v *Values) Bool(s Setting) (bool, error) {
	switch strings.ToLower(v.Get(s)) {
	case "true", "1":
		return true, nil
	case "false", "0", "":
		return false, nil
	}
	return false, fmt.Errorf("%s is %q: set true or false", s, v.Get(s))
}

// Duration is s as a length of time that is not negative.
func (v *Values) Duration(s Setting) (time.Duration, error) {
	d, err := time.ParseDuration(v.Get(s))
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%s is %q: set a time such as 90s, 15m or 24h", s, v.Get(s))
	}
	return d, nil
}
