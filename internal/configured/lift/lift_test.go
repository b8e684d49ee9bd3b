package lift

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
)

func values(t *testing.T, env map[string]string) *settings.Values {
	v := settings.New(func(name string) string { return env[name] })
	v.Dir = t.TempDir()
	return v
}

func TestTheStepIsSkippedUntilThereAreTrials(t *testing.T) {
	v := values(t, map[string]string{settings.LiftSeed.Env: "not a number"})
	outcome, err := Step(v).Run(t.Context())
	require.NoError(t, err)
	require.Zero(t, outcome)
	require.NoDirExists(t, v.State("lift"))

	v = v.Sandboxed(v.Dir)
	_, err = SandboxStep(v).Run(t.Context())
	require.NoError(t, err)
	outcome, err = Step(v).Run(t.Context())
	require.NoError(t, err)
	require.Equal(t, "skill sets: 1 to adopt, 1 to retire, 1 inconclusive", outcome.Lines[0])
}

func TestDailyRunsOnceInItsWindowAndNeverOverlaps(t *testing.T) {
	v := values(t, map[string]string{settings.LiftTimezone.Env: "Asia/Kolkata", settings.LiftSources.Env: t.TempDir(), settings.LiftTasksDir.Env: "../../../examples/lift/tasks", settings.LiftAgentCommand.Env: "true"})
	require.NoError(t, disk.WriteFile(v.State("lift", "daily.json"), []byte(`{"version":1,"day":"2026-01-01"}`), 0o600))
	daily, err := Jobs{Values: v}.Daily(RunOptions{})
	require.NoError(t, err)
	for _, c := range []struct {
		at  string
		ran bool
	}{{"01T04:00", false}, {"02T03:44", false}, {"02T03:45", true}, {"02T04:10", false}, {"03T04:16", false}, {"04T04:15", true}} {
		now, err := time.Parse(time.RFC3339, "2026-01-"+c.at+":00+05:30")
		require.NoError(t, err)
		v.Now = now.UTC
		r, err := daily.RunIfDue(t.Context())
		require.NoError(t, err)
		require.Equal(t, c.ran, r.Ran, c.at)
	}
	unlock, err := disk.TryLock(v.State("lift", "daily.lock"))
	require.NoError(t, err)
	defer unlock()
	daily.Force = true
	_, err = daily.RunIfDue(t.Context())
	require.ErrorIs(t, err, disk.ErrLocked)
}
