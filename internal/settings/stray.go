package settings

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// BoardEnvFile is the billboard's env file, in the working folder.
const BoardEnvFile = ".env"

// stray is a setting that stands in a file which is not read for it, with a
// value that is not the one in use.
type stray struct {
	setting Setting
	path    string
	value   string // empty if it cannot be read
}

func (s stray) Error() string {
	where := "in the environment"
	if s.setting.Key != "" {
		where += ", or as " + s.setting.Key + " in the state folder's " + ConfigName
	}
	return fmt.Sprintf("%s is set in %s, where it is not read; set it %s", s.setting.Env, s.path, where)
}

// WithStrays is a copy of v that has looked for settings in the wrong file: the
// two env files, and a config in the working folder. parsed is an env file that
// the caller has read already, if any.
func (v *Values) WithStrays(parsed EnvVars) *Values {
	if v.InSandbox {
		return v
	}
	envFile := func(path string) EnvVars {
		if path == parsed.Path {
			return parsed
		}
		if !isRegular(path) { // a pipe could block, or be used up
			return EnvVars{}
		}
		vars, _ := ReadEnvFile(path, v.getenv) // one that cannot be opened is not ours
		return vars
	}
	wake, board := envFile(v.Get(EnvFile)), envFile(BoardEnvFile)
	readForWake, readForBoard := InEnvFile, Billboard
	if sameFile(wake.Path, board.Path) {
		readForWake, board = slices.Concat(InEnvFile, Billboard), EnvVars{}
	}
	copied := *v
	copied.strays = slices.Concat(v.straysIn(wake, readForWake), v.straysIn(board, readForBoard), v.straysInLocalConfig())
	// The same value in the file that is read for a setting does no harm.
	copied.strays = slices.DeleteFunc(copied.strays, func(s stray) bool {
		return slices.Contains(InEnvFile, s.setting) && wake.gives(s) || slices.Contains(Billboard, s.setting) && board.gives(s)
	})
	return &copied
}

func (f EnvVars) gives(s stray) bool {
	value, _ := f.Get(s.setting.Env)
	return value != "" && value == s.value
}

func (v *Values) straysIn(file EnvVars, read []Setting) []stray {
	var found []stray
	for _, s := range All {
		value, err := file.Get(s.Env)
		if err == nil && value == "" || slices.Contains(read, s) {
			continue
		}
		// A shell that has sourced the file knows a value that we cannot work out.
		if err != nil && v.IsSet(s) || err == nil && v.agrees(s, value) {
			continue
		}
		found = append(found, stray{s, file.Path, value})
	}
	return found
}

// straysInLocalConfig looks in the working folder only if the state folder has
// no config. Otherwise one that is there belongs to another state folder.
func (v *Values) straysInLocalConfig() []stray {
	if v.file != nil || !isRegular(ConfigName) {
		return nil
	}
	data, _ := disk.ReadText(ConfigName, maxConfigBytes)
	values, _ := parseConfig(data, All) // one that cannot be read sets nothing
	var found []stray
	for _, s := range All {
		if value := strings.Join(values[s.Key], ","); value != "" && !v.agrees(s, value) {
			found = append(found, stray{s, "./" + ConfigName, value})
		}
	}
	return found
}

// agrees reports whether it makes no difference that value is not read: it is
// the one in use, or a flag would beat it.
func (v *Values) agrees(s Setting, value string) bool {
	_, byFlag := v.Flags(s)
	wanted, notBool := strconv.ParseBool(value)
	inUse, err := v.Bool(s)
	sameBool := s.Default == "false" && notBool == nil && err == nil && wanted == inUse
	return byFlag || sameBool || value == v.Get(s) || value == v.Raw(s)
}

// RefuseStrays is an error if WithStrays found any of limits.
func (v *Values) RefuseStrays(limits ...Setting) error {
	var errs []error
	for _, s := range v.strays {
		if slices.Contains(limits, s.setting) {
			errs = append(errs, s)
		}
	}
	return errors.Join(errs...)
}

// WarnOfStrays logs what WithStrays found, unless another copy of v has done so.
func (v *Values) WarnOfStrays() {
	for _, s := range v.strays {
		if _, before := v.warned.LoadOrStore(s, true); !before {
			v.Log.Warn(v.Clean(s.Error()))
		}
	}
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
