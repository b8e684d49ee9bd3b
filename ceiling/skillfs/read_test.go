package skillfs

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAScanListsAFolderAsABackupWill(t *testing.T) {
	w := newWorld(t, map[string]string{"lone/skill.md": "one", "more/SKILL.md": "two", "more/run.sh": "true"})
	require.NoError(t, os.Chmod(w.path("lone"), 0o750|os.ModeSticky))
	require.NoError(t, os.Chmod(w.path("lone/skill.md"), 0o740))
	w.with(t, func(l *Library) {
		lib, err := l.Scan()
		require.NoError(t, err)
		for _, folder := range []string{"lone", "more"} {
			want, err := inventory(l.root, folder)
			require.NoError(t, err)
			got, err := lib.Files(folder)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	})
}
