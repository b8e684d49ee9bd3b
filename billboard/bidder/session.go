package bidder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/disk"
)

const (
	memoVersion = 1
	progressKey = "billboard/progress"
	// turnWait bounds the wait for another process's write.
	turnWait = 45 * time.Second
	// slotMemory is how long the slot of our last transaction binds reads. No
	// healthy node lags longer, and the RPC address may move to another cluster.
	slotMemory = 10 * time.Minute
)

func holdKey(n uint64) string { return fmt.Sprint("billboard/", n) }

// progress is the memo that numbers a wallet's holds. All below Next are final
// and in the activity log.
type progress struct {
	Version int       `json:"version"`
	Next    uint64    `json:"next"`
	Slot    uint64    `json:"slot"` // of the last transaction that landed
	At      time.Time `json:"at"`
	// Void counts the holds just below Next that are of writes of which nothing
	// landed. The last write is the one before them.
	Void uint64 `json:"void,omitzero"`
	// Told means that a caller has heard the end of the last write.
	Told bool `json:"told"`
	// Unheard has the newest hold of each append whose own caller has not.
	Unheard []string `json:"unheard,omitempty"`
}

func (p progress) lastKey() string { return holdKey(p.Next - p.Void - 1) }

// session is one call of a tool.
type session struct {
	*Bidder
	engine *spend.Engine // nil in read-only mode, and if a read does without
	notes  []string
	slot   uint64 // of the last look

	progress progress
	last     *job // the last write, moved on if its newest hold landed
	pending  *job // the write of hold Next, which is open
	// rival is a write that another process made while this one waited its turn.
	rival *job
	// ended is the newest hold of an append whose end this call reports.
	ended string
}

func (s *session) note(err error) {
	if err != nil && !slices.Contains(s.notes, err.Error()) {
		s.notes = append(s.notes, err.Error())
	}
}

func (s *session) common() Common { return Common{s.Sandbox, s.notes} }

func (s *session) floor() uint64 {
	if s.now().Sub(s.progress.At) > slotMemory {
		return s.slot
	}
	return max(s.slot, s.progress.Slot)
}

// log adds a line that no money depends on, so a failure is only noted.
func (s *session) log(ctx context.Context, l line) {
	l.Time = billboard.Stamp(s.now())
	if err := s.Log.Append(ctx, func(io.Reader) ([]byte, error) { return l.encode() }); err != nil {
		s.note(fmt.Errorf("the activity log: %w", err))
	}
}

