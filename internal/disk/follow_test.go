package disk_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/disk"
)

func TestAMarkFollowsItsOwnWritesAndSeesAnEdit(t *testing.T) {
	f, err := os.CreateTemp(t.TempDir(), "log")
	require.NoError(t, err)
	defer f.Close()
	var mark disk.Mark
	stat := func() os.FileInfo {
		info, err := f.Stat()
		require.NoError(t, err)
		return info
	}
	continues := func() bool {
		ok, err := mark.Move(f, stat())
		require.NoError(t, err)
		return ok
	}
	require.False(t, continues())
	for i, size := range []int{10, 1000, 20, 3000, 1} {
		data := []byte(strings.Repeat(string(rune('a'+i)), size))
		_, err := f.Write(data)
		require.NoError(t, err)
		mark.Wrote(data, stat())
		require.True(t, continues(), size)
	}
	_, err = f.WriteAt([]byte("changed, and longer"), stat().Size()-1)
	require.NoError(t, err)
	require.False(t, continues())
}
