package journal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/running"
)

// maxLineBytes is above the largest record: a split of 10,000 recipients.
const maxLineBytes = 16 << 20

// span is where a key's last record is, and where its first was.
type span struct {
	First  int64 `json:"first"`
	Offset int64 `json:"offset"`
	Length int64 `json:"length"`
}

// name is a key within an account. Holds and memos each have their own keys.
type name struct {
	kind kind
	key  string
}

type kind string

const (
	holdKind kind = "hold"
	memoKind kind = "memo"
)

func (r Record) name() (chain.Account, name) {
	if r.Hold != nil {
		return r.Hold.Account, name{holdKind, r.Hold.Key}
	}
	return r.Memo.Account, name{memoKind, r.Memo.Key}
}

// Account is whose record r is. A sealed line has none.
func (r Record) Account() chain.Account {
	if r.Hold == nil && r.Memo == nil {
		return chain.Account{}
	}
	account, _ := r.name()
	return account
}

// totals is the sum of the spend.Usage of an account's holds, but for what counts in a window.
type totals struct {
	Held      decimal.Decimal            `json:"held"`
	HeldBy    map[string]decimal.Decimal `json:"held_by_source"`
	Paid      decimal.Decimal            `json:"paid"`
	NextNonce uint64                     `json:"next_nonce"`
	Attempts  int64                      `json:"attempts"`
	HasSpent  bool                       `json:"has_spent"`
}

// account is what memory keeps of one account: its totals, the unfinished
// records whole, and where to find those that the checkpoint does not cover.
type account struct {
	id     chain.Account
	scopes Scopes
	totals
	spans map[name]span
	holds map[string]spend.Hold
	memos map[string]spend.Memo
}

// index is the journal up to an offset.
type index struct {
	saved       checkpoint.Checkpoint
	sizeAtStart int64 // the journal's size when saved was opened
	accounts    map[chain.Account]*account
	windows     running.Totals // of the holds since saved
	progress
}

// progress is how far a journal has been read.
type progress struct {
	size  int64
	lines int
	// pendingSeal is ordinarily empty. After a torn last line, which lies beyond
	// size, it is the seal that must precede the next record.
	pendingSeal string
}

func (x *index) account(id chain.Account) *account {
	a := x.accounts[id]
	if a == nil {
		a = &account{id: id, scopes: ScopesOf(id), spans: map[name]span{}, holds: map[string]spend.Hold{}, memos: map[string]spend.Memo{}}
		a.HeldBy = map[string]decimal.Decimal{}
		if x.accounts == nil {
			x.accounts = map[chain.Account]*account{}
		}
		x.accounts[id] = a
	}
	return a
}

// keep makes r the last record of its key.
func (a *account) keep(r Record, at span) {
	_, n := r.name()
	a.spans[n] = at
	switch {
	case r.Hold != nil && r.Hold.Final:
		delete(a.holds, n.key)
	case r.Hold != nil:
		a.holds[n.key] = *r.Hold
	case r.Memo.Open:
		a.memos[n.key] = r.Memo.Memo
	default:
		delete(a.memos, n.key)
	}
}

func (a *account) unfinished() (spans []span) {
	for key := range a.holds {
		spans = append(spans, a.spans[name{holdKind, key}])
	}
	for key := range a.memos {
		spans = append(spans, a.spans[name{memoKind, key}])
	}
	return spans
}

func errFinal(key string) error { return fmt.Errorf("hold %s is final, and cannot change", key) }

// admit refuses a record that would replace a final hold.
func (x *index) admit(r Record) error {
	if r.Hold == nil {
		return nil
	}
	a := x.account(r.Hold.Account)
	key := r.Hold.Key
	_, known, err := x.find(a, name{holdKind, key})
	if _, unfinished := a.holds[key]; known && !unfinished {
		return errFinal(key)
	}
	return err
}

// apply takes in the record at offset. It does not consult the checkpoint.
func (x *index) apply(r Record, offset, length int64) error {
	if r.Hold == nil && r.Memo == nil {
		return nil
	}
	id, n := r.name()
	a := x.account(id)
	last, known := a.spans[n]
	if !known {
		last.First = offset
	}
	if r.Hold != nil {
		if _, unfinished := a.holds[n.key]; known && !unfinished {
			return errFinal(n.key)
		}
		x.count(a, *r.Hold)
	}
	a.keep(r, span{last.First, offset, length})
	return nil
}

// count moves the totals from the last state of a hold to h.
func (x *index) count(a *account, h spend.Hold) {
	was, is := a.holds[h.Key].Usage(), h.Usage()
	shift := func(total, was, is decimal.Decimal) decimal.Decimal {
		if was.Equal(is) {
			return total
		}
		return total.Sub(was).Add(is)
	}
	a.Held = shift(a.Held, was.Held, is.Held)
	a.HeldBy[is.Source] = shift(a.HeldBy[is.Source], was.Held, is.Held)
	a.Paid = shift(a.Paid, was.Paid, is.Paid)
	a.NextNonce = max(a.NextNonce, is.NextNonce)
	a.Attempts += is.Attempts - was.Attempts
	a.HasSpent = a.HasSpent || !is.Spent.IsZero()
	a.scopes.Count(&x.windows.Batch, was, is, h.ClosedAt)
}

// catchUp reads the records after x.size.
func (x *index) catchUp(f File) error { return x.catchUpTo(f, f.Size()) }

func (x *index) catchUpTo(f File, offset int64) error {
	before := x.size
	if err := x.read(f, offset, x.apply); err != nil || x.size == before {
		return err
	}
	return x.checkUnfinished()
}

// read visits the records after x.size that begin before offset.
func (x *progress) read(f File, offset int64, visit func(r Record, offset, length int64) error) error {
	x.pendingSeal = ""
	if f.Size() == x.size {
		return nil
	}
	// Their writer may have died before syncing them, and nothing may be done
	// on the strength of a record that a power cut could still take back.
	if err := f.Sync(); err != nil {
		return err
	}
	lines := bufio.NewScanner(io.NewSectionReader(f, x.size, f.Size()-x.size))
	lines.Buffer(make([]byte, min(f.Size()-x.size+1, 256<<10)), maxLineBytes)
	lines.Split(disk.SplitLines)
	for x.size < offset && lines.Scan() {
		line := lines.Bytes()
		if line[len(line)-1] != '\n' {
			if !intact(line) {
				x.pendingSeal = seal
				break
			}
			// Only the newline is missing, so the record stands.
			if err := f.Append([]byte("\n")); err != nil {
				return err
			}
			line = append(slices.Clone(line), '\n')
		}
		r, err := Decode(line)
		if err == nil {
			err = visit(r, x.size, int64(len(line)))
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", x.lines+1, err)
		}
		x.size += int64(len(line))
		x.lines++
	}
	return lines.Err()
}

// checkUnfinished refuses an unfinished hold that the checkpoint has as final.
func (x *index) checkUnfinished() error {
	for _, a := range x.accounts {
		for key := range a.holds {
			if _, _, err := x.find(a, name{holdKind, key}); err != nil {
				return err
			}
		}
	}
	return nil
}

var errEdited = errors.New("a record moved: the journal was edited while in use")

func load(f File, s span) (Record, error) {
	line := make([]byte, s.Length)
	if _, err := f.ReadAt(line, s.Offset); err != nil {
		return Record{}, err
	}
	r, err := Decode(line)
	if err == nil && r.Version == 0 {
		err = errEdited
	}
	return r, err
}
