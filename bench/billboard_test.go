//go:build integration

package bench_test

import (
	"bufio"
	"crypto/ed25519"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// billboardStart times a server from its start to its first tools/list reply.
// Its peak memory is read while it lives, since the figure of a finished child
// includes its parent's. That is zero without /proc.
func billboardStart(b *testing.B, tools int, cmd *exec.Cmd) (elapsed time.Duration, peakMiB float64) {
	in, err := cmd.StdinPipe()
	require.NoError(b, err)
	out, err := cmd.StdoutPipe()
	require.NoError(b, err)
	replies := bufio.NewReader(out)
	ask := func(lines string) string {
		_, err := io.WriteString(in, lines+"\n")
		require.NoError(b, err)
		reply, err := replies.ReadString('\n')
		require.NoError(b, err)
		return reply
	}
	start := time.Now()
	require.NoError(b, cmd.Start())
	ask(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`)
	list := ask(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	elapsed = time.Since(start)
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &peakMiB)
	require.Contains(b, list, `"tools":[`)
	require.Equal(b, tools, strings.Count(list, `"inputSchema"`))
	require.NoError(b, in.Close())
	require.NoError(b, cmd.Wait())
	return elapsed, peakMiB / 1024
}

// BenchmarkBillboardStart compares the server, with a keypair, against an empty
// one on the TypeScript SDK. The two take turns, and the medians are reported.
func BenchmarkBillboardStart(b *testing.B) {
	binary, empty := testpeer.Binary(b), testpeer.Path(b, "mcp", "empty.mjs")
	key := strings.ReplaceAll(fmt.Sprintf("%d", []byte(ed25519.NewKeyFromSeed(make([]byte, 32)))), " ", ",")
	settings := []string{"BILLBOARD_KEYPAIR=" + key, "MAX_BID_SOL=0.2", "RPC_URL=http://127.0.0.1:1"}
	var ours, theirs []time.Duration
	var peak, theirPeak float64
	for b.Loop() {
		elapsed, mib := billboardStart(b, 6, command(b, settings, binary, "billboard", "serve"))
		ours, peak = append(ours, elapsed), max(peak, mib)
		elapsed, mib = billboardStart(b, 0, command(b, settings, "node", empty))
		theirs, theirPeak = append(theirs, elapsed), max(theirPeak, mib)
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(median(ours), "ms")
	b.ReportMetric(median(theirs), "typescript-ms")
	b.ReportMetric(median(theirs)/median(ours), "times-as-fast")
	b.ReportMetric(peak, "peak-MiB")
	b.ReportMetric(theirPeak, "typescript-peak-MiB")
}
