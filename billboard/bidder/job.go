package bidder

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
)

// signWithin is how long a step stays worth signing. It leaves room to sign
// once more after a blockhash has expired.
const signWithin = 2 * time.Minute

// job is a write on its way, as the Data of each of its holds.
type job struct {
	billboard.Order
	ProposalID string   `json:"proposal_id,omitempty"`
	Signatures []string `json:"signatures"` // of the steps before Next
	// Caller is random for each call. If two calls want the same hold, their
	// requests differ by it, and the second is told that it lost.
	Caller string `json:"caller"`

	reasoning string
	hold      spend.Hold // that it was read from
}

// jobOf is nil for no hold. If the hold landed, the job is past that step.
func jobOf(h spend.Hold) (*job, error) {
	if h.Key == "" {
		return nil, nil
	}
	if _, err := billboard.ReadOrder(chain.Order{Amount: h.Amount, Data: h.Data}); err != nil {
		return nil, fmt.Errorf("hold %s: %w", h.Key, err)
	}
	j := &job{reasoning: h.Task, hold: h}
	if err := json.Unmarshal(h.Data, j); err != nil {
		return nil, fmt.Errorf("hold %s: %w", h.Key, err)
	}
	if h.State == spend.Settled {
		j.Next++
		j.Signatures = append(j.Signatures, h.Tx)
	}
	return j, nil
}

// step is the one that j.hold is for.
func (j *job) step() billboard.Step {
	if j.hold.State == spend.Settled {
		return j.Steps[j.Next-1]
	}
	return j.Steps[j.Next]
}

func (j *job) landedAny() bool { return j.Next > 0 }

func (j *job) done() bool { return j.Next == len(j.Steps) }

// upTo is the write of the first n steps.
func (j *job) upTo(n int) billboard.Write {
	w := billboard.Write{Kind: j.Steps[0].Kind, Bid: j.Steps[0].Bid}
	for _, step := range j.Steps[:n] {
		w.Text += string(step.Text)
	}
	return w
}

func (j *job) write() billboard.Write { return j.upTo(len(j.Steps)) }

// matches reports whether w asks for what j does. A bid left out matches any.
func (j *job) matches(w billboard.Write) bool {
	if j == nil {
		return false
	}
	own := j.write()
	w.Bid = cmp.Or(w.Bid, own.Bid)
	return w == own
}

func (j *job) failure() string {
	return cmp.Or(j.hold.Note, "it was given up before it was signed")
}

// unfinished is the write that a repeated call would go on with: one with a
// transaction in flight, or else one that landed, in part or whole, with no
// caller told how it ended.
func (s *session) unfinished() *job {
	switch {
	case s.pending != nil:
		return s.pending
	case s.last != nil && s.last.landedAny() && !s.progress.LastReported:
		return s.last
	}
	return nil
}

func (s *session) plan(w billboard.Write, board billboard.State) []billboard.Step {
	return w.Steps(board, s.Wallet, cmp.Or(s.BidChunk, billboard.BidChunkBytes))
}

func (s *session) start(ctx context.Context, r request, board billboard.State) Outcome {
	order := billboard.Order{Version: billboard.OrderVersion, Steps: s.plan(r.Write, board)}
	return s.sendSteps(ctx, &job{Order: order, ProposalID: r.proposalID, reasoning: r.reasoning})
}

// finishEarlier finishes an earlier write, as far as it still can be.
func (s *session) finishEarlier(ctx context.Context, j *job) Outcome {
	var o Outcome
	switch {
	case j == s.pending:
		o = s.conclude(ctx, j, errUnknown)
	case j == s.unfinished() || j.done():
		o = s.sendSteps(ctx, j)
	default:
		o = s.conclude(ctx, j, errOvertaken)
	}
	o.Resumed = true
	if o.Error == "" {
		o.Reason = "this finished an earlier call that was interrupted; nothing was paid or written twice"
		if o.Outbid {
			o.Reason += ". The wallet has since been outbid, and a new bid takes a new call"
		} else if j.Steps[0].Kind == billboard.Append {
			o.Reason += ". The text is on the board"
		}
	}
	return o
}

var (
	errUnknown   = errors.New("outcome unknown")
	errOvertaken = errors.New("another write came before the rest")
	errRaced     = errors.New("another process made a write for this wallet at the same moment")
)

// sendSteps sends j's remaining steps, each once the one before has landed.
func (s *session) sendSteps(ctx context.Context, j *job) Outcome {
	caller := rand.Text()
	for !j.done() {
		number := s.progress.Next
		j.Caller = caller
		j.Slot = s.minSlot()
		sent, err := s.sendStep(ctx, j)
		if sent == nil {
			return s.conclude(ctx, j, err)
		}
		j = sent
		if j.hold.Open() {
			return s.conclude(ctx, j, errUnknown)
		}
		err = s.logAndCatchUp(ctx, j)
		s.note(err)
		switch {
		case j.hold.State != spend.Settled:
			return s.conclude(ctx, j, errors.New(j.failure()))
		case j.done():
		case err != nil:
			return s.conclude(ctx, j, err)
		case s.progress.Next != number+1:
			return s.conclude(ctx, j, errRaced)
		}
	}
	return s.conclude(ctx, j, nil)
}

// logAndCatchUp records j's final hold, even for a caller who has given up. A
// process with another log may catch up first, so catchUp alone could leave the
// line out of this one.
func (s *session) logAndCatchUp(ctx context.Context, j *job) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	return cmp.Or(s.logHold(ctx, j), s.catchUp(ctx))
}

// sendStep takes j's next step through the engine, and returns the job as its hold
// now has it. Without one, the error says why.
func (s *session) sendStep(ctx context.Context, j *job) (*job, error) {
	data, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	key := holdKey(s.progress.Next)
	holds, sendErr := s.engine.Send(ctx, spend.Request{
		Key: key, Amount: j.Steps[j.Next].Bid.SOL(), Payee: program.Address, Task: j.reasoning, Data: data, Deadline: s.now().Add(signWithin),
	})
	_, refused := errors.AsType[*spend.RefusedError](sendErr)
	neverReserved := holds == nil && !errors.Is(sendErr, spend.ErrOpen)
	switch {
	case errors.Is(sendErr, spend.ErrKeyReused):
		return nil, errRaced
	case len(holds) == 1 && holds[0].Final:
		return jobOf(holds[0])
	case refused && neverReserved:
		return nil, sendErr
	}
	return s.afterFailedSend(ctx, key, data, sendErr)
}

// afterFailedSend finds what became of the hold that was asked for with data. A
// caller who is told "failed" must not find it signed later, so a hold with no
// live transaction is released, even if the caller has given up.
func (s *session) afterFailedSend(ctx context.Context, key string, data []byte, sendErr error) (*job, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	found, err := s.engine.Holds(ctx, key)
	h, exists := found[key]
	switch {
	case err != nil:
		s.note(err)
		return nil, errUnknown
	case !exists:
		return nil, sendErr
	case !bytes.Equal(h.Data, data):
		return nil, errRaced
	case h.State == spend.Reserved:
		if released, err := s.engine.Release(ctx, key); err == nil {
			h = released
		}
	}
	return jobOf(h)
}
