package skillscmd

import (
	"io"
	"os"
	"path/filepath"
	"testing"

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
