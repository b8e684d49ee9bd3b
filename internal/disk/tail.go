package disk

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"strings"
)

// ReadBytes shows read the file at path. A missing file is empty.
func ReadBytes(path string, read func(file io.ReaderAt, size int64) error) error {
	f, info, err := OpenRegular(path)
	if err != nil {
		return err
	}
	if f == nil {
		return read(strings.NewReader(""), 0)
	}
	defer f.Close()
	return read(f, info.Size())
}

// Place is how far a file that should only grow has been read. Unlike a Mark, it
// can be stored. The zero Place is the start of any file.
type Place struct {
	Offset int64  `json:"offset"` // the end of the last line that had its newline
	Size   int64  `json:"size"`
	Sum    uint32 `json:"crc32"` // of the kilobyte before Size
}

// ErrRewritten means that a file no longer has what it had before a Place.
var ErrRewritten = errors.New("it was replaced or shortened")

func placeAt(file io.ReaderAt, offset, size int64) (Place, error) {
	if size == 0 {
		return Place{}, nil
	}
	before := make([]byte, min(size, markBytes))
	_, err := file.ReadAt(before, size-int64(len(before)))
	return Place{offset, size, crc32.ChecksumIEEE(before)}, err
}

// maxTailLine is the longest line of any of the books.
const maxTailLine = 16 << 20

// LinesAfter visits the lines after from, with their newlines, and gives the
// place that it reached. A last line with no newline is visited again from there.
// One of over 16 MiB is passed over.
func LinesAfter(ctx context.Context, file io.ReaderAt, size int64, from Place, visit func(line []byte) error) (Place, error) {
	if from.Offset < 0 || from.Offset > from.Size || from.Size > size {
		return from, ErrRewritten
	}
	now, err := placeAt(file, from.Offset, from.Size)
	if err != nil {
		return from, err
	}
	if now != from {
		return from, ErrRewritten
	}
	if size == from.Offset {
		return from, nil
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(file, from.Offset, size-from.Offset), int(min(size-from.Offset+1, 256<<10)))
	end := from.Offset
	for count := 0; ; count++ {
		if count%4096 == 0 && ctx.Err() != nil {
			return from, ctx.Err()
		}
		line, length, readErr := readLine(lines)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return from, readErr
		}
		if len(line) > 0 {
			if err := visit(line); err != nil {
				return from, err
			}
		}
		if readErr != nil {
			return placeAt(file, end, size)
		}
		end += length
	}
}

// readLine gives the next line and its length. The line is nil if it is too long.
func readLine(r *bufio.Reader) (line []byte, length int64, err error) {
	line, err = r.ReadSlice('\n')
	length = int64(len(line))
	if errors.Is(err, bufio.ErrBufferFull) {
		line = bytes.Clone(line)
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		var more []byte
		more, err = r.ReadSlice('\n')
		length += int64(len(more))
		if length > maxTailLine {
			line = nil
			continue
		}
		line = append(line, more...)
	}
	return line, length, err
}
