package billboard

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/chain"
)

// Kind is what a write does.
type Kind string

// The kinds of write.
const (
	Acquire Kind = "acquire"
	Append  Kind = "append"
	Clear   Kind = "clear"
)

// Why a write cannot be made on a board, besides the errors of [Split].
var (
	ErrZeroBid       = errors.New("a bid must be above zero")
	ErrAlreadyPoster = errors.New("this wallet already holds the board, and a bid would only be against itself")
	ErrNotPoster     = errors.New("this wallet does not hold the board")
	ErrTooLong       = errors.New("the message is too long")
	ErrAlreadyEmpty  = errors.New("the message is already empty")
	ErrMoved         = errors.New("the board has changed")
)

// Write is one change to the board, of any length.
type Write struct {
	Kind Kind           `json:"kind"`
	Bid  chain.Lamports `json:"bid_sol,omitzero"`
	Text string         `json:"text,omitempty"`
}

// Check says why wallet cannot make w on board.
func (w Write) Check(board State, wallet string) error {
	kept := len(board.Message)
	switch {
	case w.Kind != Acquire && board.Poster != wallet:
		return fmt.Errorf("%w: %s does", ErrNotPoster, board.Poster)
	case w.Kind == Clear && kept == 0:
		return ErrAlreadyEmpty
	case w.Kind != Acquire:
	case w.Bid == 0:
		return ErrZeroBid
	case board.Poster == wallet:
		return ErrAlreadyPoster
	default:
		kept = 0
		if _, err := Split(board.Amount, w.Bid); err != nil {
			return err
		}
		if _, err := RefundIfOutbid(w.Bid); err != nil { // nobody could ever outbid it
			return err
		}
	}
	if total := kept + len(w.Text); total > MaxMessageBytes {
		return fmt.Errorf("%w: it would be %d bytes of UTF-8, and the board holds %d", ErrTooLong, total, MaxMessageBytes)
	}
	return nil
}

// After is the board once wallet has made w on it.
func (w Write) After(board State, wallet string) State {
	switch w.Kind {
	case Acquire:
		board.Poster, board.Amount, board.Message = wallet, w.Bid, w.Text
	case Append:
		board.Message += w.Text
	case Clear:
		board.Message = ""
	}
	return board
}

// Step is one transaction of a Write, and the board that it was planned for.
type Step struct {
	Kind   Kind           `json:"kind"`
	Bid    chain.Lamports `json:"bid_sol,omitzero"`
	Text   []byte         `json:"text,omitempty"`
	Before Snapshot       `json:"before"`
}

// Write is what s does.
func (s Step) Write() Write { return Write{s.Kind, s.Bid, string(s.Text)} }

// Steps plans w. bidChunk is how much text fits beside a bid: BidChunkBytes,
// or less where a priority fee takes room.
func (w Write) Steps(board State, wallet string, bidChunk int) []Step {
	first := ChunkBytes
	if w.Kind == Acquire {
		first = bidChunk
	}
	chunks := Chunks(w.Text, first)
	if chunks == nil {
		chunks = []string{""}
	}
	var steps []Step
	for _, w.Text = range chunks {
		steps = append(steps, Step{w.Kind, w.Bid, []byte(w.Text), board.Snapshot()})
		board, w = w.After(board, wallet), Write{Kind: Append}
	}
	return steps
}

// Fits returns ErrMoved unless s may still be signed for board. The program
// does not check where an append goes, so this is what keeps text from
// repeating. A bid replaces the text, and depends only on who is paid what.
func (s Step) Fits(board State) error {
	now := board.Snapshot()
	if s.Kind == Acquire {
		now.Bytes, now.Digest = s.Before.Bytes, s.Before.Digest
	}
	if now != s.Before {
		return fmt.Errorf("%w: %s holds it at %s SOL, with %d bytes", ErrMoved, board.Poster, board.Amount, len(board.Message))
	}
	return nil
}

// OrderVersion is the format version of an [Order].
const OrderVersion = 1

// Order is what a billboard rail is asked to sign, as JSON in chain.Order.Data.
// It has all the steps of its write, so that any process can carry on from it.
type Order struct {
	Version int    `json:"version"`
	Steps   []Step `json:"steps"`
	Next    int    `json:"next"` // the step to sign
	// Slot is the oldest view of the board that the step may be checked against.
	Slot uint64 `json:"slot"`
}

// ReadOrder decodes an order, and makes sure that it bids what was reserved.
func ReadOrder(from chain.Order) (Order, error) {
	var o Order
	if err := json.Unmarshal(from.Data, &o); err != nil || o.Version != OrderVersion || o.Next < 0 || o.Next >= len(o.Steps) {
		return o, fmt.Errorf("%w: not a billboard order of version %d", chain.ErrRejected, OrderVersion)
	}
	if bid := o.Steps[o.Next].Bid; !bid.SOL().Equal(from.Amount) {
		return o, fmt.Errorf("%w: the order bids %s SOL, and %s SOL was reserved", chain.ErrRejected, bid, from.Amount)
	}
	return o, nil
}
