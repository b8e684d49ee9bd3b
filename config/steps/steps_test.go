package steps_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/config"
	"github.com/wakepurse/wakepurse/config/steps"
	"github.com/wakepurse/wakepurse/internal/disk"
)

func wake(t *testing.T, toml string) (dir string, reports map[string]wakepurse.StepReport) {
	dir = t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	require.NoError(t, disk.WriteFile("wakepurse.toml", []byte("earn.env_file = '/dev/null'\n"+toml), 0o600))
	require.NoError(t, disk.WriteFile("library/one/SKILL.md", []byte("---\nname: one\ndescription: The only skill.\n---\nDo it.\n"), 0o600))

	o := config.Options{Dir: dir, Getenv: func(string) string { return "" }}
	purse, err := config.Open(t.Context(), o)
	require.NoError(t, err)
	defer purse.Close()
	reports = map[string]wakepurse.StepReport{}
	_, _ = purse.Wake(t.Context(), wakepurse.WakeOptions{
		Steps:    []wakepurse.Step{steps.Billboard(o), steps.Share(o), steps.Skills(o), steps.Lift(o)},
		Progress: func(r wakepurse.StepReport) { reports[r.Name] = r },
	})
	return dir, reports
}

func TestStepsThatAreNotConfiguredAreSkippedAndWriteNothing(t *testing.T) {
	dir, reports := wake(t, "")
	for _, name := range []string{"billboard", "share", "skills", "lift"} {
		require.Equal(t, wakepurse.StepSkipped, reports[name].Status, name)
	}
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 2)
}

func TestEachStepReadsItsOwnSettings(t *testing.T) {
	_, reports := wake(t, "billboard.sandbox = true\nskills.library = 'library'\nshare.card = 'no-card.json'\nlift.db = 'library/one/SKILL.md'\n")
	require.Contains(t, reports["billboard"].Lines[0], "SANDBOX")
	require.Contains(t, string(reports["skills"].Result), `"count":1`)
	require.ErrorContains(t, reports["share"].Err, "no-card.json")
	require.ErrorContains(t, reports["lift"].Err, "SKILL.md")
}
