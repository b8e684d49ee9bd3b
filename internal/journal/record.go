package journal

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
)

// The formats of a record. A program that knows only the first halts on the second.
const (
	firstVersion  = 1
	secondVersion = 2
)

// needsSecondVersion is the prefixes of the memos that limit what may be paid.
var needsSecondVersion = []string{"reconcile", debt.MarkKey, debt.MemoPrefix + debt.ProfitPrefix}

// version is the second for whatever an older program would misread: it would sign
// an authorization anew, count a purchase as a payout, or pass over a limit.
func (r Record) version() int {
	authorizes := func(a chain.Attempt) bool { return a.Authorization != nil }
	limits := func(prefix string) bool { return strings.HasPrefix(r.Memo.Key, prefix) }
	switch h := r.Hold; {
	case h != nil && (h.Kind == spend.Purchase || h.Kind == spend.Missing || slices.ContainsFunc(h.Attempts, authorizes)):
		return secondVersion
	case r.Memo != nil && slices.ContainsFunc(needsSecondVersion, limits):
		return secondVersion
	}
	return firstVersion
}

// Record is one line: the whole of a hold or a memo as it then was. The last
// record of a key is its present state.
type Record struct {
	Version int         `json:"v"`
	Hold    *spend.Hold `json:"hold,omitzero"`
	Memo    *Memo       `json:"memo,omitzero"`
}

// Memo is a memo with its account.
type Memo struct {
	chain.Account
	spend.Memo
}

// A line ends in the CRC-32 of all that comes before its "crc" key.
const crcFormat = `,"crc":"%08x"}`

const crcBytes = len(`,"crc":"00000000"}`)

// seal ends a line that a crash cut short. Such a line was never acknowledged,
// so nothing was done on the strength of it. Sealing tells it from a line that
// was damaged later, which stops all spending.
const seal = " <torn>\n"

// Encode appends r's line to b.
func Encode(b []byte, r Record) ([]byte, error) {
	r.Version = r.version()
	line, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	line = line[:len(line)-1]
	return fmt.Appendf(append(b, line...), crcFormat+"\n", crc32.ChecksumIEEE(line)), nil
}

func intact(line []byte) bool {
	line = bytes.TrimRight(line, "\r\n")
	body := len(line) - crcBytes
	return body > 0 && bytes.Equal(line[body:], fmt.Appendf(nil, crcFormat, crc32.ChecksumIEEE(line[:body])))
}

// Decode reads a line. A sealed or blank one gives the zero Record.
func Decode(line []byte) (r Record, err error) {
	if bytes.HasSuffix(line, []byte(seal)) || len(bytes.TrimSpace(line)) == 0 {
		return r, nil
	}
	known := bytes.HasPrefix(line, []byte(`{"v":1,`)) || bytes.HasPrefix(line, []byte(`{"v":2,`))
	if !known && bytes.HasPrefix(line, []byte(`{"v":`)) {
		return r, errors.New("it has a format version that this wakepurse does not know; upgrade")
	}
	if !intact(line) {
		return r, errors.New("it does not match its checksum; copy that line from a backup and keep the others, since an older journal would pay again")
	}
	if err := json.Unmarshal(line, &r); err != nil {
		return r, err
	}
	if (r.Hold == nil) == (r.Memo == nil) {
		return r, errors.New("it is neither a hold nor a memo")
	}
	return r, nil
}

// Records checks a change against the view it was made from, and gives its records.
func Records(account chain.Account, v spend.View, change spend.Change) ([]Record, error) {
	var records []Record
	for _, m := range change.Memos {
		records = append(records, Record{Memo: &Memo{account, m}})
	}
	seen := map[string]bool{}
	for _, h := range change.Holds {
		if h.Account != account || v.Holds[h.Key].Final || seen[h.Key] {
			return nil, fmt.Errorf("hold %s is final, given twice or of another account", h.Key)
		}
		seen[h.Key] = true
		records = append(records, Record{Hold: &h})
	}
	return records, nil
}
