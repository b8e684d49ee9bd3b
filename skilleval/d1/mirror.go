package d1

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/internal/row"
)

const mirrorVersion = 1

// Mirror copies trials between a local store, where they are written first,
// and D1. It moves its place only after the other side has confirmed a page,
// so a crash or an outage repeats some work and loses nothing.
type Mirror struct {
	Local  skilleval.Store
	Remote *Store
	Path   string // of the file that holds the two places
}

type places struct {
	Database string           `json:"database"` // a hash of its address
	Pushed   skilleval.Cursor `json:"pushed"`
	Pulled   skilleval.Cursor `json:"pulled"`
}

// Push sends what D1 has not confirmed, and counts the trials new to it.
func (m Mirror) Push(ctx context.Context) (int, error) {
	return m.copy(ctx, m.Local, m.Remote, func(p *places) *skilleval.Cursor { return &p.Pushed })
}

// Pull fetches what other machines have written, and counts the trials new here.
func (m Mirror) Pull(ctx context.Context) (int, error) {
	return m.copy(ctx, m.Remote, m.Local, func(p *places) *skilleval.Cursor { return &p.Pulled })
}

func (m Mirror) copy(ctx context.Context, from, to skilleval.Store, place func(*places) *skilleval.Cursor) (added int, err error) {
	unlock, err := disk.Lock(ctx, m.Path+".lock")
	if err != nil {
		return 0, err
	}
	defer unlock()
	state, _, err := disk.LoadState[places](m.Path, mirrorVersion)
	if err != nil {
		return 0, err
	}
	if database := fmt.Sprintf("%x", sha256.Sum256([]byte(m.Remote.url))); state.Database != database {
		state = places{Database: database}
	}
	// A local store that was deleted no longer has what was pulled into it.
	if local, _, err := m.Local.Page(ctx, skilleval.Cursor{}); err != nil {
		return 0, err
	} else if len(local) == 0 {
		state.Pulled = skilleval.Cursor{}
	}
	for at := place(&state); ; {
		page, next, err := from.Page(ctx, *at)
		if err != nil || len(page) == 0 {
			return added, err
		}
		n, err := to.Put(ctx, page)
		if added += n; err != nil {
			return added, err
		}
		*at = next
		if err := disk.SaveState(m.Path, mirrorVersion, state); err != nil || len(page) < row.PageSize {
			return added, err
		}
	}
}
