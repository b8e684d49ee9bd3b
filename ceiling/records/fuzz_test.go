package records

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// FuzzTranscript checks that no lines make a reader panic, or give a use of no skill.
func FuzzTranscript(f *testing.F) {
	f.Add(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"Skill","input":{"skill":"pdf"}}]}}
{"type":"user","isMeta":true,"message":{"content":"Base directory for this skill: /s/pdf\n"}}`)
	f.Add(`{"type":"attachment","attachment":{"type":"skill_listing","content":"- a: b\nc\n- d (e):\n- f"}}`)
	f.Add(`{"type":"response_item","payload":{"type":"function_call","arguments":{"cmd":"D=${HOME:-x}; cd ~ && cat <\"$D\"/'a'/SKILL.md"}}}`)
	f.Add(`{"type":"response_item","payload":{"type":"message","role":"developer","content":[{"text":"<skills_instructions>\n- a: b (file: c)"}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []format{claudeFormat{}, codexFormat{"/home/.codex"}} {
			s := &scan{firstListed: map[string]time.Time{}}
			for line := range strings.Lines(text) {
				timeOf([]byte(line))
				format.matters([]byte(line), s)
				format.decode([]byte(line), s)
			}
			for _, seen := range s.sightings {
				require.True(t, seen.use.Cancelled || seen.use.Name != "" || filepath.IsAbs(seen.use.Dir), "%+v", seen.use)
			}
		}
	})
}
