package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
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

// Move marks f as info now describes it, and reports whether it is the file
// that was marked before, as it was or with more at the end. It says false of
// another file, a shorter one, one rewritten to the same length, and one whose
// first or last kilobyte so far has changed.
func (m *Mark) Move(f *os.File, info fs.FileInfo) (continues bool, err error) {
	was := *m
	*m = Mark{}
	ends, err := readEnds(f, info.Size())
	if err != nil {
		return false, err
	}
	*m = Mark{info, ends}
	switch {
	case was.info == nil || !os.SameFile(was.info, info) || info.Size() < was.info.Size():
		return false, nil
	case info.Size() == was.info.Size():
		return info.ModTime().Equal(was.info.ModTime()) && bytes.Equal(ends, was.ends), nil
	}
	ends, err = readEnds(f, was.info.Size())
	return err == nil && bytes.Equal(ends, was.ends), err
}

// Wrote moves the mark past data, which the caller has just appended to the
// marked file, and after which it looks like info.
func (m *Mark) Wrote(data []byte, info fs.FileInfo) {
	if m.info == nil || info.Size() != m.info.Size()+int64(len(data)) {
		*m = Mark{}
		return
	}
	head, tail := m.ends[:len(m.ends)/2], m.ends[len(m.ends)/2:]
	n := int(min(info.Size(), markBytes))
	head, tail = slices.Concat(head, data[:n-len(head)]), slices.Concat(tail, data[max(0, len(data)-n):])
	*m = Mark{info, append(head, tail[len(tail)-n:]...)}
}

// EndsInNewline reports whether the marked file is empty or ends in a newline.
func (m *Mark) EndsInNewline() bool { return len(m.ends) == 0 || m.ends[len(m.ends)-1] == '\n' }
