package ledger

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/shopspring/decimal"
)

// ErrNothingToRepair means an entry repairs a line that is not an open Fault.
var ErrNothingToRepair = errors.New("no unreadable line with that hash is waiting for a repair")

// Store keeps a ledger. It is safe for concurrent use, and what it has
// acknowledged survives a crash. Package ledgertest checks an implementation.
type Store interface {
	// Append adds e at the end.
	Append(ctx context.Context, e Entry) error
	// AppendOnce adds e unless a line has its ID, in one step. It returns the
	// entry that holds the ID, and whether that is e. Against a repair, only a
	// line with income holds an ID, since the unreadable line may have it too.
	AppendOnce(ctx context.Context, e Entry) (booked Entry, added bool, err error)
	// Find returns the first entry with the given ID. What it finds is durable.
	Find(ctx context.Context, id string) (e Entry, found bool, err error)
	// Summary adds up the lines of wallet, and those of its source.
	Summary(ctx context.Context, wallet, source string) (Summary, error)
	// Faults lists, in order, the unreadable lines that no entry repairs.
	Faults(ctx context.Context) ([]Fault, error)
	// Lines yields every line that is not blank, in order.
	Lines(ctx context.Context) iter.Seq2[Line, error]
}

// LossCounter is a Store that can keep a limit on net loss. With any other, a
// policy that has such a limit refuses.
type LossCounter interface {
	// Loss is the costs less the earnings of wallet's lines from start to now,
	// both included. A profit is negative. Where there is doubt, it errs high:
	//
	//   - A line's loss is its Cost less its Earn, or minus its Net if that is more.
	//     Capital, and a line with a Fault, count for nothing.
	//   - A line that lost counts if it is dated in the second of start or later,
	//     even after now, and always if it has no date.
	//   - A line that gained counts only if it is dated from start to now, and never
	//     if it is Internal, a swap or a repair.
	Loss(ctx context.Context, wallet string, start, now time.Time) (decimal.Decimal, error)
}

// Line is one stored line. With a Fault, its Entry has only what could be read.
type Line struct {
	Number int64 // from 1
	Entry  Entry
	Fault  *Fault // set even if a later line repairs it
	// Shown is the Wallet, Source, Wake, Tx, Sig, Chain, FillID and Hold that a line
	// with a Fault shows whole, even if a crash cut it off. It is not booked under them.
	Shown Entry
	// Swallowed is the whole lines that ran into a line with a Fault, each with its newline.
	Swallowed string
}

// Fault is a line whose amounts cannot be trusted.
type Fault struct {
	Line int64  `json:"line"`
	Hash string `json:"hash"` // "sha256:" and the digest of the line, less the space around it
	// Wallet is the WalletKey of the line's owner. It is empty if the line is
	// too damaged to tell, and the fault then concerns every wallet.
	Wallet  string `json:"wallet"`
	Source  string `json:"source"`
	Problem string `json:"problem"`
}

func (f Fault) String() string { return fmt.Sprintf("line %d: %s", f.Line, f.Problem) }

// Summary is what the guard needs to know of a ledger.
type Summary struct {
	// Unparseable is the first open fault that could be anyone's.
	Unparseable *Fault
	Wallet      Total
	Source      Total // zero if no source was asked for
}

// Total is the exact sum of some lines.
type Total struct {
	Net   decimal.Decimal // capital included
	Fault *Fault          // the first open one among them; Net then means nothing
}
