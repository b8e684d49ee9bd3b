package lineindex

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
)

// A file's checkpoint has a row for each key of each line. The row's key ends in
// the line's offset, and its value is the line's number.
type savedState struct {
	Lines int `json:"lines"`
}

// saveAfter is how much lies beyond the checkpoint when it is renewed. Every
// query parses that much, so it is less than for other files.
const saveAfter = 16 << 10

func rowKey(key string, offset int64) string {
	return string(binary.BigEndian.AppendUint64([]byte(checkpoint.Key(key)), uint64(offset)))
}

// Select answers q from f, the file at path, and keeps an index beside a long
// one. The caller holds the file's lock.
func Select(path string, f *os.File, q Query) (lines []Line, err error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	err = checkpoint.Retry(func(afresh bool) error {
		saved, state := checkpoint.Open[savedState](path, f, afresh)
		lines, err = selectSaved(&saved, f, q)
		if err != nil {
			return err
		}
		due := saved.CanSave() && info.Size()-saved.Size() >= saveAfter
		var rows []checkpoint.Row
		rest := io.NewSectionReader(f, saved.Size(), info.Size()-saved.Size())
		end, err := each(rest, cursor{state.Lines, saved.Size()}, func(line Line, ended bool) {
			keys := q.KeysOf(line.Text)
			if !q.full(lines) && q.matches(line, keys) {
				line.Text = bytes.Clone(line.Text)
				lines = append(lines, line)
			}
			if due && ended {
				rows = appendRows(rows, line, keys)
			}
		})
		if err != nil || !due {
			return err
		}
		if err := checkpoint.Save(&saved, f, end.offset, savedState{end.lines}, rows); errors.Is(err, checkpoint.ErrStale) {
			return err
		}
		return nil // a checkpoint that could not be written only costs time
	})
	return lines, err
}

func appendRows(rows []checkpoint.Row, line Line, keys []string) []checkpoint.Row {
	number := string(binary.AppendUvarint(nil, uint64(line.Number)))
	for _, key := range keys {
		rows = append(rows, checkpoint.Row{Key: rowKey(key, line.Position), Value: number})
	}
	return rows
}

// selectSaved answers q from the lines that the checkpoint covers.
func selectSaved(saved *checkpoint.Checkpoint, f *os.File, q Query) ([]Line, error) {
	var lines []Line
	for _, key := range q.Keys {
		found, err := placesOf(saved, key, q)
		if err != nil {
			return nil, err
		}
		lines = append(lines, found...)
	}
	slices.SortFunc(lines, func(a, b Line) int { return cmp.Compare(a.Position, b.Position) })
	lines = slices.CompactFunc(lines, func(a, b Line) bool { return a.Position == b.Position })
	if q.full(lines) {
		lines = lines[:q.Limit]
	}
	reader := bufio.NewReaderSize(nil, 1024)
	for i, line := range lines {
		reader.Reset(io.NewSectionReader(f, line.Position, saved.Size()-line.Position))
		text, err := reader.ReadBytes('\n')
		if err != nil {
			return nil, errors.Join(checkpoint.ErrStale, err)
		}
		lines[i].Text = ledgerline.Trim(text)
	}
	return lines, nil
}

// placesOf gives the lines of one key, without their text.
func placesOf(saved *checkpoint.Checkpoint, key string, q Query) (lines []Line, _ error) {
	prefix := checkpoint.Key(key)
	for row, err := range saved.From(rowKey(key, q.From)) {
		offset, sameKey := strings.CutPrefix(row.Key, prefix)
		if err != nil || !sameKey || q.full(lines) {
			return lines, err
		}
		number, _ := binary.Uvarint([]byte(row.Value)) // the page passed its checksum
		lines = append(lines, Line{Number: int(number), Position: int64(binary.BigEndian.Uint64([]byte(offset)))})
	}
	return lines, nil
}
