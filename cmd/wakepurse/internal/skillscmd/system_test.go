package skillscmd

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/settings"
)

func newApp(t *testing.T) *app.App {
	t.Setenv("HOME", t.TempDir())
	a := app.New("test", os.Getenv)
	a.Stdout = io.Discard
	require.NoError(t, a.Locate(filepath.Join(t.TempDir(), "state")))
	return a
}

func TestWakesTwelveHoursApartMakeTheHistory(t *testing.T) {
	a, dir := newApp(t), t.TempDir()
	outcome, err := wake(t.Context(), a)
	require.NoError(t, err)
	require.Zero(t, outcome)
	trend, err := History(a)
	require.NoError(t, err)
	require.Zero(t, trend)
	require.NoDirExists(t, a.Dir)

	t.Setenv(settings.SkillsLibrary.Env, dir)
	for _, after := range []time.Duration{0, 12*time.Hour - time.Second, 12 * time.Hour} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, after.String()), 0o700))
		a.Now = func() time.Time { return time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC).Add(after) }
		_, err := wake(t.Context(), a)
		require.NoError(t, err)
	}
	t.Setenv(settings.SkillsLibrary.Env, "")
	trend, err = History(a)
	require.NoError(t, err)
	require.Equal(t, 100, trend.Ceiling)
	require.Len(t, trend.Points, 2)
	require.Equal(t, 3, trend.Points[1].Count)
	require.Equal(t, "2026-01-05T05:00:00-07:00", trend.Points[1].Time.Format(time.RFC3339))
}

func TestDoctor(t *testing.T) {
	a, dir := newApp(t), t.TempDir()
	require.Empty(t, doctor(t.Context(), a))
	t.Setenv(settings.SkillsLibrary.Env, dir)
	require.Empty(t, doctor(t.Context(), a)[0].Fix)

	t.Setenv(settings.SkillsTimezone.Env, "Denver")
	t.Setenv(settings.SkillsBackups.Env, filepath.Join(dir, "backups"))
	findings := doctor(t.Context(), a)
	require.Len(t, findings, 2)
	require.Contains(t, findings[0].Detail, "America/Denver")
	require.Contains(t, findings[1].Fix, settings.SkillsBackups.Env)
}
