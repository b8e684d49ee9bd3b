package results

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/internal/row"
)

// required is the columns without which a row says nothing.
var required = [...]int{row.Task, row.Variant, row.Correctness}

// header is where the columns of a CSV file are.
type header struct {
	line    int
	comma   rune
	cells   []string
	columns []int // the table's column for each cell, or -1
}

// findHeader takes the line and the separator that name the most columns, which
// passes over a title and Excel's "sep=" line.
func findHeader(head []byte) (header, error) {
	var best header
	most, number := 0, 0
	for line := range bytes.Lines(head) {
		if number++; number > 50 {
			break
		}
		for _, comma := range ",;\t|" {
			r := newCSV(bytes.NewReader(line), comma)
			cells, _ := r.Read() // a line that is not CSV names no column
			h, named := header{line: number, comma: comma, cells: cells}, 0
			for _, cell := range cells {
				column := row.Column(cell)
				if h.columns = append(h.columns, column); column >= 0 {
					named++
				}
			}
			if named > most {
				best, most = h, named
			}
		}
	}
	if most == 0 {
		return best, &RowError{Line: 1, Err: errors.New("neither JSON Lines nor CSV with a header such as run_id,task_id,variant,skill_ids,correctness")}
	}
	for i, column := range best.columns {
		if column >= 0 && slices.Index(best.columns, column) < i {
			return best, &RowError{best.line, i + 1, row.Names[column], errors.New("the header has it twice")}
		}
	}
	for _, column := range required {
		if !slices.Contains(best.columns, column) && !best.isMeans() {
			return best, &RowError{Line: best.line, Name: row.Names[column], Err: errors.New("the header lacks it")}
		}
	}
	return best, nil
}

func newCSV(r io.Reader, comma rune) *csv.Reader {
	c := csv.NewReader(r)
	c.Comma, c.FieldsPerRecord, c.TrimLeadingSpace, c.ReuseRecord = comma, -1, comma != '\t', true
	return c
}

// find is the cell under a heading, or -1.
func (h header) find(name string) int {
	if column := row.Column(name); column >= 0 {
		return slices.Index(h.columns, column)
	}
	return slices.IndexFunc(h.cells, func(cell string) bool { return row.Fold(cell) == row.Fold(name) })
}

func readCSV(in io.Reader, head []byte, visit func(skilleval.Trial) error) error {
	h, err := findHeader(head)
	if err != nil {
		return err
	}
	skip := 0
	for range h.line {
		skip += cmp.Or(bytes.IndexByte(head[skip:], '\n')+1, len(head)-skip)
	}
	if _, err := io.CopyN(io.Discard, in, int64(skip)); err != nil {
		return err
	}
	read := h.readRow
	if h.isMeans() {
		read = h.readMeans
	}
	limit := &bounded{r: in}
	r := newCSV(limit, h.comma)
	for line := h.line; ; {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return h.cellError(h.line+syntax.StartLine, len(cells), syntax.Err)
		}
		if err != nil {
			return &RowError{Line: line + 1, Err: err}
		}
		limit.row = r.InputOffset()
		line, _ = r.FieldPos(0)
		line += h.line
		if blank(cells) || h.repeats(cells) {
			continue
		}
		if n := len(h.cells); len(cells) > n && !blank(cells[n:]) {
			return h.cellError(line, n, fmt.Errorf("the row has %d cells and the header %d: quote any cell that holds %q", len(cells), n, h.comma))
		} else if len(cells) < n && h.needs(len(cells)) {
			return h.cellError(line, len(cells), fmt.Errorf("the row ends after %d of %d cells", len(cells), n))
		}
		if err := read(cells, visit); err != nil {
			return rowError(err, line, func(name string) (int, int) { return line, h.find(name) + 1 })
		}
	}
}

// needs reports whether a row may not end before the given cell. A row that
// was cut off must not pass for a trial with no score, or one that did not fail.
func (h header) needs(from int) bool {
	return h.isMeans() || slices.ContainsFunc(h.columns[from:], func(c int) bool { return c >= 0 && c != row.Notes })
}

func (h header) cellError(line, cell int, err error) error {
	e := &RowError{Line: line, Column: cell + 1, Err: err}
	if cell < len(h.cells) && h.columns[cell] >= 0 {
		e.Name = row.Names[h.columns[cell]]
	}
	return e
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// repeats reports the header of a second file that was appended to the first.
func (h header) repeats(cells []string) bool {
	return len(cells) == len(h.cells) && slices.Equal(cells[1:], h.cells[1:])
}

func (h header) text(cells []string) (text row.Text) {
	for i, column := range h.columns[:min(len(cells), len(h.columns))] {
		if column >= 0 {
			text[column] = cells[i]
		}
	}
	return text
}

func (h header) readRow(cells []string, visit func(skilleval.Trial) error) error {
	text := h.text(cells)
	t, err := text.Trial()
	if err != nil {
		return err
	}
	return visit(t)
}

// isMeans reports the layout in which results are published: one line for each
// pair, with the mean of each arm.
func (h header) isMeans() bool {
	return h.find("baseline_mean") >= 0 && h.find("skill_mean") >= 0 && h.find("task") >= 0
}

// readMeans gives each arm as so many trials that all carry its mean.
func (h header) readMeans(cells []string, visit func(skilleval.Trial) error) error {
	const maxTrials = 1000
	cell := func(name, otherwise string) string {
		if i := h.find(name); i >= 0 {
			return strings.TrimSpace(cells[i])
		}
		return otherwise
	}
	for _, arm := range []string{"baseline", "skill"} {
		n, err := row.Whole(cell("n_"+arm, "1"), false)
		if err != nil || n < 0 || n > maxTrials {
			return &skilleval.FieldError{Column: "n_" + arm, Err: fmt.Errorf("%.40q is not a whole number from 0 to %d", cell("n_"+arm, ""), maxTrials)}
		}
		text := h.text(cells)
		text[row.Role], text[row.Variant], text[row.Correctness] = cell("harness", text[row.Role]), arm, cell(arm+"_mean", "")
		if arm == "baseline" {
			text[row.SkillIDs] = ""
		}
		t, err := text.Trial()
		if field, ok := errors.AsType[*skilleval.FieldError](err); ok && field.Column == "correctness" {
			field.Column = arm + "_mean"
		}
		for i := int64(0); i < n && err == nil; i++ {
			t.RunID = fmt.Sprintf("mean:%s:%s:%s:%s:%s:%s:%d", t.Role, t.Model, t.Repo, t.Task, arm, strings.Join(t.SkillIDs, "+"), i+1)
			err = visit(t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
