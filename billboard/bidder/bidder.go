// Package bidder acts on the billboard for one wallet, within its operator's limits.
//
// Every transaction is a hold in chain/spend, and a wallet's holds are numbered.
// Number n+1 is reserved only once n is final, and for a board that was read
// after that. So of two processes that race, one gets the number and the other
// sends nothing. Each hold carries the rest of its write, so after a crash the
// same call picks up at the next byte.
//
// A refusal is a result with a code. An error means that nothing could be
// decided, and that nothing new was sent.
package bidder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/ctxlock"
	"github.com/wakepurse/wakepurse/internal/disk"
)

// Bounds on what a caller may ask.
const (
	MaxReasoning = 2000 // code points
	MaxFlips     = 500
	DefaultFlips = 50
)

const (
	window         = 24 * time.Hour
	maxIntentBytes = 8192
)

// Errors that are the caller's to mend.
var (
	ErrReadOnly = errors.New("read-only mode: no keypair is configured, so nothing can be signed; set BILLBOARD_KEYPAIR and MAX_BID_SOL")
	ErrArgument = errors.New("invalid arguments")
)

// Board is the real billboard, or a sandbox.
type Board interface {
	// Read gives the board afresh, as of slot notBefore or later, and its slot.
	Read(ctx context.Context, notBefore uint64) (billboard.State, uint64, error)
	History(ctx context.Context, limit int) (billboard.History, error)
}

// Bidder is the six tools. With only a Board it is read-only. It is safe for
// concurrent use, and any number of processes may bid for one wallet.
type Bidder struct {
	Board Board

	// To write, it needs all of these. Journal is called until it succeeds, and
	// only when the books are needed.
	Wallet           string
	Rail             chain.Rail
	Journal          func(context.Context) (spend.Store, error)
	Log              Log
	MaxBid, DailyCap chain.Lamports

	// Auto makes writes execute at once. Otherwise they are proposals, which last
	// for ProposalTTL (by default an hour) and go to Notify, if it is set.
	Auto        bool
	ProposalTTL time.Duration
	Notify      func(context.Context, billboard.Proposal) error
	// OwnerApproval makes Approve sign only what passed through OwnerApprove.
	OwnerApproval bool
	// Confined is for a caller that must not act as the owner. Its refusals name no
	// command of the owner's, and every proposal needs OwnerApprove.
	Confined bool
	// Logger, if set, gets what a Confined caller is not told.
	Logger *slog.Logger
	// Folder, if set, is the --dir of the commands that results give to the owner.
	Folder string
	// Desk, if set, is kept up to date for an owner who is not at this process.
	Desk Desk
	// Announce, if set, hears once of each bid that lands and each time the wallet
	// is outbid. After an error it hears of the same News again.
	Announce func(context.Context, News) error
	// WhyReadOnly, if set, says what a Bidder with no Wallet lacks, and what to do.
	WhyReadOnly string

	// IntentPath is the operator's brief, and StatePath remembers the last read.
	IntentPath, StatePath string
	// SeenPath, if set, remembers this caller's last read apart, so that it uses up
	// no change for the other readers of StatePath. It starts from theirs.
	SeenPath string
	// LockPath, if set, makes the processes of one machine take turns. Without
	// it they are as safe, but the loser of a race is refused sooner than served.
	LockPath string
	// BidChunk is the text that fits beside a bid; by default billboard.BidChunkBytes.
	BidChunk int
	// Sandbox marks every result as made up.
	Sandbox bool

	// Wait and Sleep are those of spend.Engine. A nil Now is the system clock.
	Wait  time.Duration
	Sleep func(context.Context, time.Duration) error
	Now   func() time.Time

	storeMu ctxlock.Mutex // held while Journal runs, which may wait
	store   spend.Store

	memoryMu sync.Mutex // taken after the lock on StatePath, and never held while waiting
	memory   seenFile   // stands in for a StatePath that is unset or unusable
}

// Engine is the spend engine of the bidder's wallet, on store.
func (b *Bidder) Engine(store spend.Store) *spend.Engine {
	return &spend.Engine{
		Store: store, Account: chain.SOL(b.Wallet), Rail: b.Rail, Wait: b.Wait, Sleep: b.Sleep,
		Policy: guard.Policy{
			Unbooked: true, MaxSingle: decimal.NewNullDecimal(b.MaxBid.SOL()),
			WindowCap: decimal.NewNullDecimal(b.DailyCap.SOL()), Window: window,
		},
	}
}

func (b *Bidder) now() time.Time {
	if b.Now == nil {
		return time.Now()
	}
	return b.Now()
}

// verdictForCaller is v as the caller may see it.
func (b *Bidder) verdictForCaller(v guard.Verdict) guard.Verdict {
	if !b.Confined {
		return v
	}
	switch v.Reason {
	case guard.Stopped:
		v.Detail = "the kill switch is on" // its note may quote a command
	case guard.Undecided:
		v.Detail = b.forCaller(errors.New(v.String())).Error()
	}
	v.Remedy = ""
	return v
}

var errForOwner = errors.New("the books, a file or the chain's node could not be used, perhaps only for now; the owner's log has the cause")

// forCaller is an error of the Bidder's as its caller may see it. One that is
// Confined learns only of its own mistakes, since any other may name a command or a file.
func (b *Bidder) forCaller(err error) error {
	if !b.Confined || err == nil || errors.Is(err, ErrArgument) || errors.Is(err, ErrReadOnly) || errors.Is(err, errForOwner) {
		return err
	}
	b.warnOwner("the billboard: " + err.Error())
	return errForOwner
}

// confine passes a tool's error through forCaller.
func (b *Bidder) confine(err *error) { *err = b.forCaller(*err) }

// readOnlyError is ErrReadOnly with a cause of its own.
type readOnlyError string

func (e readOnlyError) Error() string { return "read-only mode: " + string(e) }
func (readOnlyError) Unwrap() error   { return ErrReadOnly }

func (b *Bidder) errReadOnly() error {
	if b.WhyReadOnly == "" {
		return ErrReadOnly
	}
	if b.Confined { // the cause may name a file
		b.warnOwner("the billboard is read-only: " + b.WhyReadOnly)
		return readOnlyError("the owner has not allowed bids yet")
	}
	return readOnlyError(b.WhyReadOnly)
}

func (b *Bidder) warnOwner(text string) {
	if b.Logger != nil {
		b.Logger.Warn(text)
	}
}

func (b *Bidder) isPoster(board billboard.State) bool {
	return b.Wallet != "" && board.Poster == b.Wallet
}

// intent is the operator's file, cut at a code point, or nil if there is none.
func (b *Bidder) intent() (*string, error) {
	f, err := os.Open(b.IntentPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the intent file: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(disk.Text(f), maxIntentBytes+utf8.UTFMax))
	if err != nil {
		return nil, fmt.Errorf("the intent file: %w", err)
	}
	text := ""
	if len(data) > 0 {
		text = billboard.Chunks(strings.ToValidUTF8(string(data), "\ufffd"), maxIntentBytes)[0]
	}
	return &text, nil
}

func checkText(message, reasoning string) error {
	switch {
	case strings.TrimSpace(reasoning) == "":
		return fmt.Errorf("%w: reasoning is required, and must not be blank", ErrArgument)
	case utf8.RuneCountInString(reasoning) > MaxReasoning:
		return fmt.Errorf("%w: reasoning is over %d characters", ErrArgument, MaxReasoning)
	case !utf8.ValidString(reasoning) || !utf8.ValidString(message):
		return fmt.Errorf("%w: the message and the reasoning must be UTF-8", ErrArgument)
	}
	return nil
}
