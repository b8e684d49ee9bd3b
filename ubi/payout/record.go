package payout

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ubi"
)

const (
	keyPrefix = debt.MemoPrefix

	notProfitable  = "funding_not_profitable"
	notBookedHere  = "not_booked_here"
	onProfitReason = "shared_on_profit"
)

// The formats of a record.
const (
	firstVersion  = 1
	secondVersion = 2
)

// versionOf is the second for a payout that is not named by a transaction alone,
// which an older program would misread.
func versionOf(name string) int {
	if _, transfer := debt.Transfer(name); transfer > 1 || debt.IsOfProfit(name) {
		return secondVersion
	}
	return firstVersion
}

type stage string

const (
	owed    stage = "owed"    // income is about to be booked, or was, and is not split yet
	frozen  stage = "frozen"  // the split is fixed for good
	skipped stage = "skipped" // nothing is paid unless someone asks
)

// record is a payout's memo in the spend journal. It is keyed by the payout's
// name and not by the wake, so one income is shared once under any
// number of wake ids.
type record struct {
	Version int       `json:"version"`
	Stage   stage     `json:"stage"`
	Since   time.Time `json:"since"`
	Tx      string    `json:"tx"` // the name, from debt.OfLine or debt.OfProfit
	Wake    string    `json:"wake"`

	// Lines has the hash of each ledger line that a process set out to book.
	// Income under any other line is another tool's, and is not paid unasked.
	Lines []string `json:"lines,omitempty"`
	// EarlierWakes set out to book it before Wake did, and may have left a torn line.
	EarlierWakes []string `json:"earlier_wakes,omitempty"`
	// Terms are those of the wake that earned, if they could be read then.
	Terms *ubi.Terms `json:"terms,omitzero"`

	ShareBPS int      `json:"share_bps"`
	Plan     ubi.Plan `json:"plan,omitzero"`
	Reason   string   `json:"reason,omitempty"` // why it is skipped, or what an owed one waits for
	Detail   string   `json:"detail,omitempty"`

	// These two are only for a payout on profit.
	debt.Backing
	debt.Exposed

	open bool // a resume has work to do on it
	// waits marks a decision to skip for now only: the guard or the balance
	// refuses what is owed.
	waits bool
}

// giveUp closes the record of income that was not booked as it was noted.
func (r *record) giveUp() {
	r.Stage = skipped
	r.Reason = notBookedHere
	r.open = false
}

func decodeRecord(m spend.Memo) (r record, err error) {
	if err := json.Unmarshal(m.Body, &r); err != nil || r.Version != firstVersion && r.Version != secondVersion {
		return r, fmt.Errorf("payout %s has a format that this wakepurse does not know; upgrade", m.Key)
	}
	r.open = m.Open
	return r, nil
}

// recordIn is the record that v has under a name. One that does not exist has no Stage.
func recordIn(v spend.View, name string) (record, error) {
	if m, known := v.Memos[keyPrefix+name]; known {
		return decodeRecord(m)
	}
	return record{Version: versionOf(name), Tx: name}, nil
}

func (r record) memo() (spend.Memo, error) {
	body, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	return spend.Memo{Key: keyPrefix + r.Tx, Open: r.open, Body: body}, err
}

// edit lets change alter a record under the journal's lock, and returns the record
// as it then stands. change says whether to store it.
func (p *Payer) edit(ctx context.Context, name string, change func(*record) bool) (record, error) {
	return p.editWithMark(ctx, name, func(r *record, _ mark) bool { return change(r) })
}

// editWithMark is edit, and also shows change the high-water mark.
func (p *Payer) editWithMark(ctx context.Context, name string, change func(*record, mark) bool) (r record, err error) {
	q := spend.Query{Account: p.Engine.Account, Memos: []string{keyPrefix + name, debt.MarkKey}}
	err = p.Engine.Store.Update(ctx, q, func(v spend.View) (spend.Change, error) {
		m, err := markIn(v)
		if err != nil {
			return spend.Change{}, err
		}
		r, err = recordIn(v, name)
		if r.Stage == "" {
			r.Since = v.Now
		}
		if err != nil || !change(&r, m) {
			return spend.Change{}, err
		}
		memo, err := r.memo()
		return spend.Change{Memos: []spend.Memo{memo}}, err
	})
	return r, err
}

// load is the record with a name, which has no Stage if there is none.
func (p *Payer) load(ctx context.Context, name string) (record, error) {
	v, err := p.Engine.Store.Read(ctx, spend.Query{Account: p.Engine.Account, Memos: []string{keyPrefix + name}})
	if err != nil {
		return record{Tx: name}, err
	}
	return recordIn(v, name)
}

// incomes names what must still stand for r to be paid.
func (r record) incomes() []string {
	if debt.IsOfProfit(r.Tx) {
		return r.Incomes
	}
	return []string{r.Tx}
}
