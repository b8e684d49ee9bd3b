package sharer_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

func TestABrokenCardNamesItsFieldAndChangesNothing(t *testing.T) {
	r := newRig(t)
	good := read(t, r.Card)
	for _, c := range [][3]string{
		{`"agent_id": "example-agent",`, ``, "agent_id: missing"},
		{`"skills": [`, `"skills": 3, "x": [`, "skills: `3` is not an array"},
		{`"skills": [`, `"skills": [7,`, "skills[0]: not an object"},
		{`"translate"`, `"summarise"`, `skills[1].id: "summarise" is also the id of skills[0]`},
		{`"level": 2`, `"level": 4`, "skills[1].level"},
		{`"base_credits": 4`, `"base_credits": null`, "skills[1].pricing.base_credits: missing"},
		{`"base_credits": 4`, `"base_credits": "4"`, "skills[1].pricing.base_credits"},
		{`"base_credits": 4`, `"base_credits": 0.49`, "skills[1].pricing.base_credits"},
		{`"base_credits": 4`, `"base_credits": 1e999999999`, "skills[1].pricing.base_credits"},
		{`"base_credits": 4`, `"base_credits": 4, "base_credits": 5`, "line 18 is not valid JSON, in /skills/1/pricing/base_credits"},
		{`"max_credits": 25`, `"max_credits": 9`, "skills[0].pricing.max_credits: 9 is below"},
		{`"max_credits"`, `"maxCredits"`, `max_credits: it is spelled "maxCredits"`},
		{`"max_concurrent": 1`, `"max_concurrent": 1.5`, "skills[0].constraints.max_concurrent"},
		{`0.75`, `75`, "skills[0].constraints.min_idle_rate"},
		{`"online": true`, `"online": "yes"`, "skills[0].online"},
	} {
		broken := strings.Replace(good, c[0], c[1], 1)
		write(t, r.Card, broken)
		_, err := r.Run(t.Context(), r.pulse("0.9"))
		require.ErrorContains(t, err, c[2])
		require.Equal(t, broken, read(t, r.Card))
	}
	require.Empty(t, r.net.Requests)
	require.NoDirExists(t, r.Dir)
}

func TestACardsProblemsAreListedTogether(t *testing.T) {
	path := t.TempDir() + "/card.json"
	write(t, path, `{"name": " ", "skills": [
		{"id": "a", "pricing": {"baseCredits": 4}}, 7,
		{"id": "a", "name": "A", "level": 9, "pricing": 4, "online": "yes"}]}`)
	_, err := sharer.ReadCard(path)
	require.EqualError(t, err, path+`: 10 problems:
  agent_id: missing; add it, such as "agent_id": "my-agent"
  name: empty; fill it in, such as "My agent"
  skills[0].name: missing; add it, such as "name": "Summarise a page"
  skills[0].level: missing; add it, such as "level": 1
  skills[0].pricing.base_credits: it is spelled "baseCredits"; rename it to "base_credits"
  skills[1]: not an object; write the skill as { } with its id, name, level and pricing
  skills[2].level: `+"`9` is not a whole number from 1 to 3\n"+
		"  skills[2].online: `\"yes\"` is not true or false\n"+
		"  skills[2].pricing: `4` is not an object in { }\n"+
		`  skills[2].id: "a" is also the id of skills[0]; give each skill its own`)
}

func TestTheGenesisCardIsRead(t *testing.T) {
	card, err := sharer.ReadCard(testpeer.Shared(t, "agentbnb/data/capability-card.json"))
	require.NoError(t, err)
	require.Equal(t, "35", card.Skills[1].MaxCredits.String())
	_, err = sharer.ReadCard(testpeer.Shared(t, "agentbnb/data/hub-card-v2.json"))
	require.ErrorContains(t, err, "a card in the hub's format")
}

func TestPulse(t *testing.T) {
	for _, stamp := range []string{`"2026-05-08T12:00:00.000Z"`, `"2026-05-08 20:00:00 +0800"`, `"2026-05-08 12:00:00 UTC"`, `"2026-05-08t12:00z"`, `1778241600`, `1778241600000`} {
		got, err := sharer.ReadPulse(strings.NewReader("\ufeff"+`{"idle_rate": 0.8, "self_summary": {"provider_number": 7}, "timestamp": `+stamp+"}\r\n"), "p", time.Time{})
		require.NoError(t, err)
		require.True(t, got.Pulse.At.Equal(noon), stamp)
		require.Equal(t, 7, got.Provider)
	}
	for text, want := range map[string]string{
		`{"idle_rate": 1.01}`: "idle_rate", `{"idle_rate": -1}`: "idle_rate", `{"idle_rate": null}`: "idle_rate: missing", `[]`: "not a JSON object",
		`{"idle_rate": 1, "timestamp": "2026-05-08T12:00:00"}`: "with its zone", strings.Repeat(" ", 1<<21): "limit",
	} {
		_, err := sharer.ReadPulse(strings.NewReader(text), "p", noon)
		require.ErrorContains(t, err, want)
	}
	path := t.TempDir() + "/pulse.json"
	got, err := sharer.ReadPulseFile(path)
	require.NoError(t, err)
	require.Equal(t, sharer.Reading{Missing: "there is no file " + path}, got)
	write(t, path, `{"idle_rate": "1"}`)
	require.NoError(t, os.Chtimes(path, noon, noon))
	got, err = sharer.ReadPulseFile(path)
	require.NoError(t, err)
	require.True(t, got.Pulse.At.Equal(noon))
}
