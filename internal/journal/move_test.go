package journal_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/journal"
)

func TestAMoveClosesAJournalUnderItsLinkToo(t *testing.T) {
	for moved := range 2 {
		names := []string{filepath.Join(t.TempDir(), "journal"), filepath.Join(t.TempDir(), "link")}
		require.NoError(t, os.WriteFile(names[0], nil, 0o600))
		require.NoError(t, os.Symlink(names[0], names[1]))
		requireClosed := func(sentinel error, why string) {
			for _, name := range names {
				err := put(t, open(name), accounts[0], spend.Change{})
				require.ErrorIs(t, err, sentinel)
				require.ErrorContains(t, err, why)
			}
		}
		_, err := journal.BeginMove(names[moved])
		require.NoError(t, err)
		requireClosed(journal.ErrMoving, "has not ended")
		require.NoError(t, journal.EndMove(names[moved]))
		requireClosed(journal.ErrMoved, "was imported")
	}
}

// The second import waits for the first, which fails and is undone.
func TestAMoveEndsMarkedThoughAnEarlierOneIsUndone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	undo, err := journal.BeginMove(path)
	require.NoError(t, err)
	_, err = journal.BeginMove(path)
	require.NoError(t, err)
	require.NoError(t, undo())
	require.ErrorContains(t, put(t, open(path), accounts[0], spend.Change{}), "has not ended", "the second is still copying")
	require.NoError(t, journal.EndMove(path))
	require.ErrorContains(t, put(t, open(path), accounts[0], spend.Change{}), "was imported")
}

func TestAMoveThatIsUndoneOpensTheJournalAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	undo, err := journal.BeginMove(path)
	require.NoError(t, err)
	require.NoError(t, undo())
	require.NoError(t, put(t, open(path), accounts[0], spend.Change{}))
}
