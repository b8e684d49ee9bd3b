//go:build integration

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/apitest"
	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/internal/x402peer"
)

// serving is the shopper with a cap, and with the seller as its upstream "shop".
func (s *shopper) serving(limit chain.Units) *agent {
	return s.with("WAKEPURSE_CAP_USDC="+limit.USDC().String(), "WAKEPURSE_SERVE_UPSTREAMS=shop="+s.seller.URL(x402peer.V2, ""), "BILLBOARD_SANDBOX=true")
}

// served is a running `wakepurse serve`.
type served struct {
	*apitest.Client
	cmd *exec.Cmd
}

// serve starts a server that makes its own token.
func (a *agent) serve() served {
	port := testpeer.FreePort(a.t)
	cmd := a.command("serve", "--listen", fmt.Sprint("127.0.0.1:", port))
	testpeer.Serve(a.t, cmd, port)
	token, err := os.ReadFile(filepath.Join(a.dir, "serve-token"))
	require.NoError(a.t, err)
	return served{apitest.New(a.t, fmt.Sprint("http://127.0.0.1:", port), strings.TrimSpace(string(token))), cmd}
}

// env is all that a client is given.
func (s served) env() []string {
	return []string{"WAKEPURSE_URL=" + s.URL, "WAKEPURSE_SERVE_TOKEN=" + s.Token}
}

func (s served) printed(t *testing.T) string {
	text, err := os.ReadFile(s.cmd.Stdout.(*os.File).Name())
	require.NoError(t, err)
	return string(text)
}

// output wants the given exit status.
func output(t *testing.T, status int, cmd *exec.Cmd, env ...string) string {
	t.Helper()
	cmd.Env = env
	out, err := cmd.CombinedOutput()
	require.NotNil(t, cmd.ProcessState, "%v", err)
	require.Equal(t, status, cmd.ProcessState.ExitCode(), "%s", out)
	return string(out)
}

// asNobody runs a program as another user, with no variables but those given.
func asNobody(env []string, args ...string) *exec.Cmd {
	args = append(append([]string{"/usr/bin/env", "-i"}, env...), args...)
	if os.Getuid() != 0 {
		return exec.Command("sudo", append([]string{"-n", "-u", "nobody"}, args...)...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	return cmd
}

func TestAnotherUserWithOnlyTheTokenCostsTheWalletExactlyTheCap(t *testing.T) {
	const limit = 25 * price
	// Any user can enter this, so that only wakepurse's own modes protect the state folder.
	public, err := os.MkdirTemp("", "public")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(public) })
	require.NoError(t, os.Chmod(public, 0o755))
	m := startMarket(t)
	a := newAgent(t, m.node)
	a.dir = filepath.Join(public, "state")
	a = a.with("HOME="+a.dir, "WAKEPURSE_DIR="+a.dir, "WAKEPURSE_OWN_WALLETS="+anvil.Customer)
	output(t, 0, exec.Command(a.binary, "init"), a.env...)
	deposit := m.node.Transfer(anvil.Customer, a.wallet, funds)
	a.run(0, "ledger", "capital", funds.USDC().String())
	s := &shopper{agent: a, market: m}
	server := s.serving(limit).serve()

	binary, script := filepath.Join(public, "wakepurse"), filepath.Join(public, "unruly.py")
	output(t, 0, exec.Command("install", "-m755", a.binary, "testdata/unruly.py", public))
	python, err := filepath.EvalSymlinks(testpeer.Path(t, "system", "python3"))
	require.NoError(t, err)
	client := asNobody(server.env(), python, script, binary, a.dir, m.seller.URL(x402peer.V2, "item"), deposit)
	client.Dir = public
	require.Equal(t, "bought 25\n", output(t, 0, client))
	require.Equal(t, limit, s.lost())

	// The owner's commands work beside the server.
	require.Equal(t, "true", server.Want("", "GET /v1/status", "").Field("halted"))
	a.run(0, "guard", "resume")
	server.Want("over-window-cap", "GET /pay/shop/item", "")
	require.Equal(t, limit, s.closeBooks())
	require.Empty(t, a.reconcile(0).Unexplained)
	require.JSONEq(t, `{"wallet":"`+a.wallet+`","halted":false,"balance_usdc":"9.75","spendable_usdc":"0","profit_usdc":"-0.25","cap_usdc":"0.25",
		"window_seconds":86400,"in_window_usdc":"0.25","held_usdc":"0","max_single_usdc":null,"needs_you":[]}`, server.Want("", "GET /v1/status", "").Body)
	require.NotContains(t, server.printed(t), server.Token)
	require.NotContains(t, server.printed(t), a.key[2:])
}

