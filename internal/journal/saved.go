package journal

import (
	"encoding/binary"
	"errors"
	"maps"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/checkpoint"
)

// A journal's checkpoint has each account's totals in its state. Its rows are
// the span of every key, and the running totals of every account's Scopes.
type savedState struct {
	Lines    int            `json:"lines"`
	Accounts []savedAccount `json:"accounts"`
}

type savedAccount struct {
	Account    chain.Account `json:"account"`
	Totals     totals        `json:"totals"`
	Unfinished []span        `json:"unfinished"`
}

// spanRow is the first byte of the key of a span's row.
const spanRow = "k"

func (a *account) spanKey(n name) string {
	return spanRow + checkpoint.Key(a.id.Chain, a.id.Asset, a.id.Wallet, string(n.kind), n.key)
}

func (s span) value() string {
	return string(binary.AppendVarint(binary.AppendVarint(nil, s.Offset), s.Length))
}

func parseSpan(value string) (s span) {
	r := strings.NewReader(value)
	s.Offset, _ = binary.ReadVarint(r) // the page passed its checksum
	s.Length, _ = binary.ReadVarint(r)
	return s
}

// find is where a key's last record is: from memory, or else from the checkpoint.
//
// It also refuses a hold that begins after the checkpoint although it ended
// before it, as happens if journals are joined by hand. Checking every hold on
// starting would be slow, so each is checked here, before it is used or saved.
func (x *index) find(a *account, n name) (s span, known bool, err error) {
	s, known = a.spans[n]
	trusted := known && (n.kind == memoKind || s.First < x.saved.Size())
	if trusted || x.saved.Size() == 0 {
		return s, known, nil
	}
	value, saved, err := x.saved.Get(a.spanKey(n))
	switch {
	case saved && known:
		return span{}, false, errFinal(n.key)
	case saved:
		return parseSpan(value), true, nil
	}
	return s, known && err == nil, err
}

func (x *index) save(f *diskFile) error {
	state := savedState{Lines: x.lines}
	rows, err := x.windows.AppendRows(nil, &x.saved)
	if err != nil {
		return err
	}
	for _, a := range x.accounts {
		for n := range a.spans {
			s, _, err := x.find(a, n)
			if err != nil {
				return errors.Join(checkpoint.ErrStale, err) // reading the whole journal says which
			}
			rows = append(rows, checkpoint.Row{Key: a.spanKey(n), Value: s.value()})
		}
		maps.DeleteFunc(a.HeldBy, func(_ string, held decimal.Decimal) bool { return held.IsZero() })
		state.Accounts = append(state.Accounts, savedAccount{a.id, a.totals, a.unfinished()})
	}
	return checkpoint.Save(&x.saved, f.File, x.size, state, rows)
}

// restore sets x to the checkpoint of f.
func (x *index) restore(f *diskFile, afresh bool) error {
	saved, state := checkpoint.Open[savedState](f.log.Path, f.File, afresh)
	*x = index{saved: saved, progress: progress{size: saved.Size(), lines: state.Lines}, sizeAtStart: f.size}
	for _, s := range state.Accounts {
		a := x.account(s.Account)
		a.totals = s.Totals
		for _, at := range s.Unfinished {
			r, err := load(f, at)
			if err != nil {
				return errors.Join(checkpoint.ErrStale, err)
			}
			a.keep(r, at)
		}
	}
	return nil
}

// stretchBytes is how much of a journal is read into memory before it is saved.
const stretchBytes = 32 << 20

// start reads f as a new process does: the checkpoint, and then the rest. If
// that was much, it leaves a new checkpoint.
func (x *index) start(f *diskFile, afresh bool) error {
	if err := x.restore(f, afresh); err != nil {
		return err
	}
	for !f.log.traceless && x.saved.Due(f.Size()) {
		if err := x.catchUpTo(f, min(x.size+stretchBytes, f.Size())); err != nil {
			return err
		}
		if !x.saved.Due(x.size) { // the rest is one torn line
			break
		}
		err := x.save(f)
		if errors.Is(err, checkpoint.ErrStale) {
			return err
		}
		if err != nil || afresh { // a checkpoint that could not be written only costs time
			break
		}
		reached := x.size
		if err := x.restore(f, false); err != nil {
			return err
		}
		if x.size < reached { // what was saved cannot be opened
			break
		}
	}
	return x.catchUp(f)
}
