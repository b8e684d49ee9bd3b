package journal

import (
	"context"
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

// Errors of a journal that is marked. Each is part of a sentence that names it.
var (
	// ErrMoved means a journal is no longer the truth.
	ErrMoved = errors.New("was imported into a database")
	// ErrMoving means a journal may no longer be the truth. Importing it again
	// settles that.
	ErrMoving = errors.New("began and has not ended")
)

// marks is the path beside which a journal's marks are: that of the file itself,
// so that they hold under a link's name too.
type marks string

func marksOf(path string) marks {
	if _, err := os.Readlink(path); err == nil {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
	}
	return marks(path)
}

func (m marks) path(suffix string) string { return string(m) + suffix }

const markText = "This journal is not used while this file exists. See \"Import and export\" in the documentation.\n"

func (m marks) put(suffix string) error { return disk.CreateFile(m.path(suffix), []byte(markText)) }

// locked keeps one move from taking the mark away while another comes to rely on it.
func (m marks) locked(do func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	unlock, err := disk.Lock(ctx, m.path(movingSuffix+".lock"))
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}

func (m marks) has(suffix string) bool {
	_, err := os.Lstat(m.path(suffix))
	return err == nil
}

// usable refuses a journal that is marked.
func (l *DiskLog) usable() error {
	switch m := marksOf(l.Path); {
	case !l.Moving && m.has(movingSuffix): // first, since it becomes the other
		return fmt.Errorf("an import of %s into a database %w, as %s notes: import it again", l.Path, ErrMoving, filepath.Base(m.path(movingSuffix)))
	case m.has(movedSuffix):
		return fmt.Errorf("%s %w, as %s notes: use that database, or an export of it", l.Path, ErrMoved, filepath.Base(m.path(movedSuffix)))
	}
	return nil
}

// Retired fails if the journal at path is marked.
func Retired(path string) error { return (&DiskLog{Path: path}).usable() }

// IsMoving reports whether a move of the journal at path began and did not end.
func IsMoving(path string) bool { return marksOf(path).has(movingSuffix) }

// IsMoved reports whether a move of the journal at path has ended.
func IsMoved(path string) bool { return marksOf(path).has(movedSuffix) }

// BeginMove stops all use of the journal at path, but by a DiskLog that is
// Moving. Call undo only if it is certain that no copy was made. It leaves a mark
// that any other move has used, since that one may make its copy, or have made it.
func BeginMove(path string) (undo func() error, err error) {
	m := marksOf(path)
	moving := m.path(movingSuffix)
	undo = func() error {
		return m.locked(func() error {
			if text, err := os.ReadFile(moving); err != nil || string(text) != markText {
				return nil //nolint:nilerr // it is gone, or stays
			}
			return os.Remove(moving)
		})
	}
	return undo, m.locked(func() error {
		err := m.put(movingSuffix)
		if errors.Is(err, fs.ErrExist) {
			return disk.AppendLines(moving, []byte("Another import began.\n"))
		}
		return err
	})
}

// EndMove notes that the copy exists.
func EndMove(path string) error {
	m := marksOf(path)
	moved := m.path(movedSuffix)
	err := os.Rename(m.path(movingSuffix), moved)
	if errors.Is(err, fs.ErrNotExist) { // someone took the mark away, or ended it first
		err = m.put(movedSuffix)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return disk.SyncDir(filepath.Dir(moved))
}
