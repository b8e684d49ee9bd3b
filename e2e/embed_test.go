//go:build integration

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// buildHost builds examples/host as a module of its own, which can reach
// nothing that is internal to this one.
func buildHost(t *testing.T) string {
	dir := t.TempDir()
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(testpeer.Root(), name))
		require.NoError(t, err)
		return string(data)
	}
	const module = "github.com/wakepurse/wakepurse"
	goMod := strings.Replace(read("go.mod"), "module "+module, "module example.com/host", 1) +
		fmt.Sprintf("\nrequire %[1]s v0.0.0\nreplace %[1]s => %q\n", module, testpeer.Root())
	program := read("examples/host/main.go")
	require.Less(t, strings.Count(program, "\n"), 30)
	for name, text := range map[string]string{"go.mod": goMod, "go.sum": read("go.sum"), "main.go": program} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	build := exec.Command("go", "build", "-o", "host", ".")
	build.Dir, build.Env = dir, append(os.Environ(), "GOPROXY=off")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return filepath.Join(dir, "host")
}

func TestAnotherModuleAndTheCommandShareOneSetOfBooks(t *testing.T) {
	node, hostBinary := anvil.Start(t), buildHost(t)
	for i, books := range []string{"files", "a database"} {
		t.Run(books, func(t *testing.T) {
			a, person := newAgent(t, node), address(12, i)
			if books == "a database" {
				a = a.with("WAKEPURSE_DATABASE_URL=" + pgpeer.Start(t).NewDatabase())
			}
			a.append("wakepurse.toml", "spend.cap_usdc = 3.5", fmt.Sprintf("ubi.human_wallets = [%q]", person))
			sale := node.Transfer(anvil.Customer, a.wallet, 10_000_000)
			host := a.with()
			host.binary = hostBinary

			// 1 of UBI and two calls of 1 leave 0.5 of the cap.
			require.Contains(t, host.run(0, sale), "HALT: over-window-cap: 1 on top of 3 spent or held")
			require.EqualValues(t, 1_000_000, node.Balance(person))

			require.Contains(t, a.run(0, "ubi", "status"), "paid 1 USDC of UBI to 1 wallet")
			require.Contains(t, a.run(0, "report", "--json"), `"in_window":"3","cap":"3.5","held":"0","paid":"1","spendable":"7"`)
			require.Contains(t, a.run(1, "spend", "reserve", "call/2", "1"), "reserved before and is settled")
			require.Contains(t, a.run(1, "spend", "reserve", "call/3", "1"), "HALT: over-window-cap: 1 on top of 3 spent or held")
			require.Contains(t, a.claiming(sale, "10").run(0, "earn"), "already booked")
			require.EqualValues(t, 1_000_000, node.Balance(person))
		})
	}
}
