package ledgerline

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// maxStarts bounds the search of one line, each try of which may read all of it.
const maxStarts = 1000

// swallowed is the ledger.Line.Swallowed of an unreadable line. A tool that does
// not look at the end of the file appends its line to whatever a crash left there.
func swallowed(line []byte) string {
	rest := bytes.ReplaceAll(line, []byte{0}, nil) // which also reads a line in UTF-16
	var whole []byte
	for range maxStarts {
		start := bytes.IndexByte(rest, '{')
		if start < 0 {
			break
		}
		decoder := jsontext.NewDecoder(bytes.NewReader(rest[start:]), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		object, err := decoder.ReadValue()
		if err != nil {
			rest = rest[start+1:]
			continue
		}
		if len(object) < len(line) && bytes.Contains(object, []byte(`_usdc"`)) {
			whole = append(append(whole, object...), '\n')
		}
		rest = rest[start+len(object):]
	}
	return string(whole)
}
