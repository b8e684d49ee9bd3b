package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// A journal that was copied into a database cannot know what is paid from then
// on, and would finish an open payout a second time. So a mark beside it stops
// its use from before the copy is made.
const (
	movingSuffix = ".moving" // the copy may or may not exist
	movedSuffix  = ".moved"
)

// ErrMoved means a journal is no longer the truth.
var ErrMoved = errors.New("was imported into a database")

// markPath is beside the journal itself, so the mark holds under a link's name too.
func markPath(path, suffix string) string {
	if _, err := os.Readlink(path); err == nil {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
	}
	return path + suffix
}

func mark(path, suffix string) error {
	return disk.CreateFile(markPath(path, suffix), []byte("This journal is not used while this file exists. See \"Import and export\" in the documentation.\n"))
}

func marked(path, suffix string) bool {
	_, err := os.Lstat(markPath(path, suffix))
	return err == nil
}

// usable refuses a journal that is marked.
func (l *DiskLog) usable() error {
	switch {
	case !l.Moving && marked(l.Path, movingSuffix): // first, since it becomes the other
		return fmt.Errorf("an import of %s into a database began and has not ended, as %s notes: run `wakepurse ledger import` again",
			l.Path, filepath.Base(markPath(l.Path, movingSuffix)))
	case marked(l.Path, movedSuffix):
		return fmt.Errorf("%s %w, as %s notes: use that database, or an export of it", l.Path, ErrMoved, filepath.Base(markPath(l.Path, movedSuffix)))
	}
	return nil
}

// IsMoving reports whether a move of the journal at path began and did not end.
func IsMoving(path string) bool { return marked(path, movingSuffix) }

// BeginMove stops all use of the journal at path, but by a DiskLog that is
// Moving. Call undo only if it is certain that no copy was made.
func BeginMove(path string) (undo func() error, err error) {
	err = mark(path, movingSuffix)
	if errors.Is(err, fs.ErrExist) { // an earlier move may have made its copy
		return func() error { return nil }, nil
	}
	return func() error { return os.Remove(markPath(path, movingSuffix)) }, err
}

// EndMove notes that the copy exists.
func EndMove(path string) error {
	moved := markPath(path, movedSuffix)
	if err := os.Rename(markPath(path, movingSuffix), moved); errors.Is(err, fs.ErrNotExist) {
		return mark(path, movedSuffix) // the mark was an earlier move's, which has been undone
	} else if err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(moved))
}
