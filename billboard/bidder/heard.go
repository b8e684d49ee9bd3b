package bidder

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain/spend"
)

// The program cannot tell a repeated append from a new one. So an append counts
// as unheard from when it lands until its caller has the reply, and meanwhile the
// same text is a repeat. Bids and clears need none of this: the board refuses theirs.

// Receipt records whether the result of an append reached whoever asked for it.
// It may be called again if that turns out otherwise.
type Receipt func(ctx context.Context, heard bool) error

// unheardAfter is p.Unheard once j's hold, which is number p.Next, is final.
func (p progress) unheardAfter(j *job) []string {
	switch {
	case j.Next == 0:
		return p.Unheard
	case j.Steps[0].Kind != billboard.Append:
		return nil // the text that they were part of is gone
	case j.Next == 1 && j.hold.State == spend.Settled: // its first step
		return append(p.Unheard, j.hold.Key)
	}
	return append(without(p.Unheard, p.lastKey()), j.hold.Key)
}

func without(keys []string, key string) []string {
	return slices.DeleteFunc(keys, func(k string) bool { return k == key })
}

// repeated is the unheard append that asked for w, if the board still has its text.
func (s *session) repeated(ctx context.Context, w billboard.Write, board billboard.State) (*job, error) {
	// An append that a rival made a moment ago has a caller of its own.
	if w.Kind != billboard.Append || len(s.progress.Unheard) == 0 || !s.holds(board) || s.rival.is(w) {
		return nil, nil
	}
	holds, err := s.engine.Holds(ctx, s.progress.Unheard...)
	if err != nil {
		return nil, err
	}
	for _, key := range s.progress.Unheard {
		j, err := jobOf(holds[key])
		if err != nil {
			return nil, err
		}
		if j.is(w) && strings.HasPrefix(board.Message[min(j.Steps[0].Before.Bytes, len(board.Message)):], j.upTo(j.Next).Text) {
			return j, nil
		}
	}
	return nil, nil
}

// receipt is the Receipt of this call.
func (s *session) receipt(ctx context.Context, heard bool) error {
	if s.ended == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_, err := s.amend(ctx, func(p *progress) bool {
		if p.Unheard = without(p.Unheard, s.ended); !heard {
			p.Unheard = append(p.Unheard, s.ended)
		}
		return true
	})
	return err
}
