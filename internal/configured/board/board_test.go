package board_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/configured/board"
	"github.com/wakepurse/wakepurse/internal/settings"
)

func values(t *testing.T, env map[string]string) *settings.Values {
	env[settings.EnvFile.Env] = os.DevNull
	v := settings.New(func(name string) string { return env[name] })
	require.NoError(t, v.Locate(t.TempDir()))
	return v
}

func TestAnotherChainsNodeFailsOnlyAWakeThatHasSeenTheBoard(t *testing.T) {
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"error":{"code":-32601,"message":"no such method"}}`)
	}))
	defer node.Close()
	v := values(t, map[string]string{"RPC_URL": node.URL})
	outcome, err := board.Step(v).Run(t.Context())
	require.NoError(t, err)
	require.Zero(t, outcome)

	require.NoError(t, os.MkdirAll(v.State("billboard"), 0o700))
	require.NoError(t, os.WriteFile(v.State("billboard", "last-wake.json"), nil, 0o600))
	_, err = board.Step(v).Run(t.Context())
	require.ErrorContains(t, err, "no such method")
}

func TestTheSandboxLogsInTheStateFolderIfTheWorkingOneCannotBeWritten(t *testing.T) {
	v := values(t, map[string]string{"BILLBOARD_SANDBOX": "true"})
	dir := t.TempDir()
	t.Chdir(dir)
	require.NoError(t, os.Chmod(dir, 0o500))
	if os.Getuid() == 0 { // root may write in any folder
		const nobody = 65534
		require.NoError(t, syscall.Setreuid(nobody, 0))
		defer func() { require.NoError(t, syscall.Setreuid(0, 0)) }()
	}
	s, err := board.Configure(t.Context(), v)
	require.NoError(t, err)
	require.Equal(t, v.State("sandbox", "billboard", "default", "billboard-sandbox-activity.jsonl"), s.Log.String())
}
