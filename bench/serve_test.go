package bench_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/apitest"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// served is `wakepurse serve` on some books.
type served struct {
	*apitest.Client
	pid, calls int
}

// serve has the same settings as purse.
func (k *books) serve(b *testing.B, wakeEvery string) *served {
	const token = "the-benchmarks-token"
	port := testpeer.FreePort(b)
	cmd := command(b, []string{
		"WAKEPURSE_WALLET=" + spender.Wallet, "WAKEPURSE_CAP_USDC=1000000000", "WAKEPURSE_ENV_FILE=" + os.DevNull, "PM_KILL_SWITCH=" + filepath.Join(k.dir, "KILL"),
		"WAKEPURSE_DIR=" + k.dir, "WAKEPURSE_SERVE_TOKEN=" + token, "BASE_RPC_URL=http://127.0.0.1:1",
	}, testpeer.Binary(b), "serve", "--listen", fmt.Sprint("127.0.0.1:", port), "--wake-every", wakeEvery)
	testpeer.Serve(b, cmd, port)
	return &served{Client: apitest.New(b, fmt.Sprint("http://127.0.0.1:", port), token), pid: cmd.Process.Pid}
}

func (s *served) call(b *testing.B) time.Duration {
	s.calls++
	start := time.Now()
	for _, step := range [][2]string{
		{"POST /v1/holds", fmt.Sprintf(`{"key":"%d","amount_usdc":"1"}`, s.calls)},
		{fmt.Sprintf("POST /v1/holds/%d/settle", s.calls), `{"cost_usdc":"1"}`},
	} {
		reply, err := s.Try(step[0], step[1])
		require.NoError(b, err)
		require.Equal(b, http.StatusOK, reply.Status, reply.Body)
	}
	return time.Since(start)
}

// memoryMiB is a figure of Linux's, such as VmRSS.
func (s *served) memoryMiB(b *testing.B, name string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	require.NoError(b, err)
	kiB, err := strconv.ParseFloat(string(regexp.MustCompile(name + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	return kiB / 1024
}

// BenchmarkServeCall times a reserve and a settle over HTTP and in this process, in turns.
func BenchmarkServeCall(b *testing.B) {
	own := settledBooks(b, 100)
	purse, server := own.purse(b), settledBooks(b, 100).serve(b, "1h")
	own.call(b, purse)
	server.call(b)
	var inProcess, overHTTP time.Duration
	for b.Loop() {
		inProcess += own.call(b, purse)
		overHTTP += server.call(b)
	}
	msEach := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(b.N) }
	b.ReportMetric(msEach(inProcess), "in-process-ms")
	b.ReportMetric(msEach(overHTTP-inProcess), "more-ms")
	b.ReportMetric(overHTTP.Seconds()/inProcess.Seconds(), "http/in-process")
}

// BenchmarkServeMemory makes 200,000 holds, with a wake every ten seconds.
func BenchmarkServeMemory(b *testing.B) {
	for b.Loop() {
		server := settledBooks(b, 0).serve(b, "10s")
		for _, holds := range []int{20_000, 50_000, 100_000, 150_000, 200_000} {
			for server.calls < holds {
				server.call(b)
			}
			b.ReportMetric(server.memoryMiB(b, "VmRSS"), fmt.Sprintf("MiB-at-%03dk", holds/1000))
		}
		b.ReportMetric(server.memoryMiB(b, "VmHWM"), "peak-MiB")
	}
}
