package bidder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/disk"
)

const (
	// turnWait bounds the wait for another process's write.
	turnWait = 45 * time.Second
	// slotMemory is how long the slot of our last transaction binds reads. No
	// healthy node lags longer, and the RPC address may move to another cluster.
	slotMemory = 10 * time.Minute
)

// session is one call of a tool.
type session struct {
	*Bidder
	engine *spend.Engine // nil in read-only mode, and if a read does without
	notes  []string
	slot   uint64 // at which the board was last read

	progress progress
	last     *job // the last write, moved on if its newest hold landed
	pending  *job // the write of hold Next, which is open
	// concurrentWrite is one that another process made while this one waited its turn.
	concurrentWrite *job
	// reportedAppend is the newest hold of an append whose end this call reports.
	reportedAppend string
}

// note adds err, if there is one, to what the result shows.
func (s *session) note(err error) {
	if err != nil {
		s.say(s.forCaller(err).Error())
	}
}

// say adds text that any caller may see, unless the result shows it already.
func (s *session) say(text string) {
	if !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

func (s *session) common() Common { return Common{s.Sandbox, s.notes} }

// minSlot is the oldest slot at which the board may be read, so that a node that
// lags cannot show it as it was before our own last transaction.
func (s *session) minSlot() uint64 {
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

var errIncomplete = errors.New("a bidder with a wallet needs a rail, a journal and a log")

func (b *Bidder) open(ctx context.Context) (*session, error) {
	if b.Wallet != "" && b.Rail == nil {
		return &session{Bidder: b}, errIncomplete
	}
	return b.openBooks(ctx)
}

// openBooks is open for a call that needs neither the key nor the chain.
func (b *Bidder) openBooks(ctx context.Context) (*session, error) {
	s := &session{Bidder: b}
	if b.Wallet == "" {
		return s, b.errReadOnly()
	}
	if b.Journal == nil || b.Log == nil {
		return s, errIncomplete
	}
	store, err := b.openStore(ctx)
	if err != nil {
		return s, fmt.Errorf("HALT: the spend journal cannot be opened: %w", err)
	}
	s.engine = b.Engine(store)
	return s, nil
}

// openStore calls Journal, unless an earlier call of it has succeeded.
func (b *Bidder) openStore(ctx context.Context) (spend.Store, error) {
	if err := b.storeMu.Lock(ctx); err != nil {
		return nil, err
	}
	defer b.storeMu.Unlock()
	if b.store == nil {
		store, err := b.Journal(ctx)
		if err != nil {
			return nil, err
		}
		b.store = store
	}
	return b.store, nil
}

// readSession is a session that sends nothing, and that no trouble with the books stops.
func (b *Bidder) readSession(ctx context.Context) *session {
	s, err := b.open(ctx)
	if err == nil {
		err = cmp.Or(s.engine.Observe(ctx), s.catchUp(ctx))
	}
	if !errors.Is(err, ErrReadOnly) || b.WhyReadOnly != "" {
		s.note(err)
	}
	return s
}

// writeSession is a session that has its turn, and has taken earlier holds as far as they go.
func (b *Bidder) writeSession(ctx context.Context) (s *session, endTurn func(), err error) {
	s, err = b.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := s.loadProgress(ctx); err != nil {
		return nil, nil, err
	}
	nextOnArrival := s.progress.Next
	endTurn, err = b.takeTurn(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := s.resumePending(ctx); err != nil {
		endTurn()
		return nil, nil, err
	}
	landedMeanwhile := s.progress.Next-s.progress.Unlanded > nextOnArrival
	if landedMeanwhile && s.progress.LastReported {
		s.concurrentWrite = s.last
	}
	return s, endTurn, nil
}

func (b *Bidder) takeTurn(ctx context.Context) (endTurn func(), err error) {
	if b.LockPath == "" {
		return func() {}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, turnWait)
	defer cancel()
	endTurn, err = disk.Lock(ctx, b.LockPath)
	if err != nil {
		return nil, fmt.Errorf("another write of this wallet is under way: %w", err)
	}
	return endTurn, nil
}

// resumePending takes the open hold, if there is one, as far as it goes, and
// gives it up if it has no live transaction.
func (s *session) resumePending(ctx context.Context) error {
	// Nothing is sent that could not be recorded.
	if err := s.Log.Append(ctx, func(io.Reader) ([]byte, error) { return nil, nil }); err != nil {
		return fmt.Errorf("the activity log: %w", err)
	}
	if err := s.catchUp(ctx); err != nil || s.pending == nil {
		return err
	}
	// These errors need no handling: a hold that stays open is found pending
	// again, with the reason in its note.
	holds, _ := s.engine.Resume(ctx)
	for _, h := range holds {
		if h.State == spend.Reserved {
			_, _ = s.engine.Release(ctx, h.Key)
		}
	}
	return s.catchUp(ctx)
}
