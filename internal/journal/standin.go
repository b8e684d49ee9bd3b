package journal

import (
	"context"

	"github.com/wakepurse/wakepurse/chain/spend"
)

// StandsIn reports whether store took the place of a lost journal, even if a rebuild
// has ended the halt since.
func StandsIn(ctx context.Context, store spend.Store) (bool, error) {
	v, err := store.Read(ctx, spend.Query{Memos: []string{lossKey}})
	_, known := v.Memos[lossKey]
	return known, err
}
