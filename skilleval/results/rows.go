// Package results reads trials that were run elsewhere: files of skill_lift
// rows, and the result folders of BenchFlow and Harbor. A row that cannot be
// read is an error that says where it is; none is skipped or guessed at.
package results

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/skilleval"
)

const (
	// maxRowBytes bounds one row of a file.
	maxRowBytes = 4 << 20
	// headBytes is how far into a file its header may be.
	headBytes = 64 << 10
)

var errLongRow = fmt.Errorf("the row is over %d MiB: look for a quote that is never closed", maxRowBytes>>20)

// RowError is a bad row of a file.
type RowError struct {
	Line int
	// Column counts from 1: cells in CSV, bytes in JSON. It is 0 if the whole row is at fault.
	Column int
	Name   string // of the column, if it has one
	Err    error
}

func (e *RowError) Error() string {
	switch {
	case e.Name != "" && e.Column > 0:
		return fmt.Sprintf("line %d, column %d (%s): %v", e.Line, e.Column, e.Name, e.Err)
	case e.Name != "":
		return fmt.Sprintf("line %d, column %s: %v", e.Line, e.Name, e.Err)
	case e.Column > 0:
		return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Err)
	}
	return fmt.Sprintf("line %d: %v", e.Line, e.Err)
}

// Unwrap gives the cause.
func (e *RowError) Unwrap() error { return e.Err }

// rowError places err, which is about the row on line. locate finds a named column.
func rowError(err error, line int, locate func(name string) (line, column int)) error {
	field, ok := errors.AsType[*skilleval.FieldError](err)
	if !ok {
		return &RowError{Line: line, Err: err}
	}
	line, column := locate(field.Column)
	return &RowError{line, column, field.Column, field.Err}
}

// Read streams the rows of a CSV or JSON Lines file to visit. A bad row, or an
// error from visit, ends it with a *RowError.
func Read(r io.Reader, visit func(skilleval.Trial) error) error {
	in := bufio.NewReaderSize(disk.Text(r), headBytes)
	head, err := in.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch start := bytes.TrimSpace(head); {
	case len(start) == 0 && len(head) < headBytes:
		return nil
	case len(start) == 0 || start[0] == '{' || start[0] == '[':
		return readJSON(in, visit)
	}
	if !bytes.Contains(head, []byte("\n")) { // lines end in CR, as in Excel's "CSV (Macintosh)"
		lf := runes.Map(func(r rune) rune {
			if r == '\r' {
				return '\n'
			}
			return r
		})
		return readCSV(transform.NewReader(in, lf), lf.Bytes(head), visit)
	}
	return readCSV(in, head, visit)
}

// bounded fails once a reader has run too far past the last whole row, so
// that an endless line cannot fill the memory.
type bounded struct {
	r         io.Reader
	read, row int64
}

func (b *bounded) Read(p []byte) (int, error) {
	if b.read-b.row > maxRowBytes {
		return 0, errLongRow
	}
	n, err := b.r.Read(p[:min(len(p), headBytes)])
	b.read += int64(n)
	return n, err
}
