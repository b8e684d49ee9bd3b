package liftcmd

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/lift"
	"github.com/wakepurse/wakepurse/internal/settings"
)

func newApp(t *testing.T, env map[string]string) *app.App {
	a := app.New("test", func(name string) string { return env[name] })
	a.Dir, a.Stdout, a.Stderr = t.TempDir(), io.Discard, io.Discard
	return a
}

func TestLatestAndDoctorCreateNothing(t *testing.T) {
	a := newApp(t, nil)
	groups, err := lift.Latest(t.Context(), a.Values)
	require.NoError(t, err)
	require.Empty(t, groups)
	require.Empty(t, doctor(t.Context(), a))
	entries, _ := os.ReadDir(a.Dir)
	require.Empty(t, entries)
}

func TestDoctorGivesEachProblemAFix(t *testing.T) {
	findings := doctor(t.Context(), newApp(t, map[string]string{settings.LiftSources.Env: "nowhere", settings.LiftTasksDir.Env: "none", settings.LiftD1Database.Env: "d", settings.LiftR2Bucket.Env: "b", settings.LiftHermesHome.Env: "none"}))
	require.Len(t, findings, 5)
	for _, f := range findings {
		require.NotEmpty(t, f.Fix, f.Check)
	}
}
