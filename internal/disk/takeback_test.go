package disk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTakingBackKeepsWhatAnotherToolHasAppended(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	write := func(text string) *os.File {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
		require.NoError(t, err)
		t.Cleanup(func() { f.Close() })
		_, err = f.WriteString(text)
		require.NoError(t, err)
		return f
	}
	write("first\n")
	ours := write("hal")
	write("theirs\n")
	require.NoError(t, takeBack(ours, []byte("hal")))
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "first\n\n\n\ntheirs\n", string(got))
}
