package running_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/running"
)

func TestAWindowIsTheSumOfItsAmountsWhateverIsSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	const size = 1 << 20 // long enough to have a checkpoint
	require.NoError(t, os.WriteFile(path, make([]byte, size), 0o600))
	f, err := os.Open(path)
	require.NoError(t, err)
	defer f.Close()
	saved, _ := checkpoint.Open[int](path, f, false)

	rng := rand.New(rand.NewPCG(1, 2))
	scopes := []running.Scope{{Owner: "a", Name: "bc"}, {Owner: "ab", Name: "c"}, {Owner: "a"}}
	anyTime := func() time.Time { return time.Unix(rng.Int64N(400)-200, rng.Int64N(2)) }
	afterEveryWindow := time.Unix(1000, 0)
	var totals running.Totals
	all := map[running.Scope][]running.Dated{}
	for range 3000 {
		scope := scopes[rng.IntN(len(scopes))]
		amount := decimal.New(rng.Int64N(7)-3, -2) // so that some cancel out
		switch step := rng.IntN(100); {
		case step < 50:
			at := anyTime()
			totals.Add(scope, at, amount)
			all[scope] = append(all[scope], running.Dated{At: at, Amount: amount})
		case step < 65:
			totals.AddUndated(scope, amount)
			all[scope] = append(all[scope], running.Dated{At: afterEveryWindow, Amount: amount})
		case step < 70:
			rows, err := totals.AppendRows(nil, &saved)
			require.NoError(t, err)
			require.NoError(t, checkpoint.Save(&saved, f, size, 0, rows))
			saved, _ = checkpoint.Open[int](path, f, false)
			totals = running.Totals{}
		default:
			start, want := anyTime(), decimal.Zero
			for _, dated := range all[scope] {
				if !dated.At.Before(start) {
					want = want.Add(dated.Amount)
				}
			}
			got, err := totals.Since(&saved, scope, start)
			require.NoError(t, err)
			require.Equal(t, want.String(), got.String())
		}
	}
}
