package spend

import (
	"context"
	"iter"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
)

// Store keeps the spend journal, and reads the ledger and the kill switch with
// it. Package spendfile is one in files, ledger/postgres one in a database,
// and spendtest checks an implementation.
type Store interface {
	// Read answers q. What it shows is durable.
	Read(ctx context.Context, q Query) (View, error)
	// Update answers q and stores what decide makes of it, while no other
	// Update of the account runs anywhere. If decide fails, nothing is stored.
	// When Update returns nil the change is durable; after any other failure,
	// a first part of it may be stored. decide does no I/O.
	Update(ctx context.Context, q Query, decide func(View) (Change, error)) error
	// Holds yields the holds of every account, oldest first: all of them, or
	// only those that are not Final.
	Holds(ctx context.Context, all bool) iter.Seq2[Hold, error]
}

// Query says what to read of one account.
type Query struct {
	Account chain.Account
	Keys    []string // holds, by key
	Memos   []string // memos, by key
	// Unfinished adds every hold that is not Final, and every open memo.
	Unfinished bool

	// Standing asks for View.Standing, with this Source and Window. The ledger
	// is left out of it for an Unbooked asset.
	Standing bool
	Source   string
	Window   time.Duration
	Unbooked bool

	// These ask for more of the standing, and are set only where a limit needs it.
	// A Store may leave them unanswered, and that limit then refuses.
	Payees         []string // for View.Payees, each a guard.PayeeKey
	SourceInWindow bool     // for Standing.SourceInWindow
	Loss           bool     // for Standing.Loss
}

// View is the answer to a Query.
type View struct {
	Now   time.Time // by the store's clock
	Holds map[string]Hold
	Memos map[string]Memo
	// NextNonce is the greatest Usage.NextNonce of the account.
	NextNonce uint64
	// Attempts is the sum of Usage.Attempts. Only its changes matter: while it
	// stays the same, nobody has signed for the account. A Store that leaves it
	// at zero is asked for every unfinished hold at each signature instead.
	Attempts int64

	Standing guard.Standing
	// Payees has the Standing.PayeeInWindow of each of Query.Payees, even if it is
	// zero. One that is left out is not answered.
	Payees map[string]decimal.Decimal
	// StandingErr says why the ledger or the kill switch could not be read.
	// That stops new spending, and must not stop settling.
	StandingErr error
}

// Change is what an Update stores.
type Change struct {
	// Holds and Memos are new, or replace those of the same key, which the
	// Query must have read. A Final hold is never replaced.
	Holds []Hold
	Memos []Memo
	// Cost is the ledger line of a Call that this change settles. A later
	// Query for that key sees the hold Settled if, and only if, the ledger has
	// the line.
	Cost *ledger.Entry
	// Stop, if set, turns the kill switch on with this note.
	Stop string
}

// Memo is a plan that spans several holds, such as a payout's frozen split. It
// lives beside the holds so that it is shared and kept as they are.
type Memo struct {
	Key  string         `json:"key"`
	Open bool           `json:"open"` // there is still work in it
	Body jsontext.Value `json:"body"`
}
