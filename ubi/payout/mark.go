package payout

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
)

const markVersion = 1

// errOvertaken means that another process changed what a count was made from. That
// process, or the next wake, pays what is owed.
var errOvertaken = errors.New("another process is working on UBI at the same time; try again")

// mark is the memo that UBI on profit keeps in the journal.
type mark struct {
	Version  int   `json:"version"`
	Revision int64 `json:"revision"` // 0 before it is first stored

	// HistoryEnd is the ledger's last line when the mark was made. Up to it, income
	// that is not to be shared makes up for any cost up to it, earlier or later.
	HistoryEnd int64 `json:"history_end,omitzero"`
	// Floor is the block up to which no income is shared, because the owner restarted.
	Floor uint64 `json:"floor,omitzero"`

	// Shared is the count as of the last payout. Each payout is counted from it.
	Shared tally `json:"shared"`
	// Ahead is the count as of a later line. It only tells whether a payout may be due.
	Ahead tally `json:"ahead"`

	// Number, Last and LastAt are those of the last payout. A restart keeps Number.
	Number int       `json:"number"`
	Last   string    `json:"last,omitempty"`
	LastAt time.Time `json:"last_at,omitzero"`
	// Unfiled is the last payout until it has a memo of its own. So one write moves
	// the mark and freezes the split, and no crash can come between the two.
	Unfiled *record `json:"unfiled,omitzero"`
}

func (m mark) exists() bool { return m.Revision > 0 }

// nextAt is the earliest time of the next payout. It is zero before the first.
func (m mark) nextAt(every time.Duration) time.Time {
	if m.LastAt.IsZero() {
		return time.Time{}
	}
	return m.LastAt.Add(every)
}

func markIn(v spend.View) (m mark, _ error) {
	memo, known := v.Memos[debt.MarkKey]
	if known && (json.Unmarshal(memo.Body, &m) != nil || m.Version != markVersion) {
		return mark{}, errors.New("the high-water mark of UBI has a format that this wakepurse does not know; upgrade")
	}
	return m, nil
}

// next is m as the revision after it, and the memo of that.
func (m mark) next() (mark, spend.Memo, error) {
	m.Version = markVersion
	m.Revision++
	body, err := json.Marshal(m, jsontext.AllowInvalidUTF8(true))
	return m, spend.Memo{Key: debt.MarkKey, Open: m.Unfiled != nil, Body: body}, err
}

// standing is the mark, and what else the journal says about profit.
type standing struct {
	mark
	now time.Time
	// missing is the money that reconciling misses, which counts against profit.
	missing decimal.Decimal
	// worthSaving means that the stored mark is missing, wrong or far behind.
	worthSaving bool
}

func (p *Payer) readStanding(ctx context.Context) (s standing, _ error) {
	v, err := p.Engine.Store.Read(ctx, spend.Query{Account: p.Engine.Account, Memos: []string{debt.MarkKey}, Unfinished: true})
	if err != nil {
		return s, err
	}
	s.now = v.Now
	for _, h := range v.Holds {
		if h.Kind == spend.Missing && h.Open() {
			s.missing = s.missing.Add(h.Amount)
		}
	}
	s.mark, err = markIn(v)
	return s, err
}

// saveMark stores m, unless the mark has changed since m was read, or one of the
// incomes that m shares has meanwhile been split by itself.
func (p *Payer) saveMark(ctx context.Context, m mark, shares ...string) (mark, error) {
	q := spend.Query{Account: p.Engine.Account, Memos: []string{debt.MarkKey}}
	for _, name := range shares {
		q.Memos = append(q.Memos, keyPrefix+name)
	}
	saved, memo, err := m.next()
	if err != nil {
		return m, err
	}
	return saved, p.Engine.Store.Update(ctx, q, func(v spend.View) (spend.Change, error) {
		stored, err := markIn(v)
		if err != nil {
			return spend.Change{}, err
		}
		if stored.Revision != m.Revision {
			return spend.Change{}, errOvertaken
		}
		for _, name := range shares {
			if r, err := recordIn(v, name); err != nil || r.Stage == frozen {
				return spend.Change{}, errors.Join(errOvertaken, err)
			}
		}
		return spend.Change{Memos: []spend.Memo{memo}}, nil
	})
}

// file gives the mark's unfiled payout a memo of its own, and returns that record.
func (p *Payer) file(ctx context.Context, m mark) (r record, _ error) {
	q := spend.Query{Account: p.Engine.Account, Memos: []string{debt.MarkKey, keyPrefix + m.Last}}
	err := p.Engine.Store.Update(ctx, q, func(v spend.View) (change spend.Change, err error) {
		r, err = recordIn(v, m.Last)
		if err != nil {
			return change, err
		}
		stored, err := markIn(v)
		if err != nil || stored.Unfiled == nil || stored.Last != m.Last {
			return change, err
		}
		if r.Stage == "" {
			r = *stored.Unfiled
			r.open = true
			memo, err := r.memo()
			if err != nil {
				return change, err
			}
			change.Memos = append(change.Memos, memo)
		}
		stored.Unfiled = nil
		_, memo, err := stored.next()
		change.Memos = append(change.Memos, memo)
		return change, err
	})
	if err != nil {
		return r, fmt.Errorf("payout %s is not noted: %w", m.Last, err)
	}
	return r, nil
}
