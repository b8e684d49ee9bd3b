package journal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/ledger"
)

// maxLineBytes is above the largest record: a split of 10,000 recipients.
const maxLineBytes = 16 << 20

// span is where a key's last record is, and where its first was.
type span struct{ first, offset, length int64 }

// account is what memory keeps of one account: the unfinished records whole,
// and of the finished ones only where they are and what they add up to.
type account struct {
	holdAt, memoAt map[string]span
	holds          map[string]spend.Hold
	memos          map[string]spend.Memo

	held, paid, floating decimal.Decimal
	heldBy               map[string]decimal.Decimal // by source
	spent                []spent                    // in order of time
	nextNonce            uint64
}

type spent struct {
	at    time.Time
	total decimal.Decimal // of this and all before it
}

// index is the journal up to an offset.
type index struct {
	accounts map[chain.Account]*account
	size     int64
	lines    int
	// ending is what must precede the next record: a seal, after a torn last
	// line. Such a line lies beyond size.
	ending string
}

func (x *index) account(id chain.Account) *account {
	a := x.accounts[id]
	if a == nil {
		a = &account{
			holdAt: map[string]span{}, memoAt: map[string]span{},
			holds: map[string]spend.Hold{}, memos: map[string]spend.Memo{}, heldBy: map[string]decimal.Decimal{},
		}
		if x.accounts == nil {
			x.accounts = map[chain.Account]*account{}
		}
		x.accounts[id] = a
	}
	return a
}

func place(spans map[string]span, key string, offset, length int64) {
	s, known := spans[key]
	if !known {
		s.first = offset
	}
	spans[key] = span{s.first, offset, length}
}

// apply takes in the record at offset.
func (x *index) apply(r Record, offset, length int64) error {
	if m := r.Memo; m != nil {
		a := x.account(m.Account)
		place(a.memoAt, m.Key, offset, length)
		if a.memos[m.Key] = m.Memo; !m.Open {
			delete(a.memos, m.Key)
		}
	}
	h := r.Hold
	if h == nil {
		return nil
	}
	a := x.account(h.Account)
	old, unfinished := a.holds[h.Key]
	if _, known := a.holdAt[h.Key]; known && !unfinished {
		return fmt.Errorf("hold %s changes after it was final", h.Key)
	}
	place(a.holdAt, h.Key, offset, length)
	if a.holds[h.Key] = *h; h.Final {
		delete(a.holds, h.Key)
	}
	was, is := old.Usage(), h.Usage()
	shift := func(total, was, is decimal.Decimal) decimal.Decimal {
		if was.Equal(is) {
			return total
		}
		return total.Sub(was).Add(is)
	}
	source := ledger.SourceKey(h.Source)
	a.held, a.heldBy[source] = shift(a.held, was.Held, is.Held), shift(a.heldBy[source], was.Held, is.Held)
	a.paid, a.floating = shift(a.paid, was.Paid, is.Paid), shift(a.floating, was.Floating, is.Floating)
	a.nextNonce = max(a.nextNonce, is.NextNonce)
	if !is.Spent.IsZero() {
		i := sort.Search(len(a.spent), func(i int) bool { return a.spent[i].at.After(h.ClosedAt) })
		a.spent = slices.Insert(a.spent, i, spent{h.ClosedAt, a.spentBefore(i)})
		for ; i < len(a.spent); i++ {
			a.spent[i].total = a.spent[i].total.Add(is.Spent)
		}
	}
	return nil
}

func (a *account) spentBefore(i int) decimal.Decimal {
	if i == 0 {
		return decimal.Zero
	}
	return a.spent[i-1].total
}

// spentSince includes the moment itself, and anything dated in the future.
func (a *account) spentSince(t time.Time) decimal.Decimal {
	i := sort.Search(len(a.spent), func(i int) bool { return !a.spent[i].at.Before(t) })
	return a.spentBefore(len(a.spent)).Sub(a.spentBefore(i))
}

// catchUp reads the records after x.size.
func (x *index) catchUp(f File) error {
	if x.ending = ""; f.Size() == x.size {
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
	for lines.Scan() {
		line := lines.Bytes()
		if line[len(line)-1] != '\n' {
			if !intact(line) {
				x.ending = seal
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
			err = x.apply(r, x.size, int64(len(line)))
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", x.lines+1, err)
		}
		x.size, x.lines = x.size+int64(len(line)), x.lines+1
	}
	return lines.Err()
}

func load(f File, s span) (Record, error) {
	line := make([]byte, s.length)
	if _, err := f.ReadAt(line, s.offset); err != nil {
		return Record{}, err
	}
	r, err := Decode(line)
	if err == nil && r.Version == 0 {
		err = errors.New("a record moved: the journal was edited while in use")
	}
	return r, err
}
