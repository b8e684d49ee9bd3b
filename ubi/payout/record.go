package payout

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ubi"
)

const (
	recordVersion = 1
	keyPrefix     = "ubi/"
)

type stage string

const (
	owed    stage = "owed"    // income is about to be booked, or was, and is not split yet
	frozen  stage = "frozen"  // the split is fixed for good
	skipped stage = "skipped" // nothing is paid unless someone asks
)

// record is a payout's memo in the spend journal. It is keyed by the income's
// transaction and not by the wake, so one income is shared once under any
// number of wake ids.
type record struct {
	Version int       `json:"version"`
	Stage   stage     `json:"stage"`
	Since   time.Time `json:"since"`
	Tx      string    `json:"tx"`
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

	open bool // a resume has work to do on it
	// waits marks a decision to skip for now only: the guard or the balance
	// refuses what is owed.
	waits bool
}

// giveUp closes the record of income that was not booked as it was noted.
func (r *record) giveUp() {
	r.Stage = skipped
	r.Reason = "not_booked_here"
	r.open = false
}

func decodeRecord(m spend.Memo) (r record, err error) {
	if err := json.Unmarshal(m.Body, &r); err != nil || r.Version != recordVersion {
		return r, fmt.Errorf("payout %s has a format that this wakepurse does not know; upgrade", m.Key)
	}
	r.open = m.Open
	return r, nil
}

// edit lets change alter the record of tx under the journal's lock, and returns
// the record as it then stands. A record that does not exist has no Stage.
// change says whether to store it.
func (p *Payer) edit(ctx context.Context, tx string, change func(*record) bool) (r record, err error) {
	key := keyPrefix + tx
	err = p.Engine.Store.Update(ctx, spend.Query{Account: p.Engine.Account, Memos: []string{key}}, func(v spend.View) (spend.Change, error) {
		r = record{Version: recordVersion, Tx: tx, Since: v.Now}
		if m, known := v.Memos[key]; known {
			r, err = decodeRecord(m)
			if err != nil {
				return spend.Change{}, err
			}
		}
		if !change(&r) {
			return spend.Change{}, nil
		}
		body, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
		return spend.Change{Memos: []spend.Memo{{Key: key, Open: r.open, Body: body}}}, err
	})
	return r, err
}

// load is the record of tx, which has no Stage if there is none.
func (p *Payer) load(ctx context.Context, tx string) (record, error) {
	v, err := p.Engine.Store.Read(ctx, spend.Query{Account: p.Engine.Account, Memos: []string{keyPrefix + tx}})
	if m, known := v.Memos[keyPrefix+tx]; known && err == nil {
		return decodeRecord(m)
	}
	return record{Tx: tx}, err
}
