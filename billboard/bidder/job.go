package bidder

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
)

// signWithin is how long a step stays worth signing. It leaves room to sign
// once more after a blockhash has expired.
const signWithin = 2 * time.Minute

// job is a write on its way, as the Data of each of its holds.
type job struct {
	billboard.Order
	ProposalID string   `json:"proposal_id,omitempty"`
	Signatures []string `json:"signatures"` // of the steps before Next
	// Caller differs for each call, so that of two that want the same hold, the
	// second is told that it lost. It has no part in the key.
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
		j.Next, j.Signatures = j.Next+1, append(j.Signatures, h.Tx)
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

// is reports whether w asks for what j does. A bid left out matches any.
func (j *job) is(w billboard.Write) bool {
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

// unfinished is the write that is partly on the board, or wholly without its
// caller knowing, or that has a transaction in flight.
func (s *session) unfinished() *job {
	if s.pending == nil && s.last != nil && s.last.Next > 0 && !s.progress.Told {
		return s.last
	}
	return s.pending
}

func (s *session) plan(w billboard.Write, board billboard.State) []billboard.Step {
	return w.Steps(board, s.Wallet, cmp.Or(s.BidChunk, billboard.BidChunkBytes))
}

func (s *session) start(ctx context.Context, r request, board billboard.State) Outcome {
	order := billboard.Order{Version: billboard.OrderVersion, Steps: s.plan(r.Write, board)}
	return s.carry(ctx, &job{Order: order, ProposalID: r.proposalID, reasoning: r.reasoning})
}

// carryOn finishes an earlier write, as far as it still can be.
func (s *session) carryOn(ctx context.Context, j *job) Outcome {
	var o Outcome
	switch {
	case j == s.pending:
		o = s.conclude(ctx, j, errUnknown)
	case j == s.unfinished() || j.done():
		o = s.carry(ctx, j)
	default:
		o = s.conclude(ctx, j, errOvertaken)
	}
	if o.Resumed = true; o.Error == "" {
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

// carry sends j's remaining steps, each once the one before has landed.
func (s *session) carry(ctx context.Context, j *job) Outcome {
	caller := rand.Text()
	for !j.done() {
		number := s.progress.Next
		j.Caller, j.Slot = caller, s.floor()
		sent, err := s.send(ctx, j)
		if sent == nil {
			return s.conclude(ctx, j, err)
		}
		if j = sent; j.hold.Open() {
			return s.conclude(ctx, j, errUnknown)
		}
		// A process with another log may catch up first, so the line is asked for here too.
		books, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
		err = cmp.Or(s.record(books, j), s.catchUp(books))
		cancel()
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

// send takes j's next step through the engine, and returns the job as its hold
// now has it. Without one, the error says why.
func (s *session) send(ctx context.Context, j *job) (*job, error) {
	data, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	key := holdKey(s.progress.Next)
	holds, sendErr := s.engine.Send(ctx, spend.Request{
		Key: key, Amount: j.Steps[j.Next].Bid.SOL(), Payee: program.Address, Task: j.reasoning, Data: data, Deadline: s.now().Add(signWithin),
	})
	if errors.Is(sendErr, spend.ErrKeyReused) {
		return nil, errRaced
	} else if len(holds) == 1 && holds[0].Final {
		return jobOf(holds[0])
	} else if _, refused := errors.AsType[*spend.RefusedError](sendErr); refused && holds == nil && !errors.Is(sendErr, spend.ErrOpen) {
		return nil, sendErr
	}

	// A caller who is told "failed" must not find it signed later, so a hold with
	// no live transaction is given up, even if the call itself was.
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

// conclude reports on j, which stopped for the given reason or is done.
func (s *session) conclude(ctx context.Context, j *job, stop error) Outcome {
	o := Outcome{Status: Executed, Signatures: slices.Clone(j.Signatures)}
	if refused, ok := errors.AsType[*spend.RefusedError](stop); j.Next == 0 && ok {
		return s.refuseFor(ctx, j, refused.Verdict)
	} else if j.Next == 0 && errors.Is(stop, errRaced) {
		return refusal(WritePending, stop.Error()+"; read the board again")
	}
	board, _, err := s.look(ctx, false)
	if err != nil {
		s.note(fmt.Errorf("the board could not be read afterwards: %w", err))
	} else {
		o.After = &After{*glance(board), s.holds(board)}
	}
	moved := err == nil && !j.done() && j.Steps[j.Next].Fits(board) != nil
	o.Outbid = err == nil && !s.holds(board) && (moved && board.Poster != j.Steps[j.Next].Before.Poster || j.done())
	o.Unknown = errors.Is(stop, errUnknown)
	if !o.Unknown && (j.done() || moved) {
		if s.last != nil && s.last.hold.Key == j.hold.Key {
			s.tell(ctx)
		}
		if j.Next > 0 && j.Steps[0].Kind == billboard.Append && ctx.Err() == nil {
			s.ended = j.hold.Key
		}
	}
	if stop != nil {
		o.Error, o.Reason = TransactionFailed, explain(j, stop, o, moved)
		if j.Next == 0 {
			o.Status = Failed
		}
	}
	if h := j.hold; h.State == spend.Signed {
		o.Signatures = append(o.Signatures, h.Attempts[len(h.Attempts)-1].ID)
	}
	o.Sent = len(o.Signatures)
	return o
}

func explain(j *job, stop error, o Outcome, moved bool) string {
	extent := "nothing landed"
	if j.Next > 0 {
		extent = fmt.Sprintf("%d of %d bytes were written", len(j.upTo(j.Next).Text), len(j.write().Text))
	}
	switch {
	case o.Outbid && j.Next > 0:
		return fmt.Sprintf("outbid midway: %s, and then %s took the board at %s SOL, which pays the bid back", extent, o.After.Poster, o.After.Amount)
	case o.Unknown:
		return fmt.Sprintf("outcome unknown: transaction %d of %d may still land (%s). It counts as spent until the chain decides. "+
			"Repeat this call until a reply gives the outcome: it checks on that transaction and carries on. After such a reply, the same call is a new write", j.Next+1, len(j.Steps), cmp.Or(j.hold.Note, "not confirmed yet"))
	case o.Outbid:
		return fmt.Sprintf("outbid: %s took the board at %s SOL first, and %s (%v)", o.After.Poster, o.After.Amount, extent, stop)
	case j.Next > 0 && !moved:
		return fmt.Sprintf("%s, and then: %v. Repeat this call to write the rest; it does not bid again", extent, stop)
	case j.Next > 0:
		return fmt.Sprintf("%s, and then: %v. Do not repeat this call, which is now a new write from the first byte: read the board, and append what it lacks", extent, stop)
	}
	return fmt.Sprintf("%s: %v", extent, stop)
}

// refuseFor reports the engine's refusal of a job's first step.
func (s *session) refuseFor(ctx context.Context, j *job, v guard.Verdict) Outcome {
	o := refusal(LimitExceeded, v.String())
	switch v.Reason {
	case guard.Stopped:
		o.Error = KillSwitch
	case guard.Undecided:
		o.Status, o.Error = Failed, TransactionFailed
	}
	before := j.Steps[0].Before
	s.logRefusal(ctx, request{Write: j.write(), reasoning: j.reasoning, proposalID: j.ProposalID}, billboard.State{Poster: before.Poster, Amount: before.Amount}, o)
	return o
}
