//go:build integration

package mcpserver_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// It takes a minute, which is the shortest life that a proposal can have.
func TestTheTypeScriptClientDrivesTheBinary(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "node", testpeer.Path(t, "mcp", "journey.mjs"), testpeer.Binary(t))
	cmd.Dir = t.TempDir()
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "journey complete")
}

func TestTheBinaryRepliesAfterItsInputCloses(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), testpeer.Binary(t), "billboard", "serve", "--sandbox")
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "AUTO_BID=true"}
	cmd.Stdin = strings.NewReader(hello + `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"acquire_posting_rights","arguments":{"reasoning":"r"}}}`)
	out, err := cmd.Output()
	require.NoError(t, err)
	require.Equal(t, 3, strings.Count(string(out), "\n"))
	require.Contains(t, string(out), `"signatures":["SANDBOX-2"]`)
}
