package bench_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// liftRows writes n rows for ten roles, with so many trials in each arm of a
// task. Every task is new, which is the most that n rows can make the scorer hold.
func liftRows(b *testing.B, format string, n, trials int) string {
	path := filepath.Join(b.TempDir(), "rows."+format)
	f, err := os.Create(path)
	require.NoError(b, err)
	w, random := bufio.NewWriter(f), rand.New(rand.NewPCG(1, 1))
	row := `{"run_id":"run-%032d","ts":1790000000,"agent_role":"role-%d","repo":"repo","task_id":"task-%d","variant":"%s","skill_ids":%s,"model":"model","correctness":%d,"regressions":0,"latency_ms":%d,"input_tokens":5000,"output_tokens":700,"cost_usd":0.0%d,"failed":0,"notes":null}` + "\n"
	skills := []string{"null", `"[\"pytest\"]"`}
	if format == "csv" {
		fmt.Fprintln(w, "run_id,ts,agent_role,repo,task_id,variant,skill_ids,model,correctness,regressions,latency_ms,input_tokens,output_tokens,cost_usd,failed,notes")
		row, skills = "run-%032d,1790000000,role-%d,repo,task-%d,%s,%s,model,%d,0,%d,5000,700,0.0%d,0,\n", []string{"", `"[""pytest""]"`}
	}
	for i := range n {
		task := i / (2 * trials)
		fmt.Fprintf(w, row, i, task%10, task, []string{"baseline", "skill"}[i%2], skills[i%2], random.IntN(2), random.IntN(90000), random.IntN(999))
	}
	require.NoError(b, w.Flush())
	require.NoError(b, f.Close())
	return path
}

// liftScore gives the CPU seconds and the peak MiB of scoring a file.
func liftScore(b *testing.B, binary, path string, rows int) (seconds, mib float64) {
	run := measure(b, command(b, nil, binary, "--dir", b.TempDir(), "lift", "score", path, "--json"))
	require.True(b, strings.Contains(string(run.out), fmt.Sprintf(`"trials":%d,`, rows)))
	return run.cpu.Seconds(), run.peakMiB
}

// BenchmarkLiftScore compares 1,000,000 rows with 100,000. The targets are at
// most 12 times the time, in under 300 MiB.
func BenchmarkLiftScore(b *testing.B) {
	binary := testpeer.Binary(b)
	for _, c := range []struct {
		format string
		trials int
	}{{"jsonl", 5}, {"jsonl", 1}, {"csv", 5}} {
		b.Run(fmt.Sprintf("%s/trials=%d", c.format, c.trials), func(b *testing.B) {
			small, large := liftRows(b, c.format, 100_000, c.trials), liftRows(b, c.format, 1_000_000, c.trials)
			for b.Loop() {
				short, _ := liftScore(b, binary, small, 100_000)
				long, mib := liftScore(b, binary, large, 1_000_000)
				b.ReportMetric(long/short, "x-of-100k")
				b.ReportMetric(long, "cpu-s")
				b.ReportMetric(mib, "peak-MiB")
			}
		})
	}
}

// BenchmarkLiftD1Requests counts the requests that take 500 rows to an empty
// database. The target is at most two.
func BenchmarkLiftD1Requests(b *testing.B) {
	var requests, rows atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Batch []struct {
				Params []string `json:"params"`
			} `json:"batch"`
		}
		if requests.Add(1); json.UnmarshalRead(r.Body, &body) != nil || len(body.Batch) == 0 {
			http.Error(w, "expected a batch", http.StatusBadRequest)
			return
		}
		rows.Add(int64(strings.Count(fmt.Sprint(body), `"run-`)))
		fmt.Fprintf(w, `{"success":true,"result":[{}%s]}`, strings.Repeat(",{}", len(body.Batch)-1))
	}))
	defer server.Close()
	binary, file := testpeer.Binary(b), liftRows(b, "jsonl", 500, 5)
	for b.Loop() {
		settings := []string{"CLOUDFLARE_API_BASE_URL=" + server.URL, "CLOUDFLARE_ACCOUNT_ID=a", "CLOUDFLARE_API_TOKEN=token", "WAKEPURSE_LIFT_D1_DATABASE=d"}
		require.NoError(b, command(b, settings, binary, "--dir", b.TempDir(), "lift", "import", file).Run())
		require.EqualValues(b, 500, rows.Swap(0))
		b.ReportMetric(float64(requests.Swap(0)), "requests")
	}
}
