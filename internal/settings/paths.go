package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// CheckPaths refuses each of the settings that names a file in a way that only a
// shell would understand. A missing file is often an empty one to us, so taking
// such a path as typed would quietly open other books.
func (v *Values) CheckPaths(group ...Setting) error {
	var errs []error
	for _, s := range group {
		if s.Kind == Path && v.IsSet(s) {
			errs = append(errs, checkPath(s.String(), v.Raw(s), v.Get(s)))
		}
	}
	return errors.Join(errs...)
}

// CheckSection is CheckPaths for one section of the config, such as "lift".
func (v *Values) CheckSection(name string) error {
	others := func(s Setting) bool { return !strings.HasPrefix(s.Key, name+".") }
	return v.CheckPaths(slices.DeleteFunc(slices.Clone(All), others)...)
}

// checkPath accepts any name that a file really has.
func checkPath(name, typed, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(path)); err == nil && filepath.IsAbs(typed) && !strings.Contains(filepath.Base(typed), "$") {
		return nil // a new file, in a folder that really has this name
	}
	switch unexpanded := disk.ExpandHome(typed); {
	case disk.InHome(unexpanded):
		return fmt.Errorf("%s starts with ~, and HOME is not set: set HOME, or write the path in full", name)
	case strings.HasPrefix(unexpanded, "~") || strings.Contains(typed, "$"):
		return fmt.Errorf("%s is %q, which does not exist: only a leading ~/ is expanded here, so write the path in full", name, safetext.HideKeys(typed))
	case safetext.IsKey(typed):
		return fmt.Errorf("%s holds a key; it takes a path", name)
	}
	return nil
}
