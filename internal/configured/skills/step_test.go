package skills

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/settings"
)

func values(t *testing.T) *settings.Values {
	t.Setenv("HOME", t.TempDir())
	v := settings.New(os.Getenv)
	require.NoError(t, v.Locate(filepath.Join(t.TempDir(), "state")))
	return v
}

func TestWakesTwelveHoursApartMakeTheHistory(t *testing.T) {
	v, dir := values(t), t.TempDir()
	outcome, err := Step(v).Run(t.Context())
	require.NoError(t, err)
	require.Zero(t, outcome)
	trend, err := History(v)
	require.NoError(t, err)
	require.Zero(t, trend)
	require.NoDirExists(t, v.Dir)

	t.Setenv(settings.SkillsLibrary.Env, dir)
	for _, after := range []time.Duration{0, 12*time.Hour - time.Second, 12 * time.Hour} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, after.String()), 0o700))
		v.Now = func() time.Time { return time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC).Add(after) }
		_, err := Step(v).Run(t.Context())
		require.NoError(t, err)
	}
	t.Setenv(settings.SkillsLibrary.Env, "")
	trend, err = History(v)
	require.NoError(t, err)
	require.Equal(t, 100, trend.Ceiling)
	require.Len(t, trend.Points, 2)
	require.Equal(t, 3, trend.Points[1].Count)
	require.Equal(t, "2026-01-05T05:00:00-07:00", trend.Points[1].Time.Format(time.RFC3339))
}

func TestAHostGetsInLinesWhatCouldNotBeShown(t *testing.T) {
	v, dir := values(t), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "one"), 0o700))
	t.Setenv(settings.SkillsLibrary.Env, dir)
	t.Setenv(settings.SkillsThresholds.Env, "1")
	const ping = "PING: Skill milestone 1 reached: the count is 1 of 100 (room)."

	full := errors.New("the disk is full")
	_, err := StepShowing(v, func(_, notices []string) error {
		require.Equal(t, []string{ping}, notices)
		return full
	}).Run(t.Context())
	require.ErrorIs(t, err, full)

	outcome, err := Step(v).Run(t.Context())
	require.NoError(t, err)
	require.Contains(t, outcome.Lines, ping)
}

func TestTheSandboxFindsACopyAndAMerge(t *testing.T) {
	outcome, err := SandboxStep(values(t).Sandboxed(t.TempDir())).Run(t.Context())
	require.NoError(t, err)
	require.Contains(t, outcome.Lines[0], "1 exact duplicate group and 1 merge proposal")
}
