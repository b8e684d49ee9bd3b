package liftcmd

import (
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval"
)

func newApp(t *testing.T, env map[string]string) *app.App {
	a := app.New("test", func(name string) string { return env[name] })
	a.Dir, a.Stdout, a.Stderr = t.TempDir(), io.Discard, io.Discard
	return a
}

func TestLatestAndDoctorCreateNothing(t *testing.T) {
	a := newApp(t, nil)
	groups, err := Latest(t.Context(), a)
	require.NoError(t, err)
	require.Empty(t, groups)
	require.Empty(t, doctor(t.Context(), a))
	entries, _ := os.ReadDir(a.Dir)
	require.Empty(t, entries)
}

func TestLatestLeavesOutARolesOlderBundles(t *testing.T) {
	group := func(role, skill string, day int64) skilleval.Group {
		return skilleval.Group{Role: role, SkillIDs: []string{skill}, Summary: skilleval.Summary{Time: day * 86400}}
	}
	got := latest(skilleval.Report{Groups: []skilleval.Group{group("ops", "old", 1), group("ops", "new", 9), group("scout", "only", 1)}})
	require.Equal(t, []Scored{{Label: "ops / new"}, {Label: "scout / only"}}, got)
}

func TestDoctorGivesEachProblemAFix(t *testing.T) {
	findings := doctor(t.Context(), newApp(t, map[string]string{settings.LiftSources.Env: "nowhere", settings.LiftTasksDir.Env: "none", settings.LiftD1Database.Env: "d", settings.LiftR2Bucket.Env: "b", settings.LiftHermesHome.Env: "none"}))
	require.Len(t, findings, 5)
	for _, f := range findings {
		require.NotEmpty(t, f.Fix, f.Check)
	}
}

func TestDailyRunsOnceInItsWindowAndNeverOverlaps(t *testing.T) {
	a := newApp(t, map[string]string{settings.LiftTimezone.Env: "Asia/Kolkata", settings.LiftSources.Env: t.TempDir(), settings.LiftTasksDir.Env: "../../../../examples/lift/tasks", settings.LiftAgentCommand.Env: "true"})
	require.NoError(t, disk.WriteFile(a.State("lift", "daily.json"), []byte(`{"version":1,"day":"2026-01-01"}`), 0o600))
	for _, c := range []struct {
		at  string
		ran bool
	}{{"01T04:00", false}, {"02T03:44", false}, {"02T03:45", true}, {"02T04:10", false}, {"03T04:16", false}, {"04T04:15", true}} {
		now, err := time.Parse(time.RFC3339, "2026-01-"+c.at+":00+05:30")
		require.NoError(t, err)
		a.Now = now.UTC
		r, err := daily(t.Context(), a, runOptions{}, false)
		require.NoError(t, err)
		require.Equal(t, c.ran, r.Ran, c.at)
	}
	unlock, err := disk.TryLock(a.State("lift", "daily.lock"))
	require.NoError(t, err)
	defer unlock()
	_, err = daily(t.Context(), a, runOptions{}, true)
	require.ErrorIs(t, err, disk.ErrLocked)
}
