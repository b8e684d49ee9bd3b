package jsonl_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

// lossBetween is the wallet's loss between two times in Unix seconds.
func lossBetween(t *testing.T, s ledger.LossCounter, start, now int64) string {
	loss, err := s.Loss(t.Context(), wallet, time.Unix(start, 0), time.Unix(now, 0))
	require.NoError(t, err)
	return loss.String()
}

func TestALastLineWithNoNewlineIsALossOnce(t *testing.T) {
	path := write(t, line("a", "-1")+strings.TrimSpace(line("a", "-2")))
	s := jsonl.New(path)
	require.Equal(t, "3", lossBetween(t, s, 0, 1))
	require.NoError(t, disk.AppendLines(path, []byte(line("a", "-4"))))
	require.Equal(t, "7", lossBetween(t, s, 0, 1))
}

func TestALedgerThatIsIndexedInStretchesCountsEachLineOnce(t *testing.T) {
	const lines = 400 // of 100 KB, and the latest first
	var text strings.Builder
	for n := range lines {
		fmt.Fprintf(&text, `{"ts":%d,"wallet":%q,"task":%q,"earn_usdc":0,"cost_usdc":1,"net_usdc":-1,"wakepurse":1,"hold":"%d"}`+"\n",
			lines-n, wallet, strings.Repeat("x", 100_000), n)
	}
	path := write(t, text.String())
	for _, hold := range []int{0, lines / 2, lines - 1} {
		_, added, err := jsonl.New(path).AppendOnce(t.Context(), cost(hold, 0))
		require.NoError(t, err)
		require.False(t, added)
	}
	require.FileExists(t, path+checkpoint.Suffix)
	s := jsonl.New(path)
	require.Equal(t, "300", lossBetween(t, s, 101, lines))
	summary, err := s.Summary(t.Context(), wallet, "")
	require.NoError(t, err)
	require.Equal(t, "-400", summary.Wallet.Net.String())
}
