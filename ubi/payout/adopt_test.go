package payout_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/spend"
)

// counting is a journal that counts the holds that it is asked to look up.
type counting struct {
	spend.Store
	keys int
}

func (s *counting) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	s.keys += len(q.Keys)
	return s.Store.Update(ctx, q, decide)
}

func TestALongLogIsAdoptedOnceAndAgainIfItChanges(t *testing.T) {
	f := newFixture(t)
	journal := &counting{Store: f.Engine.Store}
	f.Engine.Store = journal
	adopt := func(from, to int) (paid string, lookedUp int) {
		var log []byte
		for n := from; n < to; n++ {
			log = fmt.Appendf(log, `{"wallet":%q,"wake":"w%d","outcome":"done","txs":[{"to":%q,"tx":"0x%064x","amount_base":"1000000"}]}`+"\n", agent, n, alice, n)
		}
		require.NoError(t, os.WriteFile(f.log, log, 0o600))
		journal.keys = 0
		require.NoError(t, f.Adopt(t.Context()))
		standing, err := f.Engine.Standing(t.Context(), "")
		require.NoError(t, err)
		return standing.Paid.String(), journal.keys
	}
	for _, step := range []struct {
		from, to int
		paid     string
		lookedUp int
	}{
		{10, 610, "600", 600},
		{10, 610, "600", 0},
		{10, 612, "602", 2},
		{0, 612, "612", 612}, // ten lines were put in at the start
	} {
		paid, lookedUp := adopt(step.from, step.to)
		require.Equal(t, step.paid, paid)
		require.Equal(t, step.lookedUp, lookedUp)
	}
}