func (b *Bidder) open(ctx context.Context) (*session, error) {
	s := &session{Bidder: b}
	if b.Wallet == "" {
		return s, ErrReadOnly
	}
	if b.Rail == nil || b.Journal == nil || b.Log == nil {
		return s, errors.New("a bidder with a wallet needs a rail, a journal and a log")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.store == nil {
		store, err := b.Journal(ctx)
		if err != nil {
			return s, fmt.Errorf("HALT: the spend journal cannot be opened: %w", err)
		}
		b.store = store
	}
	s.engine = b.Engine(b.store)
	return s, nil
}

// observer is a session that sends nothing, and that no trouble with the books stops.
func (b *Bidder) observer(ctx context.Context) *session {
	s, err := b.open(ctx)
	if err == nil {
		err = cmp.Or(s.engine.Observe(ctx), s.catchUp(ctx))
	}
	if !errors.Is(err, ErrReadOnly) {
		s.note(err)
	}
	return s
}

// writer is a session that has its turn, and has taken earlier holds as far as they go.
func (b *Bidder) writer(ctx context.Context) (s *session, done func(), err error) {
	if s, err = b.open(ctx); err != nil {
		return nil, nil, err
	}
	if err := s.load(ctx); err != nil {
		return nil, nil, err
	}
	arrived := s.progress.Next
	done = func() {}
	if b.LockPath != "" {
		wait, cancel := context.WithTimeout(ctx, turnWait)
		defer cancel()
		if done, err = disk.Lock(wait, b.LockPath); err != nil {
			return nil, nil, fmt.Errorf("another write of this wallet is under way: %w", err)
		}
	}
	if err = s.resume(ctx); err != nil {
		done()
		return nil, nil, err
	}
	if s.progress.Next-s.progress.Void > arrived && s.progress.Told {
		s.rival = s.last
	}
	return s, done, nil
}

func (s *session) resume(ctx context.Context) error {
	// Nothing is sent that could not be recorded.
	if err := s.Log.Append(ctx, func(io.Reader) ([]byte, error) { return nil, nil }); err != nil {
		return fmt.Errorf("the activity log: %w", err)
	}
	if err := s.catchUp(ctx); err != nil || s.pending == nil {
		return err
	}
	holds, _ := s.engine.Resume(ctx) // what stays open is pending, with its reason in its note
	for _, h := range holds {
		if h.State == spend.Reserved {
			_, _ = s.engine.Release(ctx, h.Key) // likewise
		}
	}
	return s.catchUp(ctx)
}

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

func (s *session) load(ctx context.Context) error {
	v, err := s.engine.Store.Read(ctx, spend.Query{Account: s.engine.Account, Memos: []string{progressKey}})
	if err == nil {
		s.progress, err = readMemo[progress](v.Memos[progressKey])
	}
	return err
}

// amend stores what edit makes of the progress as it is now, unless edit declines.
func (s *session) amend(ctx context.Context, edit func(*progress) bool) (stored bool, err error) {
	err = s.engine.Store.Update(ctx, spend.Query{Account: s.engine.Account, Memos: []string{progressKey}}, func(v spend.View) (spend.Change, error) {
		current, err := readMemo[progress](v.Memos[progressKey])
		if stored = err == nil && edit(&current); !stored {
			return spend.Change{}, err
		}
		current.Version = memoVersion
		body, err := json.Marshal(current)
		return spend.Change{Memos: []spend.Memo{{Key: progressKey, Body: body}}}, err
	})
	return stored && err == nil, err
}

// tell notes that the last write needs no resuming. A caller who has given up
// hears nothing, and will ask again.
func (s *session) tell(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	_, err := s.amend(ctx, func(p *progress) bool {
		p.Told = true
		return p.Next == s.progress.Next
	})
	s.note(err)
}

// catchUp logs every hold that has become final, whoever settled it.
func (s *session) catchUp(ctx context.Context) error {
	for {
		if err := s.load(ctx); err != nil {
			return err
		}
		lastKey, nextKey := s.progress.lastKey(), holdKey(s.progress.Next)
		holds, err := s.engine.Holds(ctx, lastKey, nextKey)
		if err != nil {
			return err
		}
		if s.last, err = jobOf(holds[lastKey]); err != nil {
			return err
		}
		j, err := jobOf(holds[nextKey])
		if s.pending = nil; err != nil || j == nil {
			return err
		}
		if !j.hold.Final {
			s.pending = j
			return nil
		}
		if err := s.record(ctx, j); err != nil {
			return err
		}
		stored, err := s.amend(ctx, func(p *progress) bool {
			was := *p
			*p = progress{Next: was.Next + 1, Slot: max(j.hold.Block, s.floor()), At: s.now().UTC(), Unheard: was.unheardAfter(j)}
			if j.Next == 0 {
				p.Void, p.Told = was.Void+1, was.Told
			}
			return was.Next == s.progress.Next // else another process has moved on
		})
		if err != nil {
			return err
		}
		if step := j.step(); stored && j.hold.State == spend.Settled && step.Kind == billboard.Acquire {
			// Otherwise, to be outbid before the next look would go unlogged.
			_, _, err := s.remember(ctx, step.Write().After(billboard.State{Creator: step.Before.Creator}, s.Wallet), false)
			s.note(err)
		}
	}
}

// record writes the line of a final hold, unless the log has it.
func (s *session) record(ctx context.Context, j *job) error {
	h, step, now := j.hold, j.step(), s.now()
	l := line{
		Time: billboard.Stamp(now), Event: eventExecuted, Tool: toolOf(j.Steps[0].Kind), Reasoning: h.Task, ProposalID: j.ProposalID,
		Bid: step.Bid, Tx: h.Tx, Before: &holder{step.Before.Poster, step.Before.Amount},
	}
	if h.State == spend.Settled {
		l.After = &holder{s.Wallet, cmp.Or(step.Bid, step.Before.Amount)}
	} else {
		l.Event, l.Error = eventFailed, fmt.Sprintf("%s: %s (hold %s)", TransactionFailed, j.failure(), h.Key)
	}
	if h.State == spend.Settled && step.Bid > 0 {
		if err := s.markOwn(ctx, logged{tx: h.Tx, at: now}); err != nil {
			return err
		}
	}
	err := s.Log.Append(ctx, func(content io.Reader) ([]byte, error) {
		found := false
		err := scan(content, func(old logged) {
			same := old.flaw == nil && old.event == l.Event && old.tx == l.Tx && old.text == l.Error
			found = found || same && (unique(old.tx) || !old.at.Before(h.CreatedAt.Truncate(time.Millisecond)))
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
