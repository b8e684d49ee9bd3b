package main

import (
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/local"
	"github.com/wakepurse/wakepurse/internal/web"
)

func TestServingOnASocketKeepsItsTokenAndOutlivesAKill(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir) // a socket's path must be short
	var log strings.Builder
	command := func() *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "wakepurse", "serve", "--listen", "unix:socket", "--json")
		cmd.Env = []string{
			"HOME=" + dir, "WAKEPURSE_DIR=" + dir, "WAKEPURSE_ENV_FILE=" + os.DevNull, "BASE_RPC_URL=http://127.0.0.1:1", "BILLBOARD_SANDBOX=true",
			"WAKEPURSE_WALLET=0xabababababababababababababababababababab", "WAKEPURSE_CAP_USDC=5",
		}
		return cmd
	}
	start := func() (_ *exec.Cmd, token string) {
		cmd := command()
		cmd.Stderr = &log
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		var started struct {
			Listen    string
			TokenFile string `json:"token_file"`
		}
		require.NoError(t, json.NewDecoder(stdout).Decode(&started))
		require.Equal(t, "unix:socket", started.Listen)
		text, err := os.ReadFile(started.TokenFile)
		require.NoError(t, err)
		return cmd, strings.TrimSpace(string(text))
	}
	reserve := func(token string) web.Reply {
		address, err := local.Parse("./socket")
		require.NoError(t, err)
		req, err := http.NewRequest(http.MethodPost, "http://any-name/v1/holds", strings.NewReader(`{"key":"`+token+`","amount_usdc":9}`))
		require.NoError(t, err)
		req.Header.Set("X-Api-Key", token)
		reply, err := web.Do(address.Client(), req, 1000)
		require.NoError(t, err)
		return reply
	}

	first, token := start()
	info, err := os.Stat(filepath.Join(dir, "serve-token"))
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), info.Mode())
	out, _ := command().CombinedOutput()
	require.Contains(t, string(out), "address already in use", "a live socket is not replaced")
	require.Equal(t, "bad-token", reserve("another-token").Header.Get("Wakepurse-Reason"))
	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())

	second, _ := start()
	require.Equal(t, "over-window-cap", reserve(token).Header.Get("Wakepurse-Reason"))
	require.NoError(t, second.Process.Signal(syscall.SIGTERM))
	require.NoError(t, second.Wait())
	require.NoFileExists(t, "socket")
	require.Contains(t, log.String(), `"step":"earn"`)
	require.NotContains(t, log.String(), token)
}
