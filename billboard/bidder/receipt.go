package bidder

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain/spend"
)

// A caller who gets no reply asks again. The board itself refuses a repeated bid
// or clear, but cannot tell a repeated append from a new one. So an append counts
// as undelivered from when it lands until its caller has the reply, and meanwhile
// the same text is taken for a repeat.

// Receipt records whether the result of an append reached whoever asked for it.
// It may be called again if that turns out otherwise.
type Receipt func(ctx context.Context, replyDelivered bool) error

// undeliveredAfter is p.Undelivered once j's hold, which is number p.Next, is final.
func (p progress) undeliveredAfter(j *job) []string {
	switch {
	case !j.landedAny():
		return p.Undelivered
	case j.Steps[0].Kind != billboard.Append:
		return nil // the text that they were part of is gone
	case j.Next == 1 && j.hold.State == spend.Settled: // its first step
		return append(p.Undelivered, j.hold.Key)
	}
	return append(without(p.Undelivered, p.lastKey()), j.hold.Key)
}

func without(keys []string, key string) []string {
	return slices.DeleteFunc(keys, func(k string) bool { return k == key })
}

// undeliveredAppend is the append with an undelivered reply that asked for w, if the board still has its text.
func (s *session) undeliveredAppend(ctx context.Context, w billboard.Write, board billboard.State) (*job, error) {
	if w.Kind != billboard.Append || len(s.progress.Undelivered) == 0 || !s.isPoster(board) {
		return nil, nil
	}
	if s.concurrentWrite.matches(w) { // that append has a caller of its own
		return nil, nil
	}
	holds, err := s.engine.Holds(ctx, s.progress.Undelivered...)
	if err != nil {
		return nil, err
	}
	for _, key := range s.progress.Undelivered {
		j, err := jobOf(holds[key])
		if err != nil {
			return nil, err
		}
		if !j.matches(w) {
			continue
		}
		start := min(j.Steps[0].Before.Bytes, len(board.Message))
		if strings.HasPrefix(board.Message[start:], j.upTo(j.Next).Text) {
			return j, nil
		}
	}
	return nil, nil
}

// receipt is the Receipt of this call.
func (s *session) receipt(ctx context.Context, replyDelivered bool) error {
	if s.reportedAppend == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_, err := s.editProgress(ctx, func(p *progress) bool {
		p.Undelivered = without(p.Undelivered, s.reportedAppend)
		if !replyDelivered {
			p.Undelivered = append(p.Undelivered, s.reportedAppend)
		}
		return true
	})
	return err
}
