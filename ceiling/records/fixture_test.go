package records_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling/records"
)

// secret stands in every text of a record.
const secret = "private-words"

// home is a made-up home folder with the records of one runtime.
type home struct {
	records.Source
	path       string
	transcript string // a place for one
	state      string
}

func claudeHome(t *testing.T) home {
	path, state := t.TempDir(), filepath.Join(t.TempDir(), "state.json")
	return home{records.ClaudeCode(filepath.Join(path, ".claude"), state), path, filepath.Join(path, ".claude/projects/p/a.jsonl"), state}
}

func codexHome(t *testing.T) home {
	path, state := t.TempDir(), filepath.Join(t.TempDir(), "state.json")
	return home{records.Codex(filepath.Join(path, ".codex"), state), path, filepath.Join(path, ".codex/sessions/2026/03/01/rollout-a.jsonl"), state}
}

// beside is the path of another transcript.
func (h home) beside(name string) string { return filepath.Join(filepath.Dir(h.transcript), name) }

func write(t *testing.T, path string, lines ...string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

func appendText(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	require.NoError(t, err)
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func read(t *testing.T, source records.Source) records.Usage {
	t.Helper()
	usage, err := source.Read(t.Context())
	require.NoError(t, err)
	return usage
}

// counts is keyed by "NAME DIR".
func counts(usage records.Usage) map[string]int {
	all := map[string]int{}
	for _, use := range usage.Uses {
		all[use.Name+" "+use.Dir] += use.Count
	}
	return all
}

func minute(n int) time.Time { return time.Date(2026, 3, 1, 0, n, 0, 0, time.UTC) }

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}

// The lines of Claude Code. Each takes the minute at which it was written.

func claudeLine(at int, kind, fields string) string {
	return fmt.Sprintf(`{"parentUuid":"p",%s,"type":%q,"uuid":"u%d","timestamp":%q,"cwd":"/srv"}`, fields, kind, at, minute(at).Format(time.RFC3339))
}

func chat(at int, text string) string {
	return claudeLine(at, "user", `"message":{"role":"user","content":`+quote(text)+`}`)
}

func typed(at int, name string) string {
	return chat(at, "<command-message>"+name+"</command-message>\n<command-name>/"+name+"</command-name>\n<command-args>"+secret+"</command-args>")
}

func skillCall(at int, id, name string) string {
	return claudeLine(at, "assistant", fmt.Sprintf(`"message":{"content":[{"type":"tool_use","id":%q,"name":"Skill","input":{"skill":%q,"args":%q}}]}`, id, name, secret))
}

func result(at int, id, text string, isError bool) string {
	return claudeLine(at, "user", fmt.Sprintf(`"message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":%s,"is_error":%t}]}`, id, quote(text), isError))
}

func meta(at int, id, text string) string {
	return claudeLine(at, "user", fmt.Sprintf(`"message":{"content":[{"type":"text","text":%s}]},"isMeta":true,"sourceToolUseID":%q`, quote(text), id))
}

func skillText(at int, id, dir string) string {
	return meta(at, id, "Base directory for this skill: "+dir+"\n\n"+secret)
}

// chosen is the three lines of a whole use of /s/NAME.
func chosen(at int, name string) string {
	id := fmt.Sprint("toolu_", at)
	return skillCall(at, id, name) + "\n" + result(at, id, "Launching skill: "+name, false) + "\n" + skillText(at, id, "/s/"+name)
}

func claudeListing(at int, isInitial bool, content, names string) string {
	return claudeLine(at, "attachment", fmt.Sprintf(`"attachment":{"type":"skill_listing","content":%s,"isInitial":%t,"names":[%s]}`, quote(content), isInitial, names))
}

// The lines of Codex.

func codexLine(at int, kind, payload string) string {
	return fmt.Sprintf(`{"timestamp":%q,"type":%q,"payload":{%s}}`, minute(at).Format(time.RFC3339), kind, payload)
}

func sessionStart(at int) string { return codexLine(at, "session_meta", `"id":"s","cwd":"/srv"`) }

func message(at int, role, text string) string {
	return codexLine(at, "response_item", fmt.Sprintf(`"type":"message","role":%q,"content":[{"type":"input_text","text":%s}]`, role, quote(text)))
}

func mention(at int, name string) string {
	return message(at, "user", "<skill>\n<name>"+name+"</name>\n<path>/s/"+name+"/SKILL.md</path>\n"+secret+"\n</skill>")
}

func functionCall(at int, tool, arguments string) string {
	return codexLine(at, "response_item", fmt.Sprintf(`"type":"function_call","name":%q,"arguments":%s,"call_id":"call_1"`, tool, quote(arguments)))
}

func command(at int, line string) string {
	return functionCall(at, "exec_command", `{"cmd":`+quote(line)+`}`)
}

func script(at int, text string) string {
	return codexLine(at, "response_item", `"type":"custom_tool_call","call_id":"call_1","name":"exec","input":`+quote(text))
}

func commandEvent(at int, id, workDir, line string) string {
	return codexLine(at, "event_msg", fmt.Sprintf(`"type":"item_completed","item":{"type":"CommandExecution","id":%q,"command":["/bin/bash","-lc",%s],"cwd":"file://%s","aggregated_output":%q}`, id, quote(line), workDir, secret))
}

func codexListing(at int, entries string) string {
	return message(at, "developer", "<skills_instructions>\n## Skills\n### Skill roots\n- `r0` = `/s`\n### Available skills\n"+entries+"</skills_instructions>")
}

// story is some lines of a transcript, and the counts that they give.
type story struct {
	lines []string
	want  map[string]int
}

// check reads a story whole, as another program would save it, and line by line.
func (s story) check(t *testing.T, newHome func(*testing.T) home) {
	lines := strings.Split(strings.Join(s.lines, "\n"), "\n")
	if s.want == nil {
		s.want = map[string]int{}
	}
	h := newHome(t)
	write(t, h.transcript, lines...)
	require.Equal(t, s.want, counts(read(t, h)))
	write(t, h.beside("copy.jsonl"), lines...)
	require.Equal(t, s.want, counts(read(t, h)), "with a copy")

	h = newHome(t)
	write(t, h.transcript)
	for _, line := range lines {
		value := jsontext.Value(line)
		require.NoError(t, value.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true), jsontext.ReorderRawObjects(true), jsontext.EscapeForHTML(true)))
		appendText(t, h.transcript, string(value)+"\r\n")
		read(t, h)
		require.NotContains(t, contents(t, h.state), secret)
	}
	require.Equal(t, s.want, counts(read(t, h)), "in another spelling, line by line")
}
