// Package ledgerline reads ledger lines and adds them up. Every store uses it,
// so a line means the same wherever it is kept.
package ledgerline

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wakepurse/wakepurse/internal/flatjson"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

// MaxBytes is the longest line that is read.
const MaxBytes = 4 << 20

// maxKeys bounds the members of a line, so that finding a repeated one is cheap.
const maxKeys = 256

type key int

// The keys up to keyNet decide what the guard counts.
const (
	keyWallet key = iota
	keySource
	keyEarn
	keyCost
	keyNet
	keyTS
	keyTask
	keyWake
	keyTx
	keyStatus
	keySig
	keyConfirmed
	keyChain
	keyExternal
	keyFill
	keyVersion
	keyCapital
	keyRepairs
	keyPayee
	keyHold
	keyOther
)

var keyNames = [keyOther]string{
	"wallet", "source", "earn_usdc", "cost_usdc", "net_usdc", "ts", "task", "wake", "tx", "status",
	"sig", "confirmed", "chain", "external", "fill_tid", "wakepurse", "capital", "repairs", "payee", "hold",
}

// keyOf looks first at guess, since lines repeat their predecessor's order.
func keyOf(name []byte, guess key) key {
	if guess < keyOther && string(name) == keyNames[guess] {
		return guess
	}
	for k, known := range &keyNames {
		if string(name) == known {
			return key(k)
		}
	}
	return keyOther
}

// parser holds one line at a time, and allocates nothing for an ordinary one.
type parser struct {
	members []flatjson.Member
	order   [maxKeys]key
	field   [keyOther]flatjson.Member
	net     sum

	problem string // empty for a sound line
	anyones bool   // the problem hides whose line it is
}

// Trim removes what editors put around a line.
func Trim(line []byte) []byte {
	if n := len(line); n > 0 && line[0] == '{' && line[n-1] == '}' {
		return line
	}
	return bytes.Trim(line, " \t\r\n\ufeff")
}

// Hash names a trimmed line.
func Hash(line []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(line)) }

func (p *parser) fail(anyones bool, format string, args ...any) {
	if p.problem == "" || anyones && !p.anyones {
		p.problem, p.anyones = fmt.Sprintf(format, args...), anyones
	}
}

// split finds the keys of a trimmed line.
func (p *parser) split(line []byte) {
	p.field, p.problem, p.anyones = [keyOther]flatjson.Member{}, "", false
	if len(line) > MaxBytes {
		p.fail(true, tooLong)
		return
	}
	// Each member has a colon, so this bounds the memory that one line takes.
	if len(line) > 64<<10 && bytes.Count(line, []byte(":")) > 64<<10 {
		p.fail(true, "it has more than %d keys", maxKeys)
		return
	}
	members, err := flatjson.Members(p.members[:0], line)
	switch {
	case err != nil && bytes.IndexByte(line, 0) >= 0:
		p.fail(true, "it has NUL bytes, as a power cut or saving as UTF-16 leaves")
		return
	case err != nil:
		p.fail(true, "%v", err)
		return
	case len(members) > maxKeys:
		p.fail(true, "it has more than %d keys", maxKeys)
		return
	}
	p.members = members
	for i, m := range members {
		k := keyOf(m.Name, p.order[i])
		p.order[i] = k
		if k == keyOther {
			if k = p.otherKey(i); k == keyOther {
				continue
			}
		}
		if p.field[k].Value != nil {
			p.fail(k == keyWallet, "the key %s is there twice", keyNames[k])
		}
		p.field[k] = m
	}
}

const tooLong = "it is longer than 4 MiB"

// otherKey looks at a key that is not ours as spelled. One that differs only
// in case or spacing would hide money if it were ignored.
func (p *parser) otherKey(i int) key {
	name := p.members[i].Name
	for k := range keyNet + 1 {
		if bytes.EqualFold(bytes.TrimSpace(name), []byte(keyNames[k])) {
			p.fail(false, "the key %q must be spelled %s", safetext.Clip(string(name), 40), keyNames[k])
			return k
		}
	}
	for _, earlier := range p.members[:i] {
		if bytes.Equal(earlier.Name, name) {
			p.fail(false, "the key %q is there twice", safetext.Clip(string(name), 40))
		}
	}
	return keyOther
}

// parse reads a trimmed line of a ledger.
func (p *parser) parse(line []byte) {
	if p.split(line); p.anyones {
		return
	}
	if v := p.field[keyWallet].Value; v != nil && (v[0] == '{' || v[0] == '[') {
		p.fail(true, "its wallet is not a string")
	}
	if v := p.field[keyVersion].Value; v != nil && string(v) != "1" {
		p.fail(true, "a later wakepurse wrote it; upgrade")
	}
	for k := keyEarn; k <= keyNet; k++ {
		var err error
		if m := p.field[k]; m.Value == nil {
			p.fail(false, "%s is missing", keyNames[k])
		} else if !m.IsNumber() {
			p.fail(false, "%s is not a bare JSON number", keyNames[k])
		} else if p.net, err = parseSum(m.Value); err != nil {
			p.fail(false, "%s is %v", keyNames[k], err)
		}
	}
}

