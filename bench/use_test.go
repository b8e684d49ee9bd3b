//go:build integration

package bench_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// BenchmarkSkillUseAgainstGrep audits a home with 1 GB of transcripts, first with
// no state and then again, in turn with grep counting lines of the same files.
func BenchmarkSkillUseAgainstGrep(b *testing.B) {
	binary, home := testpeer.Binary(b), newUsedHome(b, 1_000_000_000)
	var first, again, grep []process
	var state string
	peak := 0.0
	for b.Loop() {
		state = b.TempDir()
		run := home.audit(b, binary, state)
		first, peak = append(first, run), max(peak, run.peakMiB)
		again = append(again, home.audit(b, binary, state))
		// The counts go to a pipe: grep stops at a file's first match if they go to /dev/null.
		run = measure(b, command(b, nil, "grep", append([]string{"-c", "SKILL.md"}, home.transcripts...)...))
		require.Equal(b, len(home.transcripts), bytes.Count(run.out, []byte("\n")))
		grep = append(grep, run)
	}
	home.disguise(b)
	home.audit(b, binary, state)

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(home.transcripts)), "files")
	b.ReportMetric(1000*median(first, wall), "audit-ms")
	b.ReportMetric(1000*median(again, wall), "repeat-ms")
	b.ReportMetric(1000*median(grep, wall), "grep-ms")
	b.ReportMetric(median(first, wall)/median(grep, wall), "times-grep")
	b.ReportMetric(median(first, cpu)/median(grep, cpu), "times-grep-cpu")
	b.ReportMetric(peak, "peak-MiB")
}

// usedHome is a home with 100 skills, of which Claude Code and Codex have used 60.
type usedHome struct {
	path        string
	transcripts []string
	want        map[string]skillUse // by folder

	rng    *rand.Rand
	prose  string // from which every text is cut; JSON needs no escapes for it
	now    time.Time
	nextID int
}

type skillUse struct {
	Folder   string    `json:"folder"`
	Uses     int       `json:"uses"`
	LastUsed time.Time `json:"last_used"`
}

const allSkills, usedSkills = 100, 60

func skillFolder(n int) string { return fmt.Sprintf("topic%02d", n) }

func (h *usedHome) root() string { return filepath.Join(h.path, ".claude", "skills") }

func (h *usedHome) audit(b *testing.B, binary, state string) process {
	run := measure(b, command(b, []string{"HOME=" + h.path}, binary, "skills", "audit", h.root(), "--json", "--dir", state))
	var report struct {
		Skills []skillUse `json:"skills"`
	}
	require.NoError(b, json.Unmarshal(run.out, &report))
	require.Len(b, report.Skills, allSkills)
	for _, got := range report.Skills {
		want := h.want[filepath.Base(got.Folder)]
		require.Equal(b, want.Uses, got.Uses, got.Folder)
		require.WithinDuration(b, want.LastUsed, got.LastUsed, 0, got.Folder)
	}
	run.out = nil
	return run
}

// disguise turns the uses of one skill into uses of an unused one, and keeps the
// size and time of each file. An audit that read them again would count those.
func (h *usedHome) disguise(b *testing.B) {
	for _, path := range h.transcripts {
		info, err := os.Stat(path)
		require.NoError(b, err)
		text, err := os.ReadFile(path)
		require.NoError(b, err)
		if used := []byte("/" + skillFolder(0)); bytes.Contains(text, used) {
			require.NoError(b, os.WriteFile(path, bytes.ReplaceAll(text, used, []byte("/"+skillFolder(usedSkills))), 0o600))
			require.NoError(b, os.Chtimes(path, info.ModTime(), info.ModTime()))
		}
	}
}

