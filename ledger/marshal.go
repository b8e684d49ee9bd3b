package ledger

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MarshalJSON gives e's line, without the newline: the keys that existing
// tools read, in their order, with amounts as bare numbers. Keys that only
// wakepurse reads come last, after "wakepurse", which is their version.
func (e Entry) MarshalJSON() ([]byte, error) {
	b := strconv.AppendInt(append(make([]byte, 0, 384), `{"ts":`...), e.Time.Unix(), 10)
	raw := func(key, value string) { b = append(append(append(append(b, `,"`...), key...), `":`...), value...) }
	text := func(key, value string) {
		raw(key, "")
		b, _ = jsontext.AppendQuote(b, value) // bytes that are not UTF-8 become U+FFFD
	}
	optional := func(key, value string) {
		if value != "" {
			text(key, value)
		}
	}
	if err := e.checkRange(); err != nil {
		return nil, err
	}
	text("wallet", e.Wallet)
	text("source", e.Source)
	text("task", e.Task)
	raw("earn_usdc", e.Earn.String())
	raw("cost_usdc", e.Cost.String())
	raw("net_usdc", e.Net.String())
	optional("wake", e.Wake)
	optional("tx", e.Tx)
	optional("status", e.Status)
	optional("sig", e.Sig)
	if e.Confirmed {
		raw("confirmed", "true")
	}
	optional("chain", e.Chain)
	if e.Origin != Unstated {
		raw("external", strconv.FormatBool(e.Origin == External))
	}
	if e.FillID != "" && strings.Trim(e.FillID, "0123456789") == "" && jsontext.Value(e.FillID).IsValid() {
		raw("fill_tid", e.FillID)
	} else {
		optional("fill_tid", e.FillID)
	}

	shared := len(b)
	raw("wakepurse", e.version())
	versioned := len(b)
	if e.Transfer > 0 {
		raw("transfer", strconv.Itoa(e.Transfer))
	}
	if e.Capital {
		raw("capital", "true")
	}
	optional("repairs", e.Repairs)
	optional("payer", e.Payer)
	if e.Block > 0 {
		raw("block", strconv.FormatUint(e.Block, 10))
	}
	if !e.Moved.IsZero() {
		raw("moved_usdc", e.Moved.String())
	}
	if e.Found {
		raw("found", "true")
	}
	optional("payee", e.Payee)
	optional("hold", e.Hold)
	if len(b) == versioned { // it has no key of ours
		b = b[:shared]
	}
	return append(b, '}'), nil
}

// version is 2 for a later transfer of a transaction. A program that knows only
// version 1 would take that line for a repeat of the first, and so halts on it.
func (e Entry) version() string {
	if e.Transfer > 1 {
		return "2"
	}
	return "1"
}
