package lineindex

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnIndexAnswersAsAScanDoesAndParsesOnlyNewLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	parsed := 0
	keysOf := func(text []byte) []string {
		parsed++
		return strings.Fields(string(text))[:2]
	}
	var log []byte
	grow := func(lines int) {
		for n := range lines {
			log = fmt.Appendf(log, " a%d b%d %s\r\n\n", n%7, n%500, strings.Repeat("x", 100))
		}
	}
	agree := func() {
		t.Helper()
		require.NoError(t, os.WriteFile(path, log, 0o600))
		f, err := os.Open(path)
		require.NoError(t, err)
		defer f.Close()
		for _, q := range []Query{
			{Keys: []string{"none"}}, {Keys: []string{"b3", "a3"}}, {Keys: []string{"a1", "a2"}, Limit: 5}, {Keys: []string{"a0"}, From: 50_000}, {Keys: []string{"b3"}},
		} {
			q.KeysOf = keysOf
			want, err := Scan(bytes.NewReader(log), q)
			require.NoError(t, err)
			parsed = 0
			got, err := Select(path, f, q)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	}

	grow(2000)
	agree()
	require.Zero(t, parsed)

	grow(10)
	log = append(log, "a3 b3 with no newline"...)
	agree()
	require.Equal(t, 11, parsed)

	grow(1000)
	agree()
	require.Zero(t, parsed)

	log = bytes.ReplaceAll(log, []byte(" b3 "), []byte(" b4 ")) // an edit that keeps the length
	agree()

	index, err := os.ReadFile(path + ".index")
	require.NoError(t, err)
	clear(index[100 : len(index)/2])
	require.NoError(t, os.WriteFile(path+".index", index, 0o600))
	agree()
}
