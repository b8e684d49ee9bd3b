package ledgerline

import (
	"bytes"
	"strconv"

	"github.com/wakepurse/wakepurse/ledger"
)

// shown is the ledger.Line.Shown of an unreadable line, of which e could be read.
func shown(e ledger.Entry, line []byte, noJSON bool) ledger.Entry {
	if !noJSON {
		return ledger.Entry{Wallet: e.Wallet, Source: e.Source, Wake: e.Wake, Tx: e.Tx, Sig: e.Sig, Chain: e.Chain, FillID: e.FillID, Hold: e.Hold, Transfer: e.Transfer}
	}
	// Another line starts at a brace, or after the NUL bytes of a power cut.
	lines := 1 + bytes.Count(line[1:], []byte(`{"`))
	if bytes.IndexByte(bytes.TrimRight(line, "\x00"), 0) >= 0 {
		lines++
	}
	value := func(k key) string { return shownValue(line, lines, k) }
	e = ledger.Entry{
		Wallet: value(keyWallet), Source: value(keySource), Wake: value(keyWake),
		Tx: value(keyTx), Sig: value(keySig), Chain: value(keyChain), FillID: value(keyFill),
	}
	if value(keyVersion) != "" { // the key means something only on a line of ours
		e.Hold = value(keyHold)
		e.Transfer, _ = strconv.Atoi(value(keyTransfer))
	}
	return e
}

// shownValue is what k has in a line that is no JSON. It is empty if the value
// is cut short, or if lines ran together and not each of them shows it.
func shownValue(line []byte, lines int, k key) (value string) {
	name := []byte(`"` + keyNames[k] + `"`)
	for {
		var found bool
		if _, line, found = bytes.Cut(line, name); !found && lines > 0 {
			return ""
		} else if !found {
			return value
		}
		rest, isKey := bytes.CutPrefix(bytes.TrimLeft(line, " \t"), []byte(":"))
		if !isKey {
			continue
		}
		next := wholeValue(bytes.TrimLeft(rest, " \t"), k)
		if next == "" || value != "" && next != value {
			return ""
		}
		value, lines = next, lines-1
	}
}

// wholeValue is the plain string or the whole number that text opens with.
func wholeValue(text []byte, k key) string {
	inside, quoted := bytes.CutPrefix(text, []byte(`"`))
	if !quoted {
		rest := bytes.TrimLeft(text, "0123456789")
		if len(rest) == 0 || rest[0] != ',' && rest[0] != '}' {
			return ""
		}
		return string(text[:len(text)-len(rest)])
	}
	value, _, closed := bytes.Cut(inside, []byte(`"`))
	if hash, ok := ledger.TxHash(string(value)); ok && k == keyTx { // its length shows that it is whole
		return hash
	}
	if !closed || bytes.ContainsAny(value, "{\\\x00") { // a brace opens the next line
		return ""
	}
	return string(value)
}
