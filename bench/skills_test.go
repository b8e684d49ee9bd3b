//go:build integration

package bench_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// skillsAudit is a first audit, with every draft, and checks what it found.
func skillsAudit(b *testing.B, binary, library string, count, exact, leastMerges, mostMerges int) process {
	run := measure(b, command(b, nil, binary, "skills", "audit", library, "--json", "--dir", b.TempDir()))
	var report struct {
		Count  int        `json:"count"`
		Exact  []struct{} `json:"exact_groups"`
		Merges []struct{} `json:"merge_proposals"`
	}
	require.NoError(b, json.Unmarshal(run.out, &report))
	require.Equal(b, []int{count, exact}, []int{report.Count, len(report.Exact)})
	require.GreaterOrEqual(b, len(report.Merges), leastMerges)
	require.LessOrEqual(b, len(report.Merges), mostMerges)
	run.out = nil
	return run
}

// BenchmarkSkillsAgainstJscpd audits the real library in turn with jscpd, a
// general clone finder.
func BenchmarkSkillsAgainstJscpd(b *testing.B) {
	binary, library := testpeer.Binary(b), testpeer.Shared(b, "skills/library")
	jscpd := testpeer.Path(b, "jscpd", "node_modules/.bin/jscpd")
	var ours, theirs []process
	for b.Loop() {
		ours = append(ours, skillsAudit(b, binary, library, 105, 8, 21, 24))
		run := measure(b, command(b, nil, jscpd, library))
		require.Contains(b, string(run.out), "Clone found")
		theirs = append(theirs, run)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*median(ours, wall), "audit-ms")
	b.ReportMetric(1000*median(theirs, wall), "jscpd-ms")
	b.ReportMetric(median(theirs, wall)/median(ours, wall), "times-as-fast")
	b.ReportMetric(median(theirs, cpu)/median(ours, cpu), "times-less-cpu")
}

// BenchmarkSkillsGrowth audits 1,000 and 10,000 made-up skills.
func BenchmarkSkillsGrowth(b *testing.B) {
	binary := testpeer.Binary(b)
	libraries := map[int]string{1000: skillsLibrary(b, 1000), 10_000: skillsLibrary(b, 10_000)}
	runs, peak := map[int][]process{}, 0.0
	for b.Loop() {
		for n, library := range libraries {
			run := skillsAudit(b, binary, library, n, n/40, n/20, n/20)
			runs[n], peak = append(runs[n], run), max(peak, run.peakMiB)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(runs[10_000], wall), "s-for-10k")
	b.ReportMetric(median(runs[10_000], wall)/median(runs[1000], wall), "growth")
	b.ReportMetric(median(runs[10_000], cpu)/median(runs[1000], cpu), "cpu-growth")
	b.ReportMetric(peak, "peak-MiB")
}

// skillsLibrary writes n skills of real size, about 7 KB, in words as unevenly
// used as real ones. A quarter are vendors on one template, one in twenty is an
// edited copy and one in forty an exact one.
func skillsLibrary(b *testing.B, n int) string {
	rng := rand.New(rand.NewPCG(5, 6))
	zipf := rand.NewZipf(rng, 1.1, 3, 50_000)
	sentence := func(words int) string {
		var s strings.Builder
		for range words {
			fmt.Fprintf(&s, " w%x", zipf.Uint64()*977)
		}
		return s.String()[1:]
	}
	sections := func(count int, subject string) (body string) {
		for range count {
			body += fmt.Sprintf("\n## %s\n\n%s %s %s.\n\n- %s\n- %s\n", sentence(3), sentence(20), subject, sentence(30), sentence(20), sentence(20))
		}
		return body
	}
	skill := func(name, description, body string) string {
		return fmt.Sprintf("---\nname: %s\ndescription: %s\nlicense: MIT\n---\n\n# %s\n%s", name, description, name, body)
	}
	template := skill("VENDOR-automation", "Automate VENDOR tasks through the gateway.", sections(12, "VENDOR"))
	dir, previous := b.TempDir(), ""
	for i := range n {
		name := fmt.Sprintf("topic%d", i)
		text := skill(name, sentence(25), sections(4+rng.IntN(17), name))
		switch {
		case i%4 == 0:
			text = strings.ReplaceAll(template, "VENDOR", fmt.Sprintf("vendor%d", i))
		case i%20 == 2:
			text = previous[:len(previous)*2/3] + "\n" + sections(3, "more")
		case i%40 == 7:
			text = previous
		}
		folder := filepath.Join(dir, fmt.Sprintf("s%05d", i))
		require.NoError(b, os.Mkdir(folder, 0o755))
		require.NoError(b, os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte(text), 0o644))
		previous = text
	}
	return dir
}
