package skillfs

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

const (
	ship  = "---\nname: ship\ndescription: Cut a release.\n---\n\n# Ship\n\nTag the commit once every check has passed.\n"
	quote = "---\nname: quote\ndescription: Price a job.\n---\nAdd up the costs.\n"
)

// world is a folder with lib, state and backups in it.
type world string

// newWorld writes files into lib. "-> x" is a link, and a name ending in / a folder.
func newWorld(t *testing.T, files map[string]string) world {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	w := world(dir)
	for name, content := range files {
		w.write(t, name, content)
	}
	return w
}

func (w world) path(name string) string { return filepath.Join(string(w), "lib", name) }

func (w world) write(t *testing.T, name, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(w.path(name)), 0o750))
	switch target, link := strings.CutPrefix(content, "-> "); {
	case link:
		require.NoError(t, os.Symlink(target, w.path(name)))
	case strings.HasSuffix(name, "/"):
		require.NoError(t, os.MkdirAll(w.path(name), 0o750))
	case strings.HasSuffix(name, ".sh"):
		require.NoError(t, os.WriteFile(w.path(name), []byte(content), 0o750))
	default:
		require.NoError(t, os.WriteFile(w.path(name), []byte(content), 0o640))
	}
}

func (w world) openLibrary() (*Library, error) {
	return Open(context.Background(), w.path("."), Config{State: w.path("../state"), Backups: w.path("../backups"),
		LinkDirs: []string{w.path("../other")}, Now: func() time.Time { return noon }})
}

func (w world) with(t *testing.T, do func(*Library)) {
	l, err := w.openLibrary()
	require.NoError(t, err)
	defer l.Close()
	do(l)
}

// approve audits, and approves each item that can be.
func (w world) approve(t *testing.T) (items []ceiling.Item) {
	w.with(t, func(l *Library) {
		lib, err := l.Scan()
		require.NoError(t, err)
		var r ceiling.Report
		r, l.Memory, err = ceiling.Audit(ceiling.Input{Library: lib, Now: noon}, l.Memory)
		require.NoError(t, err)
		items = slices.Concat(r.Exact, r.Merges)
		for _, it := range items {
			if it.Blocked == "" {
				require.NoError(t, l.Memory.Decide(it, ceiling.Approved, "", noon))
			}
		}
		require.NoError(t, l.Save())
	})
	return items
}

// tree describes all under dir, without the code that is being tested. It is
// empty if dir is missing.
func tree(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	if _, err := os.Lstat(dir); err != nil {
		return found
	}
	require.NoError(t, filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(name)
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(name)
			require.NoError(t, err)
			content = string(data)
		}
		found[strings.TrimPrefix(name, dir)] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	}))
	return found
}
