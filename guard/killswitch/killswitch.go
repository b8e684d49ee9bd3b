// Package killswitch is a kill switch in a file: it is on while anything exists
// at its path, so `touch` stops an agent as well as any program does.
//
// The path must be absolute and, with its links resolved, outside the
// repository, where a checkout or a clean could remove the file or bring an old
// one back. A path that breaks these rules is an error on every call, and
// callers halt on an error.
package killswitch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// DefaultPath is where the existing tools keep the switch.
const DefaultPath = "~/.local/state/life-manager/polymarket/KILL"

const maxNoteBytes = 2048

// File is a [guard.Switch]. Its zero value is the switch at DefaultPath.
type File struct {
	// Path may start with ~.
	Path string
	// Repo is the agent's repository. Any git checkout is refused as well,
	// except one that is the home folder itself.
	Repo string
}

// resolve is the real path of the switch, or why it cannot be used.
func (f File) resolve() (string, error) {
	given := f.Path
	if given == "" {
		given = DefaultPath
	}
	path := disk.ExpandHome(given)
	if disk.InHome(path) {
		return "", fmt.Errorf("the kill switch is at %s, and HOME is not set: set HOME, or give the switch an absolute path", given)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil && strings.Contains(filepath.Dir(given), "$") {
		return "", fmt.Errorf("the kill switch path %q names a variable, which is not expanded here: write the path in full", given)
	}
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("the kill switch path %q must be absolute", safetext.HideKeys(given))
	}
	path, err := realPath(path, 0)
	if err != nil {
		return "", fmt.Errorf("kill switch: %w", err)
	}
	for dir := path; ; dir = filepath.Dir(dir) {
		_, err := os.Lstat(filepath.Join(dir, ".git"))
		if f.Repo != "" && same(dir, f.Repo) || err == nil && !same(dir, "~") {
			return "", fmt.Errorf("the kill switch %s is inside the repository %s: choose a path outside it", path, dir)
		}
		if dir == filepath.Dir(dir) {
			return path, nil
		}
	}
}

func same(dir, other string) bool {
	a, _ := os.Stat(dir)
	b, _ := os.Stat(disk.ExpandHome(other))
	return os.SameFile(a, b)
}

// realPath resolves the links of a path whose end may not exist yet.
func realPath(path string, links int) (string, error) {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return filepath.EvalSymlinks(path)
	}
	if links > 40 {
		return "", fmt.Errorf("%s: too many links", path)
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	parent, err := realPath(parent, links)
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, name)
	target, notLink := os.Readlink(path)
	if notLink != nil {
		return path, nil //nolint:nilerr // nothing is there yet
	}
	if !filepath.IsAbs(target) {
		target = parent + "/" + target
	}
	return realPath(target, links+1)
}

// Read implements [guard.Switch].
func (f File) Read(context.Context) (guard.SwitchState, error) {
	path, err := f.resolve()
	if err != nil {
		return guard.SwitchState{}, err
	}
	return read(path)
}

func read(path string) (guard.SwitchState, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return guard.SwitchState{}, nil
	} else if err != nil {
		return guard.SwitchState{}, fmt.Errorf("kill switch: %w", err)
	}
	state := guard.SwitchState{On: true} // whether or not its note can be read
	if file, _, _ := disk.OpenRegular(path); file != nil {
		defer file.Close()
		note, _ := io.ReadAll(io.LimitReader(file, maxNoteBytes))
		state.Note = strings.Join(strings.Fields(string(note)), " ")
	}
	return state, nil
}

// Stop implements [guard.Switch]. On a full disk the switch goes on with no note.
func (f File) Stop(_ context.Context, note string) error {
	path, err := f.resolve()
	if err != nil {
		return err
	}
	if state, err := read(path); err != nil || !state.Replaces(note) {
		return err
	}
	if disk.WriteFile(path, []byte(note+"\n"), 0o644) == nil {
		return nil
	}
	// A full disk has no room for the note, and still takes an empty file.
	err = cmp.Or(disk.MkdirAll(filepath.Dir(path)), os.WriteFile(path, nil, 0o644), disk.SyncDir(filepath.Dir(path)))
	if err != nil {
		return fmt.Errorf("write the kill switch: %w", err)
	}
	return nil
}

// Resume implements [guard.Switch].
func (f File) Resume(context.Context) error {
	path, err := f.resolve()
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("clear the kill switch: %w", err)
	}
	return nil
}

// All is several switches as one. It is on if any of them is, and Stop and
// Resume act on each.
type All []guard.Switch

// Read implements [guard.Switch]. A person's note comes before an automatic one.
func (all All) Read(ctx context.Context) (guard.SwitchState, error) {
	var state guard.SwitchState
	for _, s := range all {
		next, err := s.Read(ctx)
		if err != nil {
			return guard.SwitchState{}, err
		}
		if next.On && state.Replaces(next.Note) {
			state = next
		}
	}
	return state, nil
}

// Stop implements [guard.Switch].
func (all All) Stop(ctx context.Context, note string) (err error) {
	for _, s := range all {
		err = errors.Join(err, s.Stop(ctx, note))
	}
	return err
}

// Resume implements [guard.Switch].
func (all All) Resume(ctx context.Context) (err error) {
	for _, s := range all {
		err = errors.Join(err, s.Resume(ctx))
	}
	return err
}
