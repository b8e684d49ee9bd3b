package share

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
)

func TestLookOfflineTellsOfTheLastCycle(t *testing.T) {
	env := map[string]string{}
	v := values(t, env)
	now := time.Date(2026, 5, 8, 12, 0, 0, 0, time.UTC)
	v.Now = func() time.Time { return now }
	look := func() string {
		line, err := LookOffline(v)
		require.NoError(t, err)
		return line
	}
	require.Empty(t, look())
	require.NoDirExists(t, v.Dir)

	_, err := SandboxStep(v).Run(t.Context())
	require.NoError(t, err)
	require.NoError(t, disk.AppendLines(v.State("share", "records.jsonl"), []byte(`{"type":"idle_sharer_report","skills_on`)))
	require.Equal(t, "2 of 3 skills listed (SHARE) at 2026-05-08 12:00 UTC, 30 credits earned today", look())
	now = now.Add(24 * time.Hour)
	require.Contains(t, look(), "30 credits earned that day")

	v.Dir = t.TempDir()
	env[settings.ShareCardPath.Env] = v.State("card.json")
	_, err = LookOffline(v)
	require.ErrorContains(t, err, "there is no capability card")
	require.NoError(t, disk.CreateFile(v.State("card.json"), []byte(sandboxCard)))
	require.Contains(t, look(), "no cycle has run yet")
}
