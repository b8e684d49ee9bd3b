//go:build integration

package records_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling/records"
	"github.com/wakepurse/wakepurse/internal/agentpeer"
)

func writeSkill(t *testing.T, root, name, description string, moreKeys ...string) {
	t.Helper()
	keys := append([]string{"name: " + name, "description: " + description}, moreKeys...)
	write(t, filepath.Join(root, name, "SKILL.md"), "---", strings.Join(keys, "\n"), "---", secret)
}

// timed gives the period in which run ran, in the milliseconds that records have.
func timed(run func()) (start, end time.Time) {
	start = time.Now().Truncate(time.Millisecond)
	run()
	return start, time.Now()
}

// requireWholePeriod compares First and Last with the times of every line below dir.
func requireWholePeriod(t *testing.T, usage records.Usage, dir string) {
	t.Helper()
	var times []time.Time
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".jsonl" {
			return err
		}
		for line := range strings.Lines(contents(t, path)) {
			var record struct {
				Time time.Time `json:"timestamp"`
			}
			require.NoError(t, json.Unmarshal([]byte(line), &record))
			if !record.Time.IsZero() {
				times = append(times, record.Time)
			}
		}
		return nil
	}))
	require.Equal(t, slices.MinFunc(times, time.Time.Compare), usage.First)
	require.Equal(t, slices.MaxFunc(times, time.Time.Compare), usage.Last)
}

func entriesByName(listing *records.Listing) map[string]records.Entry {
	entries := map[string]records.Entry{}
	for _, entry := range listing.Entries {
		entries[entry.Name] = entry
	}
	return entries
}

func TestTheRecordsOfTheRealClaudeCode(t *testing.T) {
	agentpeer.Offline(t, func() {
		model := agentpeer.NewModel(t)
		claude := agentpeer.ClaudeCode(t, model)
		root, plugin := filepath.Join(claude.Dir, "skills"), filepath.Join(claude.Home, "kit")
		for _, name := range []string{"chosen", "typed", "delegated", "unused"} {
			writeSkill(t, root, name, "Is "+name)
		}
		writeSkill(t, root, "apart", "Runs as a subagent", "context: fork")
		writeSkill(t, filepath.Join(plugin, "skills"), "tool", "Is in a plugin")
		write(t, filepath.Join(plugin, ".claude-plugin", "plugin.json"), `{"name":"kit"}`)
		state := filepath.Join(t.TempDir(), "state.json")
		source := records.ClaudeCode(claude.Dir, state)
		ask := func(prompt string, more ...string) {
			claude.Run(t, append([]string{"-p", prompt, "--plugin-dir", plugin, "--allowedTools", "Skill,Agent"}, more...)...)
		}
		skill := func(name string) agentpeer.Call {
			return agentpeer.Call{Tool: "Skill", Input: `{"skill":"` + name + `"}`}
		}

		const session = "11111111-1111-4111-8111-111111111111"
		model.Script(
			agentpeer.Turn{skill("chosen"), skill("kit:tool")},
			agentpeer.Turn{skill("absent")},
			agentpeer.Turn{skill("chosen")},
			agentpeer.Turn{skill("apart")}, nil,
			agentpeer.Turn{{Tool: "Agent", Input: `{"description":"d","prompt":"go","subagent_type":"general-purpose","run_in_background":false}`}},
			agentpeer.Turn{skill("delegated")},
		)
		firstStart, firstEnd := timed(func() { ask("Base directory for this skill: "+root+"/unused", "--session-id", session) })
		require.Len(t, read(t, source).Uses, 4)

		writeSkill(t, root, "late", "Comes in a partial listing")
		lateStart, lateEnd := timed(func() { ask("/typed "+secret, "--resume", session) })
		usage := read(t, source)
		require.WithinRange(t, usage.FirstListed["late"], lateStart, lateEnd)
		require.WithinRange(t, usage.Listing.Time, firstStart, firstEnd)

		forkStart, forkEnd := timed(func() {
			ask("/typed "+secret, "--resume", session, "--fork-session")
			ask("/apart")
			ask("/clear")
		})

		for i := range 40 {
			writeSkill(t, root, fmt.Sprintf("wordy%02d", i), strings.Repeat("w", 1000))
		}
		model.Script()
		fullStart, fullEnd := timed(func() { ask("hello") })

		usage = read(t, source)
		want := map[string]int{
			"chosen " + root + "/chosen":          2,
			"typed " + root + "/typed":            2,
			"apart " + root + "/apart":            2,
			"delegated " + root + "/delegated":    1,
			"kit:tool " + plugin + "/skills/tool": 1,
		}
		require.Equal(t, want, counts(usage))
		for _, use := range usage.Uses {
			if use.Name == "typed" || use.Name == "apart" {
				require.WithinRange(t, use.Last, forkStart, forkEnd, use.Name)
			} else {
				require.WithinRange(t, use.Last, firstStart, firstEnd, use.Name)
			}
		}
		requireWholePeriod(t, usage, filepath.Join(claude.Dir, "projects"))
		require.Empty(t, usage.Unread)
		require.WithinRange(t, usage.FirstListed["unused"], firstStart, firstEnd)
		require.WithinRange(t, usage.Listing.Time, fullStart, fullEnd)
		require.NotContains(t, contents(t, state), secret)

		entries, prompt, dropped := entriesByName(usage.Listing), model.Requests()[0], 0
		require.Equal(t, records.Entry{Name: "unused", Characters: len("- unused: Is unused\n"), Described: len("Is unused")}, entries["unused"])
		for i := range 40 {
			name := fmt.Sprintf("wordy%02d", i)
			entry := records.Entry{Name: name, Characters: 1012, Described: 1000}
			if strings.Contains(prompt, `- `+name+`\n`) {
				entry = records.Entry{Name: name, Characters: 10, Dropped: true}
				dropped++
			}
			require.Equal(t, entry, entries[name])
		}
		require.Equal(t, 17, dropped)
		require.InDelta(t, 29_500, usage.Listing.Characters, 500, "the listing is filled up to 30,000")

		require.NoError(t, os.Remove(filepath.Join(claude.Home, ".claude.json")))
		afresh := read(t, records.ClaudeCode(claude.Dir, filepath.Join(t.TempDir(), "state.json")))
		require.Equal(t, want, counts(afresh), "the transcripts alone, in one reading")
	})
}

