//go:build integration

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// agent is a wallet with a home of its own.
type agent struct {
	t                   *testing.T
	binary, dir, wallet string
	key                 string
	env                 []string
}

func newAgent(t *testing.T, node *anvil.Node) *agent {
	key, signer := node.Wallet(t.Name())
	a := &agent{t: t, binary: testpeer.Binary(t), dir: t.TempDir(), wallet: signer.Address(), key: key}
	a.env = []string{
		"HOME=" + a.dir, "WAKEPURSE_DIR=" + a.dir, "WAKEPURSE_ENV_FILE=" + os.DevNull,
		"BLOCKRUN_WALLET_KEY=" + key, "BASE_RPC_URL=" + node.URL, "USDC_ADDRESS=" + node.Token,
	}
	return a
}

// with is the same agent with more variables.
func (a *agent) with(env ...string) *agent {
	b := *a
	b.env = slices.Concat(a.env, env)
	return &b
}

func (a *agent) claiming(tx, amount string) *agent {
	return a.with("EARN_MODE=execute", "EARN_SOURCE=x402", "EARN_TX="+tx, "EARN_AMOUNT="+amount)
}

func (a *agent) command(args ...string) *exec.Cmd {
	cmd := exec.Command(a.binary, args...)
	cmd.Env, cmd.Dir = a.env, a.dir
	return cmd
}

// run wants the given exit status, and returns all the output.
func (a *agent) run(status int, args ...string) string {
	a.t.Helper()
	cmd := a.command(args...)
	out, _ := cmd.CombinedOutput()
	require.Equal(a.t, status, cmd.ProcessState.ExitCode(), "%s", out)
	require.NotContains(a.t, string(out), a.key[2:])
	return string(out)
}

type line struct {
	Earn     json.Number `json:"earn_usdc"`
	Net      json.Number `json:"net_usdc"`
	Status   string
	External bool
	Outcome  string
}

func (a *agent) lines(file string) (lines []line) {
	data, err := os.ReadFile(filepath.Join(a.dir, file))
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(a.t, err)
	}
	for raw := range bytes.Lines(data) {
		var l line
		require.NoError(a.t, json.Unmarshal(raw, &l), "%s", raw)
		lines = append(lines, l)
	}
	return lines
}

func (a *agent) ledger() []line { return a.lines("earn-ledger.jsonl") }

func address(group, n int) string { return fmt.Sprintf("0x%020d%020d", group, n) }

// append adds lines to a file, as another tool would.
func (a *agent) append(file string, lines ...string) {
	require.NoError(a.t, disk.AppendLines(filepath.Join(a.dir, file), []byte(strings.Join(lines, "\n")+"\n")))
}
