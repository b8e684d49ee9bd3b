package results

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/internal/row"
)

// lines turns offsets into lines and columns, and remembers only the line
// ends that it has read ahead of the current row.
type lines struct {
	bounded
	ends   []int64
	passed int   // lines before ends[0]'s
	start  int64 // of the line after those
}

func (l *lines) Read(p []byte) (int, error) {
	offset := l.read
	n, err := l.bounded.Read(p)
	for at := 0; ; at++ {
		next := bytes.IndexByte(p[at:n], '\n')
		if next < 0 {
			return n, err
		}
		at += next
		l.ends = append(l.ends, offset+int64(at))
	}
}

func (l *lines) position(offset int64) (line, column int) {
	n, _ := slices.BinarySearch(l.ends, offset)
	start := l.start
	if n > 0 {
		start = l.ends[n-1] + 1
	}
	return l.passed + n + 1, int(offset-start) + 1
}

// advance moves to the row at offset.
func (l *lines) advance(offset int64) {
	for l.row = offset; len(l.ends) > 0 && l.ends[0] < offset; l.ends = l.ends[1:] {
		l.passed, l.start = l.passed+1, l.ends[0]+1
	}
}

type jsonReader struct {
	*jsontext.Decoder
	in      *lines
	inRow   bool
	columns map[string]int // by key as it is written, quotes and all
}

// readJSON reads objects one after another, or in arrays, however they are laid out.
func readJSON(in io.Reader, visit func(skilleval.Trial) error) error {
	r := jsonReader{in: &lines{bounded: bounded{r: in}}, columns: map[string]int{}}
	r.Decoder = jsontext.NewDecoder(r.in, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := r.ReadToken()
		if err == io.EOF { //nolint:errorlint // only the bare value is a clean end
			return nil
		}
		if err != nil {
			return r.syntax(err)
		}
		r.in.advance(r.InputOffset() - 1)
		switch kind := token.Kind(); {
		case kind == '{':
			if err := r.object(visit); err != nil {
				return err
			}
		case kind == ']', kind == '[' && r.StackDepth() == 1:
		default:
			return &RowError{Line: r.in.passed + 1, Column: 1, Err: errors.New("a row must be a JSON object")}
		}
	}
}

func (r *jsonReader) object(visit func(skilleval.Trial) error) error {
	var text row.Text
	var offsets [row.Columns]int64 // of each value; 0 if absent
	fail := func(err error) error {
		return rowError(err, r.in.passed+1, func(name string) (int, int) {
			if column := row.Column(name); column >= 0 && offsets[column] > 0 {
				return r.in.position(offsets[column])
			}
			return r.in.passed + 1, 0
		})
	}
	r.inRow = true
	for r.PeekKind() != '}' {
		key, err := r.ReadValue()
		if err != nil {
			return r.syntax(err)
		}
		column := r.column(key)
		value, err := r.ReadValue()
		if err != nil {
			return r.syntax(err)
		}
		if column < 0 {
			continue
		}
		twice := offsets[column] > 0
		offsets[column], text[column] = r.InputOffset()-int64(len(value)), row.FromJSON(value)
		if kind := value.Kind(); twice {
			return fail(&skilleval.FieldError{Column: row.Names[column], Err: errors.New("the row has it twice")})
		} else if (kind == '{' || kind == '[') && column != row.SkillIDs && column != row.Notes {
			return fail(&skilleval.FieldError{Column: row.Names[column], Err: errors.New("it takes one value, not a list or an object")})
		}
	}
	if _, err := r.ReadToken(); err != nil {
		return r.syntax(err)
	}
	r.inRow = false
	t, err := text.Trial()
	if err == nil && offsets[row.Correctness] == 0 && offsets[row.Failed] == 0 && offsets[row.Notes] == 0 {
		err = &skilleval.FieldError{Column: row.Names[row.Correctness], Err: errors.New("it is missing; write null for a trial with no score")}
	}
	if err == nil {
		err = visit(t)
	}
	if err != nil {
		return fail(err)
	}
	return nil
}

func (r *jsonReader) column(key jsontext.Value) int {
	column, known := r.columns[string(key)]
	if !known {
		if column = row.Column(row.FromJSON(key)); len(r.columns) < 256 && len(key) < 64 {
			r.columns[string(key)] = column
		}
	}
	return column
}

// syntax places an error of the decoder. A row that is cut short is only
// noticed on the line after it, and is reported where it stops.
func (r *jsonReader) syntax(err error) error {
	offset := r.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		last, _ := r.in.position(offset - 1)
		if line, _ := r.in.position(syntax.ByteOffset); !r.inRow || line == last || last != r.in.passed+1 {
			offset = syntax.ByteOffset
		}
		err = errors.New("not valid JSON: " + syntax.Err.Error())
	} else if errors.Is(err, errLongRow) {
		err = errLongRow
	}
	line, column := r.in.position(offset)
	return &RowError{Line: line, Column: column, Err: err}
}
