package records_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling/records"
)

func TestClaudeCodeCountsEachUseOnce(t *testing.T) {
	const heading = "Base directory for this skill: /s/pdf"
	once, twice := map[string]int{"pdf /s/pdf": 1}, map[string]int{"pdf /s/pdf": 2}
	for name, s := range map[string]story{
		"chosen":              {[]string{chosen(1, "pdf")}, once},
		"typed":               {[]string{typed(1, "pdf"), skillText(1, "", "/s/pdf")}, once},
		"a text with no call": {[]string{skillText(1, "", "/s/pdf")}, once},
		"a call with no text": {[]string{skillCall(1, "a", "pdf"), result(1, "a", "ok", false)}, map[string]int{"pdf ": 1}},
		"a call that failed":  {[]string{skillCall(1, "a", "pdf"), result(1, "a", "Unknown skill", true)}, nil},
		"another tool failed": {[]string{skillCall(1, "a", "pdf"), result(1, "b", "no", true), skillText(1, "a", "/s/pdf")}, once},
		"a built-in command":  {[]string{typed(1, "clear"), meta(1, "", "<local-command-caveat>")}, nil},
		"chosen again": {[]string{
			chosen(1, "pdf"), skillCall(2, "b", "pdf"), result(2, "b", "ok", false), meta(2, "b", "Skill /pdf is already loaded above; instructions unchanged."),
		}, twice},
		"typed again": {[]string{
			chosen(1, "pdf"), typed(2, "pdf"), meta(2, "", "Skill /pdf is already loaded above; instructions unchanged."),
		}, twice},
		"two at once, with no ids on their texts": {[]string{
			skillCall(1, "a", "pdf"), skillCall(1, "b", "kit:lint"), skillText(2, "", "/s/pdf"), skillText(3, "", "/kit/lint"),
		}, map[string]int{"pdf /s/pdf": 1, "kit:lint /kit/lint": 1}},
		"by the name in its frontmatter": {[]string{
			skillCall(1, "a", "reader"), skillText(1, "a", "/s/pdf"), typed(2, "reader"), skillText(2, "", "/s/pdf"),
		}, twice},
		"one name in two folders": {[]string{
			chosen(1, "pdf"), typed(2, "pdf"), skillText(2, "", "/project/pdf"),
		}, map[string]int{"pdf /s/pdf": 1, "pdf /project/pdf": 1}},
		"listed": {[]string{claudeListing(1, true, "- pdf: "+secret, `"pdf"`)}, nil},
		"quoted": {[]string{
			chat(1, heading), chat(2, chosen(2, "pdf")), result(3, "a", heading, false), meta(4, "", "See: "+heading),
			claudeLine(5, "assistant", `"message":{"content":[{"type":"text","text":"`+heading+`"}]}`),
		}, nil},
		"repeated in a record of the request": {[]string{
			chosen(1, "pdf"), strings.Replace(skillCall(2, "b", "pdf"), `"assistant"`, `"api-request-blob"`, 1),
		}, once},
	} {
		t.Run(name, func(t *testing.T) { s.check(t, claudeHome) })
	}
}

func TestASkillThatRunsAsASubagentIsOneUse(t *testing.T) {
	h := claudeHome(t)
	forked := strings.Replace(result(3, "a", "done", false), `"cwd"`, `"toolUseResult":{"status":"forked","agentId":"x"},"cwd"`, 1)
	write(t, h.transcript, skillCall(1, "a", "pdf"), forked)
	first := strings.Replace(skillText(2, "", "/s/pdf"), `"parentUuid":"p"`, `"parentUuid":null,"agentId":"x"`, 1)
	write(t, h.beside("a/subagents/agent-x.jsonl"), first, chosen(3, "lint"))
	require.Equal(t, []records.Use{
		{Name: "lint", Dir: "/s/lint", Count: 1, Last: minute(3)},
		{Name: "pdf", Dir: "/s/pdf", Count: 1, Last: minute(1)},
	}, read(t, h).Uses)
}

func TestClaudeCodesListingIsTheNewestFullOne(t *testing.T) {
	h := claudeHome(t)
	const content = "- pdf: Läser\n- step: one\n- kit:lint\n- folder (other): Two\n- cut (short)"
	write(t, h.transcript,
		chat(1, "hello"),
		claudeListing(5, true, content, `"pdf","kit:lint","folder","cut"`),
		claudeListing(6, false, "- late: New", `"late"`),
		strings.Replace(claudeListing(7, true, "- pdf", `"pdf"`), `"cwd"`, `"isSidechain":true,"cwd"`, 1),
		chat(9, "bye"), `{"type":"last-prompt"}`,
	)
	write(t, h.beside("z.jsonl"), claudeListing(2, true, "- pdf: Old\n- gone: Old", ""))
	usage := read(t, h)
	require.Equal(t, &records.Listing{Time: minute(5), Characters: 72, Entries: []records.Entry{
		{Name: "pdf", Characters: 25, Described: 17},
		{Name: "kit:lint", Characters: 11, Dropped: true},
		{Name: "folder", Characters: 22, Described: 3},
		{Name: "cut", Characters: 14, Dropped: true},
	}}, usage.Listing)
	require.Equal(t, minute(2), usage.FirstListed["pdf"])
	require.Equal(t, minute(2), usage.FirstListed["gone"])
	require.Equal(t, minute(6), usage.FirstListed["late"])
	require.Equal(t, minute(1), usage.First)
	require.Equal(t, minute(9), usage.Last)
	require.Equal(t, "Claude Code", usage.Runtime)
	require.Equal(t, []string{filepath.Join(h.path, ".claude", "skills")}, usage.Roots)
	require.Equal(t, usage, read(t, h), "from the state alone")
}

func TestClaudeCodesOwnCountersOnlyRaise(t *testing.T) {
	h := claudeHome(t)
	write(t, h.transcript, chosen(2, "low"), chosen(3, "low"), chosen(4, "high"))
	counter := func(count, at int) string {
		return fmt.Sprintf(`{"usageCount": %d, "lastUsedAt": %d}`, count, minute(at).UnixMilli())
	}
	write(t, filepath.Join(h.path, ".claude.json"), `{"skillUsage": {"low": `+counter(1, 8)+`, "high": `+counter(5, 1)+`, "old": `+counter(2, 0)+`}}`)
	require.Equal(t, []records.Use{
		{Name: "high", Dir: "/s/high", Count: 5, Last: minute(4)},
		{Name: "low", Dir: "/s/low", Count: 2, Last: minute(8)},
		{Name: "old", Count: 2, Last: minute(0)},
	}, read(t, h).Uses)

	inside := filepath.Join(h.path, ".claude", ".claude.json")
	write(t, inside, `{"skillUsage": `+secret)
	usage := read(t, h)
	require.Equal(t, []string{inside + ": it is damaged"}, usage.Unread)
	require.Equal(t, map[string]int{"high /s/high": 1, "low /s/low": 2}, counts(usage))
}
