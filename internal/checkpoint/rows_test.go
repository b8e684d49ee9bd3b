package checkpoint

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryRowIsFoundWithFewPagesInMemory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	require.NoError(t, os.WriteFile(path, make([]byte, minBytes), 0o600))
	f, err := os.Open(path)
	require.NoError(t, err)
	defer f.Close()
	rows := make([]Row, 60_000)
	for n := range rows {
		rows[n] = Row{Key(strconv.Itoa(n)), strconv.Itoa(n)}
	}
	c, _ := Open[int](path, f, false)
	require.NoError(t, Save(&c, f, minBytes, 0, rows))

	c, _ = Open[int](path, f, false)
	require.Greater(t, c.summary.Pages, 2*maxPages)
	for n := 0; n < 2*len(rows); n += 7 {
		value, found, err := c.Get(Key(strconv.Itoa(n)))
		require.NoError(t, err)
		require.Equal(t, n < len(rows), found)
		require.True(t, !found || value == strconv.Itoa(n))
		require.LessOrEqual(t, len(c.pages), maxPages)
	}
}
