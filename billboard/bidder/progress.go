package bidder

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain/spend"
)

const (
	memoVersion = 1
	progressKey = "billboard/progress"
)

func holdKey(n uint64) string { return fmt.Sprint("billboard/", n) }

// progress is the memo that numbers a wallet's holds. All below Next are final
// and in the activity log.
type progress struct {
	Version int       `json:"version"`
	Next    uint64    `json:"next"`
	Slot    uint64    `json:"slot"` // of the last transaction that landed
	At      time.Time `json:"at"`
	// Unlanded counts the holds just below Next whose writes failed at their
	// first step. The last write is the one before them.
	Unlanded uint64 `json:"void,omitzero"`
	// LastReported means that some caller has been told how the last write ended.
	LastReported bool `json:"told"`
	// Undelivered has the newest hold of each append whose reply has not reached
	// its own caller.
	Undelivered []string `json:"unheard,omitempty"`
}

// lastKey is that of the newest hold of the last write.
func (p progress) lastKey() string { return holdKey(p.Next - p.Unlanded - 1) }

func readMemo[T any](m spend.Memo) (body T, err error) {
	var head struct {
		Version int `json:"version"`
	}
	if m.Body == nil {
		return body, nil
	}
	if json.Unmarshal(m.Body, &head) != nil || head.Version != memoVersion {
		return body, fmt.Errorf("%s in the spend journal has a format that this wakepurse does not know; upgrade", m.Key)
	}
	return body, json.Unmarshal(m.Body, &body)
}

func (s *session) loadProgress(ctx context.Context) error {
	v, err := s.engine.Store.Read(ctx, spend.Query{Account: s.engine.Account, Memos: []string{progressKey}})
	if err == nil {
		s.progress, err = readMemo[progress](v.Memos[progressKey])
	}
	return err
}

// editProgress stores what edit makes of the progress as it is now, unless edit
// returns false.
func (s *session) editProgress(ctx context.Context, edit func(*progress) bool) (stored bool, err error) {
	err = s.engine.Store.Update(ctx, spend.Query{Account: s.engine.Account, Memos: []string{progressKey}}, func(v spend.View) (spend.Change, error) {
		current, err := readMemo[progress](v.Memos[progressKey])
		if err != nil {
			return spend.Change{}, err
		}
		stored = edit(&current)
		if !stored {
			return spend.Change{}, nil
		}
		current.Version = memoVersion
		body, err := json.Marshal(current)
		return spend.Change{Memos: []spend.Memo{{Key: progressKey, Body: body}}}, err
	})
	return stored && err == nil, err
}

// markReported notes that the last write needs no resuming. It does nothing for
// a caller who has given up, since that one gets no reply and will ask again.
func (s *session) markReported(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	_, err := s.editProgress(ctx, func(p *progress) bool {
		p.LastReported = true
		return p.Next == s.progress.Next
	})
	s.note(err)
}

// catchUp logs every hold that has become final, whoever settled it, and leaves
// the session with the last write and the pending one.
func (s *session) catchUp(ctx context.Context) error {
	for {
		next, err := s.loadJobs(ctx)
		if err != nil || next == nil {
			return err
		}
		if !next.hold.Final {
			s.pending = next
			return nil
		}
		if err := s.logHold(ctx, next); err != nil {
			return err
		}
		if err := s.advancePast(ctx, next); err != nil {
			return err
		}
	}
}

// loadJobs reads the progress and the last write into the session. It returns
// the write of hold Next, or nil if that is not reserved.
func (s *session) loadJobs(ctx context.Context) (*job, error) {
	if err := s.loadProgress(ctx); err != nil {
		return nil, err
	}
	lastKey, nextKey := s.progress.lastKey(), holdKey(s.progress.Next)
	holds, err := s.engine.Holds(ctx, lastKey, nextKey)
	if err != nil {
		return nil, err
	}
	s.last, err = jobOf(holds[lastKey])
	if err != nil {
		return nil, err
	}
	s.pending = nil
	return jobOf(holds[nextKey])
}

// advancePast moves Next beyond j's hold, unless another process has done so.
func (s *session) advancePast(ctx context.Context, j *job) error {
	stored, err := s.editProgress(ctx, func(p *progress) bool {
		was := *p
		*p = progress{Next: was.Next + 1, Slot: max(j.hold.Block, s.minSlot()), At: s.now().UTC(), Undelivered: was.undeliveredAfter(j)}
		if !j.landedAny() {
			p.Unlanded = was.Unlanded + 1
			p.LastReported = was.LastReported
		}
		return was.Next == s.progress.Next
	})
	if err != nil {
		return err
	}
	if step := j.step(); stored && j.hold.State == spend.Settled && step.Kind == billboard.Acquire {
		// Remember that the board was ours. Otherwise, being outbid before the
		// next read would go unlogged.
		_, _, err := s.remember(ctx, step.Write().After(billboard.State{Creator: step.Before.Creator}, s.Wallet), false)
		s.note(err)
	}
	return nil
}

// logHold writes the line of a final hold, unless the log has it.
func (s *session) logHold(ctx context.Context, j *job) error {
	now := s.now()
	if j.hold.State == spend.Settled && j.step().Bid > 0 {
		if err := s.markOwn(ctx, logged{tx: j.hold.Tx, at: now}); err != nil {
			return err
		}
	}
	l := s.lineOf(j, now)
	err := s.Log.Append(ctx, func(content io.Reader) ([]byte, error) {
		found := false
		err := scan(content, func(old logged) {
			same := old.event == l.Event && old.tx == l.Tx && old.text == l.Error
			// With no signature, a line from before the hold is of another hold.
			ofThisHold := isSignature(old.tx) || !old.at.Before(j.hold.CreatedAt.Truncate(time.Millisecond))
			if old.flaw == nil && same && ofThisHold {
				found = true
			}
		})
		if err != nil || found {
			return nil, err
		}
		return l.encode()
	})
	if err != nil {
		return fmt.Errorf("the activity log: %w", err)
	}
	return nil
}

// lineOf is the activity log's line for j's hold, which is final.
func (s *session) lineOf(j *job, now time.Time) line {
	step := j.step()
	l := line{
		Time: billboard.Stamp(now), Tool: toolOf(j.Steps[0].Kind), Reasoning: j.hold.Task, ProposalID: j.ProposalID,
		Bid: step.Bid, Tx: j.hold.Tx, Before: &holder{step.Before.Poster, step.Before.Amount},
	}
	if j.hold.State == spend.Settled {
		l.Event = eventExecuted
		l.After = &holder{s.Wallet, cmp.Or(step.Bid, step.Before.Amount)}
	} else {
		l.Event = eventFailed
		l.Error = fmt.Sprintf("%s: %s (hold %s)", TransactionFailed, j.failure(), j.hold.Key)
	}
	return l
}
