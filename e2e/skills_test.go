//go:build integration

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/agentpeer"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// skillsOwner runs `wakepurse skills` in an agent's home.
type skillsOwner struct {
	binary, home, library string
}

func (o skillsOwner) run(t *testing.T, args ...string) []byte {
	cmd := exec.CommandContext(t.Context(), o.binary, append([]string{"skills", "--library", o.library}, args...)...)
	cmd.Env, cmd.Dir = []string{"HOME=" + o.home}, o.home
	out, err := cmd.Output()
	require.NoError(t, err, "%s", out)
	return out
}

func (o skillsOwner) audit(t *testing.T) (report ceiling.Report) {
	require.NoError(t, json.Unmarshal(o.run(t, "audit", "--json"), &report))
	return report
}

func (o skillsOwner) install(t *testing.T, name, description string) {
	require.NoError(t, os.MkdirAll(filepath.Join(o.library, name), 0o700))
	text := fmt.Sprintf("---\nname: %s\ndescription: %s\n---\nDo %s.\n", name, description, name)
	require.NoError(t, os.WriteFile(filepath.Join(o.library, name, "SKILL.md"), []byte(text), 0o600))
}

// requireOnlyTheFirstUsed checks an audit whose records are a few seconds long.
func requireOnlyTheFirstUsed(t *testing.T, report ceiling.Report) {
	require.Equal(t, new(1), report.Skills[0].Uses)
	require.True(t, report.Skills[0].InUse)
	for _, s := range report.Skills[1:] {
		require.Nil(t, s.Uses, s.Folder)
	}
}

func TestTheAuditKnowsHowMuchMustGoForClaudeCodeToListEverySkill(t *testing.T) {
	agentpeer.Offline(t, func() {
		model := agentpeer.NewModel(t)
		claude := agentpeer.ClaudeCode(t, model)
		owner := skillsOwner{testpeer.Binary(t), claude.Home, filepath.Join(claude.Dir, "skills")}
		for i := range 30 {
			owner.install(t, fmt.Sprintf("s%02d", i), strings.Repeat("w", 1000))
		}
		model.Script(agentpeer.Turn{{Tool: "Skill", Input: `{"skill":"s00"}`}})
		claude.Run(t, "-p", "go", "--allowedTools", "Skill")

		report := owner.audit(t)
		requireOnlyTheFirstUsed(t, report)
		require.NotEmpty(t, report.Listing.Dropped)
		removed := 0
		for ; report.Listing.Over; report = owner.audit(t) {
			removed++
			owner.run(t, "remove", fmt.Sprintf("s%02d", removed))
			owner.run(t, "apply")
		}
		require.InDelta(t, len(report.Listing.Dropped), removed, 1)

		model.Script()
		claude.Run(t, "-p", "go")
		after := owner.audit(t).Listing
		require.Empty(t, after.Dropped)
		require.False(t, after.Over)
		require.InDelta(t, report.Listing.Characters, after.Characters, 1)
	})
}

func TestTheAuditReadsWhatCodexUsedAndListed(t *testing.T) {
	agentpeer.Offline(t, func() {
		model := agentpeer.NewModel(t)
		codex := agentpeer.Codex(t, model)
		owner := skillsOwner{testpeer.Binary(t), codex.Home, filepath.Join(codex.Home, ".agents", "skills")}
		for i := range 30 {
			owner.install(t, fmt.Sprintf("s%02d", i), strings.Repeat("w", 1000))
		}
		codex.Run(t, "exec", "--skip-git-repo-check", "Use $s00")
		report := owner.audit(t)
		requireOnlyTheFirstUsed(t, report)
		require.False(t, report.Listing.Over, "it lists names alone")

		codex.Run(t, "exec", "--skip-git-repo-check", "--disable", "omit_skill_descriptions", "go")
		listing := owner.audit(t).Listing
		require.True(t, listing.Over)
		require.Len(t, listing.Dropped, 30)
	})
}
