package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain/solana"
	"github.com/wakepurse/wakepurse/internal/ctxlock"
	"github.com/wakepurse/wakepurse/internal/disk"
)

const (
	cacheVersion = 1
	pageSize     = 1000
	maxMentions  = 5000
	fetchers     = 4
	// historyTime keeps a call inside a host's usual minute. What it fetched is
	// kept, so the next call gets further.
	historyTime = 40 * time.Second
)

// cache is an unbroken run of the transactions that name the board, newest first.
type cache struct {
	mu      ctxlock.Mutex
	Entries []entry `json:"transactions"`
}

type entry struct {
	Signature string           `json:"signature"`
	Slot      uint64           `json:"slot,omitzero"`
	Time      int64            `json:"time,omitzero"`
	Read      bool             `json:"read,omitzero"`
	Created   bool             `json:"created,omitzero"` // nothing older matters
	Flips     []billboard.Flip `json:"flips,omitempty"`  // oldest first
}

// History gives the newest flips, up to limit. It fetches no transaction twice.
func (b *Board) History(ctx context.Context, limit int) (billboard.History, error) {
	state, _, err := b.Read(ctx, 0)
	if err != nil {
		return billboard.History{}, err
	}
	if b.HistoryURL != "" {
		if flips, err := b.listed(ctx); err == nil && len(flips) > 0 && current(flips[0], state) {
			return billboard.History{Flips: flips[:min(limit, len(flips))], Source: "history_url"}, nil
		}
	}
	ctx, cancel := context.WithTimeout(ctx, historyTime)
	defer cancel()
	if err := b.cache.mu.Lock(ctx); err != nil {
		return billboard.History{}, err
	}
	defer b.cache.mu.Unlock()
	if b.CachePath != "" {
		// The cache only saves time, so one that cannot be read or written is done without.
		if saved, found, _ := disk.LoadState[*cache](b.CachePath, cacheVersion); found {
			b.cache.Entries = saved.Entries
		}
		defer func() { _ = disk.SaveState(b.CachePath, cacheVersion, &b.cache) }()
	}
	if err := b.listNewer(ctx); err != nil {
		return billboard.History{}, err
	}
	h := b.walk(ctx, limit)
	if state.Amount > 0 && !slices.ContainsFunc(h.Flips, func(f billboard.Flip) bool { return f.Amount >= state.Amount }) {
		h.Missing = append(h.Missing, "the current poster's bid is not in the node's history")
		if len(h.Flips) > 0 {
			h.Flips[0].Gap = true
		}
	}
	return h, nil
}

func current(f billboard.Flip, s billboard.State) bool {
	return f.Poster == s.Poster && f.Amount == s.Amount
}

func entryOf(m solana.Mention) entry {
	return entry{Signature: m.Signature, Slot: m.Slot, Time: m.BlockTime, Read: m.Failed()}
}

// listNewer puts what has happened since in front of the cache.
func (b *Board) listNewer(ctx context.Context) error {
	old := b.cache.Entries
	if len(old) == 0 {
		return b.listOlder(ctx)
	}
	known := map[string]int{}
	for i, e := range old {
		known[e.Signature] = i
	}
	var newer []entry
	for before := ""; len(newer) < maxMentions; before = newer[len(newer)-1].Signature {
		page, err := b.Client.Mentions(ctx, boardKey(), before, old[0].Signature, pageSize)
		if err != nil {
			return err
		}
		joined := len(page) < pageSize
		for _, m := range page {
			if _, seen := known[m.Signature]; seen { // a node that lacks our newest lists on past it
				joined = true
				break
			}
			newer = append(newer, entryOf(m))
		}
		if !joined {
			continue
		}
		// A list also ends where the node's history does, and then there is a gap.
		if len(newer) == 0 || !b.forgot(ctx, old[0].Slot) {
			newer = append(newer, old...)
		}
		break
	}
	b.cache.Entries = newer[:min(len(newer), maxMentions)]
	return nil
}

func (b *Board) forgot(ctx context.Context, slot uint64) bool {
	first, _ := b.Client.FirstSlot(ctx) // a node that will not say is taken to have it all
	return first > slot
}

// listOlder adds a page to the end of the cache.
func (b *Board) listOlder(ctx context.Context) error {
	entries, before := b.cache.Entries, ""
	if len(entries) > 0 {
		before = entries[len(entries)-1].Signature
	}
	page, err := b.Client.Mentions(ctx, boardKey(), before, "", min(pageSize, maxMentions-len(entries)))
	for _, m := range page {
		if m.Signature == before {
			return errors.New("the node repeats a page")
		}
		entries = append(entries, entryOf(m))
	}
	if err == nil {
		b.cache.Entries = entries
	}
	return err
}

// walk reads the cache from its newest entry, and fetches what it lacks.
func (b *Board) walk(ctx context.Context, limit int) billboard.History {
	h := billboard.History{Source: "on-chain"}
	var cause error
	unread, failures, fetched, gap := 0, 0, 0, false
	for i := 0; len(h.Flips) < limit; i++ {
		if i == len(b.cache.Entries) {
			if more, missing := b.extend(ctx); !more {
				h.Missing = missing
				break
			}
		}
		if i >= fetched && !b.cache.Entries[i].Read {
			fetched = min(i+fetchers, len(b.cache.Entries))
			if err := b.fetch(ctx, b.cache.Entries[i:fetched]); err != nil {
				cause, failures = err, failures+1
			}
		}
		e := b.cache.Entries[i]
		if !e.Read {
			if unread, gap = unread+1, true; failures >= 3 || ctx.Err() != nil {
				h.Missing = []string{"the search stopped early; ask again to carry on"}
				break
			}
		}
		for _, flip := range slices.Backward(e.Flips) {
			if flip.Tx, flip.Gap, gap = e.Signature, gap, false; e.Time != 0 {
				flip.Time = time.Unix(e.Time, 0).UTC()
			}
			h.Flips = append(h.Flips, flip)
		}
		if e.Created {
			break
		}
	}
	if unread > 0 {
		h.Missing = append(h.Missing, fmt.Sprintf("%d transactions could not be read: %v", unread, cmp.Or(cause, solana.ErrNotFound)))
	}
	h.Flips = h.Flips[:min(limit, len(h.Flips))]
	return h
}

// extend lists older transactions. If there are none, it says what may be missing.
func (b *Board) extend(ctx context.Context) (more bool, missing []string) {
	had := len(b.cache.Entries)
	if had >= maxMentions {
		return false, []string{fmt.Sprintf("only the newest %d transactions are searched", maxMentions)}
	}
	if err := b.listOlder(ctx); err != nil {
		return false, []string{fmt.Sprintf("older transactions could not be listed: %v", err)}
	}
	if len(b.cache.Entries) > had {
		return true, nil
	}
	if b.forgot(ctx, 0) {
		return false, []string{"the node does not keep the oldest history"}
	}
	return false, nil
}

// fetch reads the unread entries at once. One that the node lacks stays unread,
// and is no error: others may still be there.
func (b *Board) fetch(ctx context.Context, entries []entry) error {
	errs := make([]error, len(entries))
	var wg sync.WaitGroup
	for i := range entries {
		if e := &entries[i]; !e.Read {
			wg.Go(func() {
				tx, err := b.Client.Transaction(ctx, e.Signature)
				if err == nil {
					e.Flips, e.Created, err = flipsOf(tx)
					e.Read, e.Time = err == nil, cmp.Or(e.Time, tx.BlockTime)
				} else if !errors.Is(err, solana.ErrNotFound) {
					errs[i] = err
				}
			})
		}
	}
	wg.Wait()
	return cmp.Or(errs...)
}