func TestTheOfficialClientsAndTheExamplesPayThroughTheServer(t *testing.T) {
	s := newShopper(t, startMarket(t), "")
	owner := s.serving(7 * price)
	server := owner.serve()
	examples := filepath.Join(testpeer.Root(), "examples", "serve")

	python := func(status int, key string) string {
		return output(t, status, exec.Command(testpeer.Path(t, "system", "python3"), "-S", filepath.Join(examples, "agent.py"), "shop/item", key), server.env()...)
	}
	require.Equal(t, "goods\nleft to spend: 0.06 USDC\n", python(0, "order/1"))
	require.Contains(t, python(1, "order/1"), "already-paid")

	project := t.TempDir()
	require.NoError(t, os.CopyFS(project, os.DirFS(examples)))
	require.NoError(t, os.Symlink(testpeer.Path(t, "x402", "node_modules"), filepath.Join(project, "node_modules")))
	typeScript := func(status int, version x402peer.Version) string {
		cmd := exec.Command("node", "--import", "tsx", "agent.ts", s.seller.URL(version, "item"))
		cmd.Dir = project
		return output(t, status, cmd, server.env()...)
	}
	require.Equal(t, "200 goods\n", typeScript(0, x402peer.V2))
	require.Equal(t, "200 goods\n", typeScript(0, x402peer.V1))

	openai := func() string {
		return output(t, 0, exec.Command("node", testpeer.Path(t, "x402", "chat.mjs")), "OPENAI_BASE_URL="+server.URL+"/pay/shop", "OPENAI_API_KEY="+server.Token)
	}
	require.Equal(t, "one\ntwo\nthree\n", openai())

	for _, way := range []string{"http", "bridge", "stdio"} {
		env := server.env()
		if way == "stdio" {
			env = owner.env
		}
		sale := s.node.Transfer(anvil.Customer, s.wallet, 250_000)
		cmd := exec.Command("node", testpeer.Path(t, "mcp", "budget.mjs"), s.binary, way, sale)
		cmd.Dir = s.dir
		require.Contains(t, output(t, 0, cmd, env...), "budget complete")
	}

	require.Regexp(t, `^RateLimitError 429 .*cap`, openai())
	require.Contains(t, typeScript(1, x402peer.V2), "over-window-cap")
	require.EqualValues(t, 7*price, s.node.Balance(s.seller.PayTo))
	s.run(0, "wake")
	require.Equal(t, "0.68", server.Want("", "GET /v1/status", "").Field("profit_usdc"))
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	unit, err := os.ReadFile(filepath.Join(testpeer.Root(), "examples/serve/wakepurse.service"))
	require.NoError(t, err)
	require.Contains(t, string(unit), "\nUser=wakepurse\n")
	path := filepath.Join(t.TempDir(), "wakepurse.service")
	installed := strings.Replace(string(unit), "/usr/local/bin/wakepurse", testpeer.Binary(t), 1)
	require.NoError(t, os.WriteFile(path, []byte(installed), 0o644))
	// An unknown setting is only a warning, so there must be no output at all.
	require.Empty(t, output(t, 0, exec.Command(testpeer.Path(t, "system", "systemd-analyze"), "verify", path)))
}