func newUsedHome(b *testing.B, size int) *usedHome {
	h := &usedHome{path: b.TempDir(), want: map[string]skillUse{}, rng: rand.New(rand.NewPCG(7, 8))}
	h.now = time.Now().UTC().AddDate(0, 0, -29).Truncate(time.Second)
	words := strings.Fields(`the a of to and in is that for with file test error return func if err != nil { } := ( ) // check
		value string Server Build Key next index max_size user_id read-only --flag skill make works package context because
		should result line change request config.go src/main.ts README.md 42 0x1f`)
	var prose strings.Builder
	for prose.Len() < 1<<20 {
		prose.WriteString(words[h.rng.IntN(len(words))] + " ")
	}
	h.prose = prose.String()
	save := func(path string, text []byte) {
		require.NoError(b, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(b, os.WriteFile(path, text, 0o600))
	}
	for n := range allSkills {
		name := skillFolder(n)
		save(filepath.Join(h.root(), name, "SKILL.md"), fmt.Appendf(nil, "---\nname: %s\ndescription: Does %s.\n---\nStep %d.\n", name, name, n))
	}
	require.NoError(b, os.Mkdir(filepath.Join(h.path, ".codex"), 0o700))
	require.NoError(b, os.Symlink(h.root(), filepath.Join(h.path, ".codex", "skills")))

	var text bytes.Buffer
	for n := 0; size > 0; n++ {
		text.Reset()
		path := filepath.Join(h.path, ".claude", "projects", fmt.Sprint("project", n%40), h.id()+".jsonl")
		session, turns := h.claudeSession, 1+int(70*h.rng.ExpFloat64())
		if n%2 == 1 {
			path = filepath.Join(h.path, ".codex", "sessions", h.now.Format("2006/01/02"), "rollout-"+h.id()+".jsonl")
			session = h.codexSession
		}
		session(&text, turns)
		save(path, text.Bytes())
		h.transcripts = append(h.transcripts, path)
		size -= text.Len()
	}
	return h
}

func (h *usedHome) id() string {
	h.nextID++
	return fmt.Sprintf("%08x-0000-4000-8000-%012x", h.rng.Uint32(), h.nextID)
}

// text is about size bytes of a JSON string, with escaped line ends and quotes.
func (h *usedHome) text(size int) string {
	var text strings.Builder
	for text.Len() < size {
		start := h.rng.IntN(len(h.prose) - 70)
		text.WriteString(h.prose[start:start+50] + `\"` + h.prose[start+50:start+60] + `\"\n`)
	}
	return text.String()
}

// output is what a tool printed, 2.5 KB on average.
func (h *usedHome) output() string { return h.text(int(2500 * h.rng.ExpFloat64())) }

func (h *usedHome) image() string {
	pixels := make([]byte, 1<<20)
	for i := range pixels {
		pixels[i] = byte(h.rng.Uint32())
	}
	return base64.StdEncoding.EncodeToString(pixels)
}

// use picks a skill, and books a use of it now.
func (h *usedHome) use() (name, dir string) {
	name = skillFolder(h.rng.IntN(usedSkills))
	h.want[name] = skillUse{name, h.want[name].Uses + 1, h.now}
	return name, filepath.Join(h.root(), name)
}

func (h *usedHome) claudeSession(w *bytes.Buffer, turns int) {
	line := func(kind, fields string) {
		fmt.Fprintf(w, `{"parentUuid":%q,"isSidechain":false,%s,"type":%q,"uuid":%q,"timestamp":%q,"userType":"external","cwd":"/srv/project","version":"2.1.358","gitBranch":"main"}`+"\n",
			h.id(), fields, kind, h.id(), h.now.Format(time.RFC3339))
	}
	call := func(id, tool, input, output string) {
		line("assistant", `"message":{"role":"assistant","content":[{"type":"tool_use","id":"`+id+`","name":"`+tool+`","input":`+input+`}],"stop_reason":"tool_use","usage":{"input_tokens":9,"cache_read_input_tokens":48211,"output_tokens":120}}`)
		line("user", `"message":{"role":"user","content":[{"tool_use_id":"`+id+`","type":"tool_result","content":"`+output+`","is_error":false}]},"toolUseResult":{"stdout":"`+output+`"}`)
	}
	var listing string
	var names []string
	for n := range allSkills {
		listing += "- " + skillFolder(n) + ": " + h.prose[n*200:][:200] + `\n`
		names = append(names, `"`+skillFolder(n)+`"`)
	}
	line("user", `"message":{"role":"user","content":"`+h.text(300)+`"}`)
	line("attachment", `"attachment":{"type":"skill_listing","content":"`+listing+`","isInitial":true,"names":[`+strings.Join(names, ",")+`]},"rendered":[{"content":"`+listing+`"}]`)
	line("api-request-shape", `"shape":{"tools":[{"name":"Skill","description":"`+h.text(40_000)+`"}]}`)
	for range turns {
		h.now = h.now.Add(10 * time.Second)
		switch id, kind := h.id(), h.rng.IntN(1000); {
		case kind < 30:
			name, dir := h.use()
			call(id, "Skill", `{"skill":"`+name+`"}`, "Launching skill: "+name)
			line("user", `"message":{"role":"user","content":[{"type":"text","text":"Base directory for this skill: `+dir+`\n\n`+h.text(6000)+`"}]},"isMeta":true,"sourceToolUseID":"`+id+`"`)
		case kind == 30:
			line("user", `"message":{"role":"user","content":[{"type":"image","source":{"type":"base64","data":"`+h.image()+`"}}]}`)
		default:
			line("assistant", `"message":{"role":"assistant","content":[{"type":"text","text":"`+h.text(300)+`"}]}`)
			call(id, "Bash", `{"command":"go test ./..."}`, h.output())
		}
	}
}

func (h *usedHome) codexSession(w *bytes.Buffer, turns int) {
	line := func(kind, payload string) {
		fmt.Fprintf(w, `{"timestamp":%q,"type":%q,"payload":{%s}}`+"\n", h.now.Format(time.RFC3339), kind, payload)
	}
	var listing string
	for n := range allSkills {
		listing += "- " + skillFolder(n) + ": " + h.prose[n*200:][:170] + " (file: r0/" + skillFolder(n) + `/SKILL.md)\n`
	}
	line("session_meta", `"id":"`+h.id()+`","cwd":"/srv/project","base_instructions":{"text":"`+h.text(20_000)+`"}`)
	line("response_item", `"type":"message","role":"developer","content":[{"type":"input_text","text":"<skills_instructions>\n### Available skills\n`+listing+`</skills_instructions>"}]`)
	line("world_state", `"full":true,"state":{"host_skills":{"body":"`+listing+`"}}`)
	for turn := range turns {
		h.now = h.now.Add(10 * time.Second)
		if turn%10 == 0 {
			line("turn_context", `"turn_id":"`+h.id()+`","cwd":"/srv/project","approval_policy":"never"`)
		}
		id, cmd, output := h.id(), "go test ./...", h.output()
		if h.rng.IntN(1000) < 30 {
			_, dir := h.use()
			cmd, output = "sed -n 1,200p "+dir+"/SKILL.md", h.text(6000)
		}
		line("response_item", `"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"`+cmd+`\"}","call_id":"`+id+`"`)
		line("event_msg", `"type":"item_completed","item":{"type":"CommandExecution","id":"`+id+`","command":["/bin/bash","-lc","`+cmd+`"],"cwd":"file:///srv/project","aggregated_output":"`+output+`","exit_code":0}`)
		line("response_item", `"type":"function_call_output","call_id":"`+id+`","output":"`+output+`"`)
		line("event_msg", `"type":"token_count","info":{"total_token_usage":{"input_tokens":48211,"cached_input_tokens":40000,"output_tokens":120}}`)
	}
}
