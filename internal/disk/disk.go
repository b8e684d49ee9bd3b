// Package disk holds the file operations that every adapter relies on to
// survive a crash: a lock across processes, an atomic replace and a synced
// append. When one of them returns nil, the bytes and the name are on disk.
package disk

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// MkdirAll creates dir for its owner alone, and syncs each parent that gained
// an entry.
func MkdirAll(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := MkdirAll(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncDir(parent)
}

// SyncDir makes the entries of dir durable.
func SyncDir(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// WriteFile replaces path so that a reader, or a crash, sees the old content
// or the new and never a mix. An existing file keeps its permissions, and a
// link keeps pointing at its target.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	return Stream(path, perm, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Stream is WriteFile for content that write produces. If that fails, path stays as it was.
func Stream(path string, perm fs.FileMode, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := filepath.Dir(path)
	if err := MkdirAll(dir); err != nil {
		return err
	}
	f, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(perm), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer f.Cleanup() //nolint:errcheck // it only removes a leftover
	w := bufio.NewWriter(f)
	if err := cmp.Or(write(w), w.Flush()); err != nil {
		return err
	}
	if err := f.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return SyncDir(dir)
}

// AppendLines adds data, which ends in a newline, to path and syncs it. If the
// file's last line has no newline, one goes first, so that line and the new
// ones all survive. If the disk takes only a part of data, none of it stays. The
// caller holds the lock that guards the file.
func AppendLines(path string, data []byte) (err error) {
	if err := MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if size == 0 {
		// The name is synced before the first line, so a writer that finds
		// lines in the file never has to do it.
		if err := SyncDir(filepath.Dir(path)); err != nil {
			return err
		}
	} else {
		var last [1]byte
		if _, err := f.ReadAt(last[:], size-1); err != nil {
			return fmt.Errorf("read the end of %s: %w", path, err)
		}
		if last[0] != '\n' {
			data = append([]byte{'\n'}, data...)
		}
	}
	if n, err := f.Write(data); err != nil {
		return errors.Join(err, takeBack(f, data[:n]))
	}
	return f.Sync()
}

// takeBack removes part, which is what a failed append has just written to f.
// Other tools append without our lock. If one has done so since, its bytes stay
// where they are, and ours become empty lines.
func takeBack(f *os.File, part []byte) error {
	if len(part) == 0 {
		return nil
	}
	end, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	start, found := end-int64(len(part)), make([]byte, len(part))
	if _, err := f.ReadAt(found, start); err != nil || !bytes.Equal(found, part) {
		return fmt.Errorf("%s keeps a part of a line, mixed with another writer's", f.Name())
	}
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.Size() == end {
		return errors.Join(f.Truncate(start), f.Sync())
	}
	inPlace, err := os.OpenFile(f.Name(), os.O_WRONLY, 0) // f can only append
	if err != nil {
		return err
	}
	_, err = inPlace.WriteAt(bytes.Repeat([]byte{'\n'}, len(part)), start)
	return errors.Join(err, inPlace.Sync(), inPlace.Close())
}

// CreateFile writes a new file for its owner alone, whole or not at all. If
// anything is at path, the error is fs.ErrExist.
func CreateFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := MkdirAll(dir); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".new")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Link(f.Name(), path); err != nil { // unlike a rename, a link never replaces
		return err
	}
	return SyncDir(dir)
}
