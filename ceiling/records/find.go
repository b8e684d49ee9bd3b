package records

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var (
	errNotRegular = errors.New("not a regular file")
	errCompressed = errors.New("compressed transcripts are not read")
)

// finder collects the transcripts below some folders. It opens none of them.
type finder struct {
	files   []foundFile
	unread  []string
	visited map[string]bool // real paths of folders, as links can form a loop
}

type foundFile struct {
	path string
	info fs.FileInfo
}

func (f *finder) walk(ctx context.Context, dir string) {
	target, err := filepath.EvalSymlinks(dir)
	if err != nil {
		f.fail(dir, err)
		return
	}
	if f.visited[target] || ctx.Err() != nil {
		return
	}
	f.visited[target] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		f.fail(dir, err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir(), entry.Type() == fs.ModeSymlink && isFolder(path):
			f.walk(ctx, path)
		case strings.HasSuffix(path, ".jsonl"):
			f.add(path)
		case strings.HasSuffix(path, ".jsonl.zst"), strings.HasSuffix(path, ".jsonl.gz"):
			f.fail(path, errCompressed)
		}
	}
}

func (f *finder) add(path string) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		f.fail(path, err)
	case !info.Mode().IsRegular():
		f.fail(path, errNotRegular)
	default:
		f.files = append(f.files, foundFile{path, info})
	}
}

// fail notes path as unread, unless nothing is there.
func (f *finder) fail(path string, err error) {
	if !isMissing(path) {
		f.unread = append(f.unread, describeUnread(path, err))
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
