package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
)

// ConfigName is the config file, in the state folder.
const ConfigName = "wakepurse.toml"

// ConfigVersion is the format version of the config file.
const ConfigVersion = "1"

const maxConfigBytes = 1 << 20

// Locate fixes the state folder: dir if given, else WAKEPURSE_DIR, else the
// user's state directory.
func (v *Values) Locate(dir string) (err error) {
	dir = cmp.Or(dir, v.getenv("WAKEPURSE_DIR"))
	if dir == "" {
		if dir, err = DefaultDir(); err != nil {
			return err
		}
	}
	v.Dir, err = filepath.Abs(disk.ExpandHome(dir))
	return cmp.Or(err, checkPath("the state folder", dir, v.Dir))
}

// DefaultDir is the state folder of a user who names none.
func DefaultDir() (string, error) {
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "wakepurse"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no state folder: %w; pass --dir or set WAKEPURSE_DIR", err)
	}
	return dirInHome(home), nil
}

// NamedDir is the --dir that a command needs in a plain shell, which has none of
// this process's variables. It is empty for the usual state folder.
func (v *Values) NamedDir() string {
	if home, err := os.UserHomeDir(); err == nil && v.Dir == dirInHome(home) {
		return ""
	}
	return v.Dir
}

func dirInHome(home string) string { return filepath.Join(home, ".local", "state", "wakepurse") }

// Load reads wakepurse.toml, if the state folder has one.
func (v *Values) Load() error {
	defer v.hideSecrets() // of the flags too, which are parsed by now
	path := v.State(ConfigName)
	data, err := disk.ReadText(path, maxConfigBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if v.file, err = parseConfig(data, All); err != nil {
		return fmt.Errorf("%s: %s", path, safetext.HideKeys(err.Error()))
	}
	return nil
}

func parseConfig(data []byte, declared []Setting) (map[string][]string, error) {
	// The decoder enforces the whole of TOML, such as no key set twice.
	if err := toml.Unmarshal(data, &struct{}{}); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		return nil, err
	}
	known := map[string]Setting{"version": {}}
	for _, s := range declared {
		if s.Key != "" {
			known[s.Key] = s
		}
	}
	values := map[string][]string{}
	var p unstable.Parser
	p.Reset(data)
	for section := ""; p.NextExpression(); {
		e := p.Expression()
		var parts []string
		line := 0
		for it := e.Key(); it.Next(); {
			parts = append(parts, strings.ToLower(string(it.Node().Data)))
			line = p.Shape(it.Node().Raw).Start.Line
		}
		key := strings.Join(parts, ".")
		if e.Kind != unstable.KeyValue {
			section = key + "."
			continue
		}
		key = section + key
		s, ok := known[key]
		if !ok {
			return nil, fmt.Errorf("line %d: unknown key %s; the closest is %s", line, key, Closest(key, slices.Sorted(maps.Keys(known))))
		}
		if _, twice := values[key]; twice {
			return nil, fmt.Errorf("line %d: %s is set twice", line, key)
		}
		if values[key], ok = scalars(e.Value(), s.Kind == List); !ok {
			return nil, fmt.Errorf("line %d: %s takes a string, a number, or true or false", line, key)
		}
	}
	if version, ok := values["version"]; ok && version[0] != ConfigVersion {
		return nil, fmt.Errorf("format version %s, and this wakepurse reads version %s", version[0], ConfigVersion)
	}
	return values, p.Error()
}

// scalars gives a value as it was typed, so that 0.1 never becomes a float.
func scalars(n *unstable.Node, list bool) ([]string, bool) {
	switch n.Kind {
	case unstable.String, unstable.Bool:
		return []string{strings.TrimSpace(string(n.Data))}, true
	case unstable.Integer, unstable.Float:
		return []string{strings.ReplaceAll(string(n.Data), "_", "")}, true
	case unstable.Array:
		var items []string
		for it := n.Children(); it.Next(); {
			item, ok := scalars(it.Node(), false)
			if !ok {
				return nil, false
			}
			items = append(items, item...)
		}
		return items, list
	}
	return nil, false
}

// Closest is the key that shares the most pairs of letters with key.
func Closest(key string, keys []string) string {
	score := func(candidate string) int {
		shared := 0
		for i := range len(key) - 1 {
			if strings.Contains(candidate, key[i:i+2]) {
				shared++
			}
		}
		return 4*shared - len(candidate)
	}
	return slices.MaxFunc(keys, func(a, b string) int { return score(a) - score(b) })
}

// ConfigHasSecret reports whether the config file holds a password or a key.
func (v *Values) ConfigHasSecret() bool {
	return slices.ContainsFunc(All, func(s Setting) bool {
		return slices.ContainsFunc(v.file[s.Key], func(value string) bool {
			if s.Key == ServeUpstreams.Key {
				_, address, _ := strings.Cut(value, "=")
				return len(web.Secrets(address)) > 0
			}
			return value != "" && (s.Kind == Secret || s.Kind == URL && len(web.Secrets(value)) > 0)
		})
	})
}
