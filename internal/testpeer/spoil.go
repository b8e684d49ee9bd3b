package testpeer

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Spoiler damages a file: five times in Odds it cuts the file short, changes a
// byte, or puts back an earlier content.
type Spoiler struct {
	Path    string
	Odds    int
	earlier [][]byte
}

// Strike leaves a missing or empty file alone.
func (s *Spoiler) Strike(t testing.TB, rng *rand.Rand) {
	t.Helper()
	data, err := os.ReadFile(s.Path)
	if err != nil || len(data) == 0 {
		return
	}
	s.earlier = append(s.earlier, slices.Clone(data))
	switch rng.IntN(s.Odds) {
	case 0:
		data = data[:rng.IntN(len(data))]
	case 1, 2, 3:
		data[rng.IntN(len(data))]++
	case 4:
		data = s.earlier[rng.IntN(len(s.earlier))]
	}
	require.NoError(t, os.WriteFile(s.Path, data, 0o600))
}

// Seen is how many times Strike found the file.
func (s *Spoiler) Seen() int { return len(s.earlier) }
