package reconcile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/match"
)

const (
	stateVersion = 1
	stateKey     = "reconcile"
)

// The list is long and seldom changes, so it is not written with each state. It has
// two memos, of which the state names one. A crash between the writes therefore
// leaves the old state with its own list.
var listKeys = [2]string{stateKey + "/list/0", stateKey + "/list/1"}

var errOvertaken = errors.New("other processes keep reconciling at the same time; try again")

// state is all that reconciling remembers.
type state struct {
	Version  int   `json:"version"`
	Revision int64 `json:"revision"` // 0 before the first run
	opening  `json:"opening"`

	Finalized uint64 `json:"finalized"` // the newest such block that was seen
	// The Tally is of the ledger up to Place, and of the logs of inflows up to Read.
	Place ledgerline.Place `json:"ledger"`
	Read  uint64           `json:"read"`
	Tally match.Tally      `json:"tally"`
	// Begun is a block in which a run had to stop, and how many of its logs were done.
	Begun     uint64 `json:"begun,omitzero"`
	BegunLogs int    `json:"begun_logs,omitzero"`
	// Agreed is the last block at which there was no rest. While there is one, the
	// logs after it are read again and again, and Searched is how far that has come.
	Agreed   uint64 `json:"agreed"`
	Searched uint64 `json:"searched"`

	Width   match.Width `json:"width"`
	Refusal string      `json:"refusal,omitempty"` // the node's latest

	Previous Report `json:"last"` // stored without the items, which are in the list
	List     int    `json:"list"` // an index of listKeys

	storedList []byte
}

// opening is what the first run noted.
type opening struct {
	Start   chain.Block     `json:"block"`
	Final   bool            `json:"final"` // no reorg can change Start
	Since   time.Time       `json:"since"`
	Opening decimal.Decimal `json:"balance"`
	// Surplus is what the wallet had beyond the books.
	Surplus decimal.Decimal `json:"surplus"`
	// BookedTo is the block of an opening balance that was booked after an earlier start.
	BookedTo uint64 `json:"booked_to,omitzero"`
	// LastLine is the ledger's, and AwaitedCapital that by then that had not arrived.
	LastLine       int64          `json:"last_line"`
	AwaitedCapital []match.ByHand `json:"awaited,omitempty"`
	// Paid is the payouts before Start. UnderWay names those that were not decided.
	Paid     decimal.Decimal `json:"paid"`
	UnderWay []string        `json:"under_way,omitempty"`
}

type list struct {
	Version int           `json:"version"`
	Items   []match.Item  `json:"items"` // those of state.Tally
	Shown   []Unexplained `json:"shown"` // those of state.Previous
}

func (s *state) started() bool { return s.Revision > 0 }

// rewind forgets all that was read since the start.
func (s *state) rewind() {
	s.Place = ledgerline.Place{}
	s.Tally = match.Tally{ByHand: slices.Clone(s.AwaitedCapital)}
	s.Read = s.Start.Number
	s.Begun = 0
	s.Agreed = s.Read
	s.Searched = s.Read
}

func (r *Reconciler) stateQuery() spend.Query {
	return spend.Query{Account: r.Account, Memos: []string{stateKey, listKeys[0], listKeys[1]}}
}

func (r *Reconciler) load(ctx context.Context) (_ state, now time.Time, _ error) {
	v, err := r.Journal.Read(ctx, r.stateQuery())
	if err != nil {
		return state{}, now, err
	}
	s, err := decodeState(v)
	return s, v.Now, err
}

func decodeState(v spend.View) (s state, _ error) {
	memo, started := v.Memos[stateKey]
	if !started {
		return s, nil
	}
	errFormat := errors.New("what reconciling has stored has a format that this wakepurse does not know; upgrade")
	if json.Unmarshal(memo.Body, &s) != nil || s.Version != stateVersion || s.List != s.List&1 {
		return state{}, errFormat
	}
	var l list
	s.storedList = v.Memos[listKeys[s.List]].Body
	if json.Unmarshal(s.storedList, &l) != nil || l.Version != stateVersion {
		return state{}, errFormat
	}
	s.Tally.Items = l.Items
	s.Previous.Unexplained = append(l.Shown, s.Previous.Unexplained...)
	return s, nil
}

// Last is the report of the latest run, or ErrNotStarted. It calls no chain.
func (r *Reconciler) Last(ctx context.Context) (Report, error) {
	s, _, err := r.load(ctx)
	if err == nil && !s.started() {
		err = ErrNotStarted
	}
	return s.Previous, err
}

// save stores the memos and the hold for what is missing, unless another run has
// stored its own since this one began. That is no failure if it lacks as much.
func (r *run) save(ctx context.Context, memos []spend.Memo) error {
	q := r.stateQuery()
	q.Unfinished = true
	return r.Journal.Update(ctx, q, func(v spend.View) (spend.Change, error) {
		stored, err := decodeState(v)
		switch {
		case err != nil:
			return spend.Change{}, err
		case stored.Revision == r.Revision:
			return spend.Change{Memos: memos, Holds: r.holdMissing(v)}, nil
		case stored.Previous.Missing().Equal(r.report.Missing()):
			return spend.Change{}, nil
		}
		return spend.Change{}, errOvertaken
	})
}

func (r *run) memos() (memos []spend.Memo, _ error) {
	s := r.state
	s.Version = stateVersion
	s.Revision++
	s.Previous = r.report
	s.Previous.Started, s.Previous.Sales, s.Previous.Deposits = false, Found{}, Found{}
	items := len(r.gap.Items)
	s.Previous.Unexplained = r.report.Unexplained[items:]

	body, err := json.Marshal(list{stateVersion, s.Tally.Items, r.report.Unexplained[:items]}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(body, s.storedList) {
		s.List = 1 - s.List
		memos = append(memos, spend.Memo{Key: listKeys[s.List], Body: body})
	}
	body, err = json.Marshal(s, jsontext.AllowInvalidUTF8(true))
	return append(memos, spend.Memo{Key: stateKey, Body: body}), err
}

// holdMissing gives the hold that takes what is missing off what may be spent, if
// it changes. There is at most one that is open.
func (r *run) holdMissing(v spend.View) []spend.Hold {
	hold := spend.Hold{
		Account: r.Account, Kind: spend.Missing, State: spend.Reserved, CreatedAt: v.Now,
		Request: spend.Request{Key: fmt.Sprint(debt.MissingPrefix, r.Revision), Task: "money that the wallet lacks, and the books cannot explain"},
	}
	for _, open := range v.Holds {
		if open.Kind == spend.Missing {
			hold = open
		}
	}
	switch missing := r.report.Missing(); {
	case missing.Equal(hold.Amount):
		return nil
	case missing.IsZero():
		hold.State = spend.Released
		hold.Final = true
		hold.ClosedAt = v.Now
		hold.Amount = missing
	default:
		hold.Amount = missing
	}
	return []spend.Hold{hold}
}