func (p *parser) text(k key) string { return string(p.field[k].Text()) }

func (p *parser) isTrue(k key) bool { return string(p.field[k].Value) == "true" }

// own is the text of a key that means something only on a line of ours.
func (p *parser) own(k key) string {
	if p.field[keyVersion].Value == nil {
		return ""
	}
	return p.text(k)
}

func (p *parser) id() string {
	return ledger.Entry{Wallet: p.text(keyWallet), Tx: p.text(keyTx), Sig: p.text(keySig), FillID: p.text(keyFill), Hold: p.own(keyHold)}.ID()
}

// fault is the line's problem, if it has one and some wallet could own the line.
func (p *parser) fault(number int64, line []byte) *ledger.Fault {
	if p.problem == "" || !p.anyones && ledger.WalletKey(p.text(keyWallet)) == "" {
		return nil
	}
	return p.blame(number, line, p.problem)
}

func (p *parser) blame(number int64, line []byte, problem string) *ledger.Fault {
	f := &ledger.Fault{Line: number, Hash: Hash(line), Problem: problem}
	if !p.anyones {
		f.Wallet, f.Source = Short(ledger.WalletKey(p.text(keyWallet))), Short(ledger.SourceKey(p.text(keySource)))
	}
	return f
}

// Short stands a digest in for a key that no real wallet, source or ID could
// be, so that a store's memory and indexes cope with whatever a line holds.
func Short(key string) string {
	if len(key) > 256 || strings.ContainsRune(key, 0) || !utf8.ValidString(key) {
		return Hash([]byte(key))
	}
	return key
}

// entry is the line less its amounts.
func (p *parser) entry() ledger.Entry {
	e := ledger.Entry{
		Time: ParseTime(p.text(keyTS)), Wallet: p.text(keyWallet), Source: p.text(keySource), Task: p.text(keyTask),
		Wake: p.text(keyWake), Tx: p.text(keyTx), Status: p.text(keyStatus), Sig: p.text(keySig),
		Confirmed: p.isTrue(keyConfirmed), Chain: p.text(keyChain), FillID: p.text(keyFill),
		Capital: p.own(keyCapital) == "true", Repairs: p.own(keyRepairs), Hold: p.own(keyHold), Payee: p.own(keyPayee),
	}
	e.Origin = p.origin()
	return e
}

func (p *parser) origin() ledger.Origin {
	switch string(p.field[keyExternal].Value) {
	case "", "null":
		return ledger.Unstated
	case "true":
		return ledger.External
	}
	return ledger.Internal
}

// ParseTime reads Unix seconds or milliseconds, or RFC 3339. Anything else is the zero time.
func ParseTime(text string) time.Time {
	whole, _, _ := strings.Cut(text, ".")
	if n, err := strconv.ParseInt(whole, 10, 64); err == nil {
		if n > 1e11 { // the year 5138 in seconds, and 1973 in milliseconds
			n /= 1000
		}
		if n < 0 || n > 1e11 {
			return time.Time{}
		}
		return time.Unix(n, 0).UTC()
	}
	t, _ := time.Parse(time.RFC3339, text)
	return t.UTC()
}

// Reader parses lines one after another.
type Reader struct{ p parser }

// Parse reads one line, and says false if it is blank.
func (r *Reader) Parse(number int64, raw []byte) (ledger.Line, bool) {
	line := Trim(raw)
	if len(line) == 0 {
		return ledger.Line{}, false
	}
	p := &r.p
	p.parse(line)
	e := p.entry()
	if p.problem == "" {
		earn, _ := parseSum(p.field[keyEarn].Value)
		cost, _ := parseSum(p.field[keyCost].Value)
		e.Earn, e.Cost, e.Net = earn.value(), cost.value(), p.net.value()
	}
	parsed := ledger.Line{Number: number, Entry: e, Fault: p.fault(number, line)}
	if parsed.Fault != nil {
		parsed.Shown = shown(e, line, p.anyones && e.ID() == "")
		parsed.Swallowed = swallowed(line)
	}
	return parsed, true
}

// ID is the Entry.ID of a line, at less cost than Parse.
func (r *Reader) ID(raw []byte) string {
	r.p.split(Trim(raw))
	return r.p.id()
}

// TooLong is the fault of a line past MaxBytes, whose Hash is given.
func TooLong(number int64, hash string) *ledger.Fault {
	return &ledger.Fault{Line: number, Hash: hash, Problem: tooLong}
}
