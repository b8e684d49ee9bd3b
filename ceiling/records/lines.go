package records

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	bufferBytes    = 256 << 10
	maxStringBytes = 256 << 10 // of a longer string, such as an image, only the start is kept
	maxLineBytes   = 4 << 20   // a line that is still longer than this is passed over
)

// lineReader reads lines of JSON of any length in bounded memory.
type lineReader struct {
	buffer *bufio.Reader
	long   longLine
	err    error // the first; no line is given after it
}

func newLineReader() *lineReader { return &lineReader{buffer: bufio.NewReaderSize(nil, bufferBytes)} }

// between gives each line from start to end, with its length in the file. A last
// line with no newline is given only if it is whole JSON.
func (r *lineReader) between(ctx context.Context, file io.ReaderAt, start, end int64) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		r.buffer.Reset(io.NewSectionReader(file, start, end-start))
		for r.err == nil {
			line, length, err := r.next(ctx)
			switch {
			case errors.Is(err, io.EOF):
				if length > 0 && jsontext.Value(line).IsValid(lenient) {
					yield(line, length)
				}
				return
			case err != nil:
				r.err = err
			case !yield(line, length):
				return
			}
		}
	}
}

func (r *lineReader) next(ctx context.Context) (line []byte, length int64, err error) {
	r.long = longLine{kept: r.long.kept[:0]}
	for ctx.Err() == nil {
		part, err := r.buffer.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if length == 0 && !more {
			return part, int64(len(part)), err
		}
		length += int64(len(part))
		r.long.add(part)
		if !more {
			return r.long.kept, length, err
		}
	}
	return nil, 0, ctx.Err()
}

// longLine gathers a line from its parts, and cuts its long strings short.
type longLine struct {
	kept        []byte
	inString    bool
	stringBytes int  // kept of the current string
	escaped     bool // the last byte was the backslash of an escape
	hexDigits   int  // still to come in a \uXXXX
	cutting     bool // the rest of the current string is left out
}

func (l *longLine) add(part []byte) {
	for len(part) > 0 && len(l.kept) < maxLineBytes {
		if l.inString && !l.escaped && l.hexDigits == 0 {
			plain := plainPrefix(part)
			if !l.cutting {
				l.kept = append(l.kept, part[:plain]...)
				l.stringBytes += plain
			}
			part = part[plain:]
			if len(part) == 0 {
				return
			}
		}
		l.addByte(part[0])
		part = part[1:]
	}
}

func (l *longLine) addByte(c byte) {
	switch {
	case l.escaped:
		l.escaped = false
		if c == 'u' && !l.cutting {
			l.hexDigits = 4
		}
	case l.hexDigits > 0:
		l.hexDigits--
	case c == '"':
		l.inString, l.stringBytes, l.cutting = !l.inString, 0, false
	case l.inString:
		l.escaped = c == '\\'
		l.cutting = l.stringBytes >= maxStringBytes
	}
	if !l.cutting {
		l.kept = append(l.kept, c)
		l.stringBytes++
	}
}

// plainPrefix is how many bytes come before the first quote or backslash. It
// looks no further than a kilobyte, lest it search a whole part again and again.
func plainPrefix(text []byte) int {
	text = text[:min(len(text), 1024)]
	for _, stop := range []byte{'\\', '"'} {
		if i := bytes.IndexByte(text, stop); i >= 0 {
			text = text[:i]
		}
	}
	return len(text)
}
