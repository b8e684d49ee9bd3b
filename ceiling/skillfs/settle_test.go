package skillfs

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// dieAt runs act up to the first step that has the prefix, and no further.
func (w world) dieAt(t *testing.T, prefix, restore string) {
	w.with(t, func(l *Library) {
		l.fault = func(step string) error {
			if strings.HasPrefix(step, prefix) {
				panic(step)
			}
			return nil
		}
		require.Panics(t, func() { _ = act(l, restore) })
	})
}

// An editor or a shell that is in a folder follows it when it is set aside.
func TestAWriteAfterTheCommitIsNotDeleted(t *testing.T) {
	for _, name := range []string{"run.sh", "new.md"} {
		w := newWorld(t, scenarios["delete"])
		w.approve(t)
		w.dieAt(t, "record the result", "")
		name = workDir + "/old/0/" + name
		w.write(t, name, "new work")
		w.with(t, func(l *Library) { require.ErrorContains(t, act(l, ""), "not in the backup") })
		require.NoError(t, os.Remove(w.path(name)))
		w.with(t, func(l *Library) { require.NoError(t, act(l, "")) })
		require.NoDirExists(t, w.path(workDir))
	}
}

func TestUndoingARestoreKeepsTheLastCopy(t *testing.T) {
	w := newWorld(t, scenarios["delete"])
	before, id := tree(t, w.path("old/-q")), w.approve(t)[0].ID
	w.with(t, func(l *Library) { require.NoError(t, act(l, "")) })
	w.dieAt(t, "check the result", id)
	require.Equal(t, before, tree(t, w.path("old/-q")))
	require.NoError(t, os.RemoveAll(w.path("../backups")), "the owner sees the skill back, and tidies up")
	w.with(t, func(l *Library) { require.NoError(t, act(l, "")) })
	require.Equal(t, before, tree(t, w.path("old/-q")))
}
