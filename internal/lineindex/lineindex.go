// Package lineindex finds lines of an append-only log by key, at a cost that does
// not grow with the log. The log's owner says what a line's keys are.
package lineindex

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
)

// Line is a line that is not blank, less the space around it.
type Line struct {
	Number int // from 1
	// Position grows from line to line, and means something only to its own log.
	Position int64
	Text     []byte
}

// Query asks for the lines that have any of some keys.
type Query struct {
	// KeysOf gives the keys of a line. They are stored, so a log is always asked
	// with the same function.
	KeysOf func(text []byte) []string
	Keys   []string
	From   int64 // the least Position
	Limit  int   // the most lines, or 0 for all
}

// Log is a log with an index.
type Log interface {
	// UpdateSelected shows the lines of q, in order, to decide, with no other update
	// running, and durably appends the line that decide returns, if any.
	UpdateSelected(ctx context.Context, q Query, decide func([]Line) (line []byte, err error)) error
}

func (q Query) full(lines []Line) bool { return q.Limit > 0 && len(lines) >= q.Limit }

func (q Query) matches(line Line, keys []string) bool {
	return line.Position >= q.From && slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(q.Keys, key) })
}

// Scan answers q from a log that has no index, by reading all of it.
func Scan(log io.Reader, q Query) (lines []Line, _ error) {
	_, err := each(log, cursor{}, func(line Line, _ bool) {
		if !q.full(lines) && q.matches(line, q.KeysOf(line.Text)) {
			line.Text = bytes.Clone(line.Text)
			lines = append(lines, line)
		}
	})
	return lines, err
}

// cursor is the start of a line.
type cursor struct {
	lines  int // before it
	offset int64
}

// each visits the lines of log, which begins at from, and gives the end of the
// last one that has its newline.
func each(log io.Reader, from cursor, visit func(line Line, ended bool)) (cursor, error) {
	scanner := bufio.NewScanner(log)
	scanner.Buffer(nil, ledgerline.MaxBytes)
	scanner.Split(disk.SplitLines)
	for scanner.Scan() {
		raw := scanner.Bytes()
		ended := raw[len(raw)-1] == '\n'
		if text := ledgerline.Trim(raw); len(text) > 0 {
			visit(Line{Number: from.lines + 1, Position: from.offset, Text: text}, ended)
		}
		if ended {
			from = cursor{from.lines + 1, from.offset + int64(len(raw))}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return from, fmt.Errorf("line %d is longer than 4 MiB", from.lines+1)
	}
	return from, scanner.Err()
}