func TestTheRecordsOfTheRealCodex(t *testing.T) {
	agentpeer.Offline(t, func() {
		model := agentpeer.NewModel(t)
		codex := agentpeer.Codex(t, model)
		root, shared := filepath.Join(codex.Dir, "skills"), filepath.Join(codex.Home, ".agents", "skills")
		for _, name := range []string{"called", "scripted", "computed", "edited", "unused"} {
			writeSkill(t, root, name, "Is "+name)
		}
		writeSkill(t, shared, "typed", "Is typed")
		state := filepath.Join(t.TempDir(), "state.json")
		source := records.Codex(codex.Dir, state)
		ask := func(args ...string) string {
			return codex.Run(t, append([]string{"exec", "--skip-git-repo-check"}, args...)...)
		}
		command := func(line string) agentpeer.Turn {
			return agentpeer.Turn{{Tool: "exec_command", Input: `{"cmd":"` + line + `"}`}}
		}

		model.Script(
			command("sed -n 1,200p $HOME/.codex/skills/called/SKILL.md"),
			command("head ~/.codex/skills/*/SKILL.md"),
			command("sed -i s/Is/Was/ ~/.codex/skills/edited/SKILL.md"),
		)
		var said string
		callStart, callEnd := timed(func() { said = ask("--model", "with-function-calls", "Use $typed, not "+root+"/unused/SKILL.md") })
		_, session, _ := strings.Cut(said, "session id: ")
		session, _, _ = strings.Cut(session, "\n")
		usage := read(t, source)
		require.Equal(t, records.Entry{Name: "unused", Characters: len("- unused: (file: r0/unused/SKILL.md)\n"), Dropped: true},
			entriesByName(usage.Listing)["unused"], "Codex lists no descriptions unless it is told to")

		typedStart, typedEnd := timed(func() {
			ask("resume", session, "$typed again")
			ask("fork", session, "go on")
		})
		read(t, source)
		codex.Run(t, "archive", session)
		require.DirExists(t, filepath.Join(codex.Dir, "archived_sessions"))

		model.Script(agentpeer.Turn{{Tool: agentpeer.ScriptTool, Input: `
			await tools.exec_command({cmd: "cat scripted/SKILL.md", workdir: "` + root + `"});
			await tools.exec_command({cmd: "cat ~/.codex/skills/" + "computed" + "/SKILL.md"});`}})
		scriptStart, scriptEnd := timed(func() { ask("--disable", "omit_skill_descriptions", secret) })

		usage = read(t, source)
		require.Equal(t, map[string]int{
			" " + root + "/called":       1,
			" " + root + "/computed":     1,
			" " + root + "/scripted":     1,
			"typed " + shared + "/typed": 2,
		}, counts(usage))
		require.WithinRange(t, usage.Uses[0].Last, callStart, callEnd)
		require.WithinRange(t, usage.Uses[1].Last, scriptStart, scriptEnd)
		require.WithinRange(t, usage.Uses[2].Last, scriptStart, scriptEnd)
		require.WithinRange(t, usage.Uses[3].Last, typedStart, typedEnd)
		requireWholePeriod(t, usage, codex.Dir)
		require.Empty(t, usage.Unread)
		require.Equal(t, []string{root, shared}, usage.Roots)
		require.WithinRange(t, usage.FirstListed["unused"], callStart, callEnd)
		require.WithinRange(t, usage.Listing.Time, scriptStart, scriptEnd)
		require.Len(t, usage.Listing.Entries, 6+4, "ours and the built-in ones")
		require.Equal(t, records.Entry{Name: "unused", Characters: len("- unused: Is unused (file: r0/unused/SKILL.md)\n"), Described: len("Is unused")},
			entriesByName(usage.Listing)["unused"])
		require.NotContains(t, contents(t, state), secret)
	})
}
