package jsonl_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

func cost(hold int, net int64) ledger.Entry {
	e := entry(net)
	e.Hold, e.Source = fmt.Sprint(hold), fmt.Sprint("source", hold%3)
	return e
}

// The ledger in memory, which has no index, says what the answers must be.
func TestWhateverBefallsTheIndexTheAnswersAreTheSame(t *testing.T) {
	ctx := t.Context()
	for seed := range uint64(2) {
		rng, path, model := rand.New(rand.NewPCG(seed, 2)), write(t, ""), ledgerline.NewMemory()
		stores := []*jsonl.Store{jsonl.New(path), jsonl.New(path), jsonl.New(path)}
		spoiler := testpeer.Spoiler{Path: path + checkpoint.Suffix, Odds: 20}
		for step := range 120 {
			var foreign []byte // another tool's lines: some repeat an ID, and some cannot be read
			for range 80 {
				e := cost(rng.IntN(8000), rng.Int64N(200)-100)
				e.Time = time.Unix(rng.Int64N(5000)-10, 0) // before 1970, it cannot be read
				line, err := e.MarshalJSON()
				require.NoError(t, err)
				if rng.IntN(500) == 0 {
					line = fmt.Appendf(nil, "damaged %d", rng.Int())
				}
				require.NoError(t, model.AppendRaw(line))
				foreign = append(append(foreign, line...), '\n')
			}
			require.NoError(t, disk.AppendLines(path, foreign))
			stores[1+rng.IntN(2)] = jsonl.New(path)

			for range 3 {
				e := cost(rng.IntN(8000), rng.Int64N(100))
				want, wantAdded, err := model.AppendOnce(ctx, e)
				require.NoError(t, err)
				got, added, err := stores[rng.IntN(3)].AppendOnce(ctx, e)
				require.NoError(t, err)
				require.Equal(t, fmt.Sprint(want.Net, wantAdded), fmt.Sprint(got.Net, added))
			}
			spoiler.Strike(t, rng)

			s := stores[rng.IntN(3)]
			wantFaults, _ := model.Faults(ctx)
			faults, err := s.Faults(ctx)
			require.NoError(t, err)
			require.Equal(t, fmt.Sprint(wantFaults), fmt.Sprint(faults))
			if len(faults) > 0 && step%10 == 0 {
				repair := entry(7)
				repair.Repairs = faults[0].Hash
				require.NoError(t, model.Append(ctx, repair))
				require.NoError(t, s.Append(ctx, repair))
			}
			want, _ := model.Summary(ctx, wallet, "source1")
			got, err := s.Summary(ctx, wallet, "source1")
			require.NoError(t, err)
			require.Equal(t, fmt.Sprint(want.Wallet.Net, want.Source.Net), fmt.Sprint(got.Wallet.Net, got.Source.Net))
			start := rng.Int64N(4000)
			require.Equal(t, lossBetween(t, model, start, 4000), lossBetween(t, stores[rng.IntN(3)], start, 4000))
		}
		require.Greater(t, spoiler.Seen(), 100)
	}
}

func TestTheIndexHidesNoEdit(t *testing.T) {
	filler := strings.Repeat(line("a", "0"), 1000)
	path := write(t, filler+line("a", "5")+filler)
	require.Equal(t, "5", verdict(t, jsonl.New(path)))
	require.NoFileExists(t, path+checkpoint.Suffix, "reading creates nothing")

	longLived := jsonl.New(path)
	_, _, err := longLived.AppendOnce(t.Context(), cost(1, 0))
	require.NoError(t, err)
	require.FileExists(t, path+checkpoint.Suffix)

	// In place, to the same length, and with an append by a store that missed it.
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, append(bytes.Replace(text, []byte(":5}"), []byte(":3}"), 1), line("a", "0")...), 0o600))
	_, _, err = longLived.AppendOnce(t.Context(), cost(2, 0))
	require.NoError(t, err)
	require.Equal(t, "3", verdict(t, jsonl.New(path)))
}
