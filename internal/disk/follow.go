package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// OpenRegular opens an ordinary file for reading. The file is nil if nothing
// is at path. A link to nothing is an error: its target may be on a disk that
// is not mounted, and that is not the same as being empty.
func OpenRegular(path string) (*os.File, fs.FileInfo, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe must not block the open
	if errors.Is(err, fs.ErrNotExist) {
		if target, err := os.Readlink(path); err == nil {
			return nil, nil, fmt.Errorf("%s is a link to %s, which does not exist", path, target)
		}
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

// Mark remembers a file that should only grow, to tell later whether what was
// read of it still stands.
type Mark struct {
	info fs.FileInfo
	ends []byte
}

const markBytes = 1024

func readEnds(f io.ReaderAt, size int64) ([]byte, error) {
	n := min(size, markBytes)
	ends := make([]byte, 2*n)
	if _, err := f.ReadAt(ends[:n], 0); err != nil {
		return nil, err
	}
	_, err := f.ReadAt(ends[n:], size-n)
	return ends, err
}

// NewMark marks f as info describes it.
func NewMark(f *os.File, info fs.FileInfo) (Mark, error) {
	ends, err := readEnds(f, info.Size())
	return Mark{info, ends}, err
}

// Continues reports whether f is the marked file, as it was or with more at the
// end. It says false of another file, a shorter one, one rewritten to the same
// length, and one whose first or last kilobyte so far has changed.
func (m Mark) Continues(f *os.File, info fs.FileInfo) bool {
	if m.info == nil || !os.SameFile(m.info, info) || info.Size() < m.info.Size() ||
		info.Size() == m.info.Size() && !info.ModTime().Equal(m.info.ModTime()) {
		return false
	}
	ends, err := readEnds(f, m.info.Size())
	return err == nil && bytes.Equal(ends, m.ends)
}
