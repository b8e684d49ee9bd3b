// Package flatjson lists the members of a JSON object without decoding them.
//
// The guard reads a whole ledger before every wake, and a general decoder is
// about four times too slow for that. So the shape that ledgers really have,
// compact and flat, is scanned directly. Any other line goes to jsontext,
// which has the last word on what is JSON.
package flatjson

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply a value may nest.
const MaxDepth = 64

// Member is one name and value. Both may point into the scanned line.
type Member struct {
	Name  []byte // unescaped
	Value []byte // as written
}

// Text is a string value unescaped, a number or boolean as written, and empty
// for anything else.
func (m Member) Text() []byte {
	if len(m.Value) == 0 {
		return nil
	}
	switch m.Value[0] {
	case '"':
		return unquote(m.Value)
	case 'n', '{', '[':
		return nil
	}
	return m.Value
}

// IsNumber reports whether the value is a JSON number.
func (m Member) IsNumber() bool {
	return len(m.Value) > 0 && (m.Value[0] == '-' || isDigit(m.Value[0]))
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // half a surrogate pair becomes U+FFFD
	return text
}

// Members appends the members of the object in line to dst, repeated names included.
func Members(dst []Member, line []byte) ([]Member, error) {
	if members, ok := scanFlat(dst, line); ok {
		return members, nil
	}
	return decode(dst, line)
}

func decode(dst []Member, line []byte) ([]Member, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(line), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	// next reads one token and returns where it starts and ends.
	next := func() (start, end int, err error) {
		start = int(dec.InputOffset())
		if _, err := dec.ReadToken(); err != nil {
			return 0, 0, syntaxError(err)
		}
		if dec.StackDepth() > MaxDepth {
			return 0, 0, fmt.Errorf("it nests deeper than %d levels", MaxDepth)
		}
		end = int(dec.InputOffset())
		return end - len(bytes.TrimLeft(line[start:end], " \t\r\n,:")), end, nil
	}
	start, _, err := next()
	if err != nil {
		return nil, err
	}
	if line[start] != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	for {
		start, end, err := next()
		if err != nil {
			return nil, err
		}
		if dec.StackDepth() == 0 {
			if len(bytes.TrimLeft(line[end:], " \t\r\n")) > 0 {
				if line[end] == '\r' {
					return nil, fmt.Errorf("more text follows a carriage return at byte %d, and only a line feed ends a line", end+1)
				}
				return nil, fmt.Errorf("more text follows the JSON object, at byte %d", end+1)
			}
			return dst, nil
		}
		name := unquote(line[start:end])
		start, end, err = next()
		for err == nil && dec.StackDepth() > 1 {
			_, end, err = next()
		}
		if err != nil {
			return nil, err
		}
		dst = append(dst, Member{name, line[start:end]})
	}
}

func syntaxError(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("it is not JSON from byte %d on", syntax.ByteOffset+1)
	}
	return errors.New("it is cut off before the JSON ends")
}

// scanFlat accepts an object of scalars with no escapes, and at most one space
// after a colon or comma. It says false about anything else, valid or not.
func scanFlat(dst []Member, b []byte) ([]Member, bool) {
	last := len(b) - 1
	if last < 2 || b[0] != '{' || b[last] != '}' {
		return nil, false
	}
	// The closing brace ends every loop below, so none needs a length check.
	for i := 1; b[i] == '"'; {
		end := stringEnd(b, i+1)
		if end < 0 || b[end] != ':' {
			return nil, false
		}
		name := b[i+1 : end-1]
		if i = end + 1; b[i] == ' ' {
			i++
		}
		if b[i] == '"' {
			end = stringEnd(b, i+1)
		} else {
			end = literalEnd(b, i)
		}
		if end < 0 {
			return nil, false
		}
		dst = append(dst, Member{name, b[i:end]})
		if b[end] != ',' {
			return dst, end == last
		}
		if i = end + 1; b[i] == ' ' {
			i++
		}
	}
	return nil, false
}

// stringEnd is the index after the quote that ends the string going on at i,
// or -1 at an escape or a control code.
func stringEnd(b []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(b); i += 8 {
		// A byte below the one subtracted borrows, which sets its high bit.
		w := binary.LittleEndian.Uint64(b[i:])
		if (((w^(ones*'"'))-ones)|((w^(ones*'\\'))-ones)|(w-ones*' '))&^w&highs != 0 {
			break
		}
	}
	for ; i < len(b); i++ {
		if c := b[i]; c == '"' {
			return i + 1
		} else if c == '\\' || c < ' ' {
			break
		}
	}
	return -1
}

// literalEnd is the index after the true, false, null or plain decimal at i, or -1.
func literalEnd(b []byte, i int) int {
	if b[i] > '9' {
		for _, word := range [...]string{"true", "false", "null"} {
			if end := i + len(word); end < len(b) && string(b[i:end]) == word {
				return end
			}
		}
		return -1
	}
	if b[i] == '-' {
		i++
	}
	start := i
	for isDigit(b[i]) {
		i++
	}
	if i == start || b[start] == '0' && i > start+1 {
		return -1
	}
	if b[i] == '.' && isDigit(b[i+1]) {
		for i++; isDigit(b[i]); {
			i++
		}
	}
	return i
}

func isDigit(c byte) bool { return c-'0' < 10 }
