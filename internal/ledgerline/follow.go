package ledgerline

import (
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/wakepurse/wakepurse/ledger"
)

// ErrRewritten means that a ledger no longer has the line that a Place names.
var ErrRewritten = errors.New("the ledger is not the one that was read before")

// Place is how far a ledger has been read. It is the same in every store, so it
// outlasts an import. The zero Place is the start.
type Place struct {
	Line int64  `json:"line"`
	Hash string `json:"hash,omitempty"` // of what that line says
}

// PlaceOf is the place just after line.
func PlaceOf(line ledger.Line) Place {
	if line.Number == 0 {
		return Place{}
	}
	e := line.Entry
	says := strings.Join([]string{e.ID(), e.Net.String(), e.Time.String(), e.Task, e.Wake}, " ")
	return Place{line.Number, Hash([]byte(says))[:len("sha256:")+16]}
}

// After yields the lines after from, or ErrRewritten.
func After(ctx context.Context, books ledger.Store, from Place) iter.Seq2[ledger.Line, error] {
	return func(yield func(ledger.Line, error) bool) {
		lines := books.Lines(ctx)
		if follower, skips := books.(ledger.Follower); skips {
			lines = follower.LinesAfter(ctx, from.Line-1)
		}
		found := from == Place{}
		for line, err := range lines {
			if err != nil || found {
				if !yield(line, err) || err != nil {
					return
				}
			} else if line.Number >= from.Line {
				found = PlaceOf(line) == from
				if !found {
					break
				}
			}
		}
		if !found {
			yield(ledger.Line{}, ErrRewritten)
		}
	}
}
