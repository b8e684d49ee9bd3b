//go:build integration

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
)

// machine is the agent elsewhere: it shares nothing but the database.
func (a *agent) machine(url string) *agent {
	home := a.t.TempDir()
	return a.with("HOME="+home, "WAKEPURSE_DIR="+home, "WAKEPURSE_DATABASE_URL="+url)
}

func TestSixteenProcessesShareOneCapThroughKills(t *testing.T) {
	server, node := pgpeer.Start(t), anvil.Start(t)
	url := server.NewDatabase()
	a := newAgent(t, node).with("WAKEPURSE_CAP_USDC=15")
	first := a.machine(url)
	first.run(0, "ledger", "capital", "1000")
	start := time.Now()
	first.run(0, "spend", "list")
	span := 24 * min(time.Since(start), 100*time.Millisecond)

	// The cap has room for 150 calls of 0.1, and each of 240 keys is asked for twice.
	const keys, room = 240, 150
	var made [keys]atomic.Int32
	var next, kills atomic.Int32
	var down atomic.Bool
	var wg sync.WaitGroup
	for worker := range 16 {
		m, random := a.machine(url), rand.New(rand.NewPCG(uint64(worker), 1))
		// try runs a command, and one time in three sets a SIGKILL on it.
		try := func(args ...string) bool {
			for down.Load() { // those in flight meet the outage, and the rest would only use up keys
				time.Sleep(10 * time.Millisecond)
			}
			delay := time.Minute
			if random.IntN(3) == 0 {
				delay = time.Duration(random.Int64N(int64(span)))
			}
			state := m.killAfter(delay, args...)
			if !state.Exited() {
				kills.Add(1)
			}
			return state.Success()
		}
		wg.Go(func() {
			for n := next.Add(1) - 1; n < 2*keys; n = next.Add(1) - 1 {
				if key := fmt.Sprint("call/", n/2); try("spend", "reserve", key, "0.1") {
					made[n/2].Add(1)
					try("spend", "settle", key, "0.1")
				}
			}
		})
	}
	for _, at := range []int32{60, 180} {
		require.Eventually(t, func() bool { return next.Load() >= at }, 2*time.Minute, time.Millisecond)
		down.Store(true)
		server.Kill()
		out := first.run(1, "guard", "check", a.wallet, "", "earn-ledger.jsonl")
		require.Contains(t, out, "HALT: guard-error")
		require.NotContains(t, out, pgpeer.Password)
		server.Restart()
		down.Store(false)
	}
	wg.Wait()

	var list struct{ Holds []struct{ Key, State string } }
	require.NoError(t, json.Unmarshal([]byte(first.run(0, "spend", "list", "--json")), &list))
	states := map[string]string{}
	for _, h := range list.Holds {
		states[h.Key] = h.State
	}
	require.Len(t, list.Holds, room)
	calls := 0
	for n := range made {
		require.LessOrEqual(t, made[n].Load(), int32(1), "call %d was allowed twice", n)
		if key := fmt.Sprint("call/", n); made[n].Load() == 1 {
			calls++
			require.Contains(t, states, key, "an acknowledged hold was lost")
			if states[key] != "settled" {
				first.run(0, "spend", "settle", key, "0.1")
			}
		}
	}
	require.Contains(t, first.run(1, "spend", "reserve", "more", "0.000001"), "over-window-cap")
	net := 10_000 - calls
	first.run(0, "guard", "check", a.wallet, "", "-", fmt.Sprintf("%de-1", net))
	first.run(1, "guard", "check", a.wallet, "", "-", fmt.Sprintf("%d1e-2", net))
	require.Positive(t, kills.Load())
	t.Logf("%d holds, %d calls made, %d processes killed", len(list.Holds), calls, kills.Load())
}

func TestAFleetPaysUBIOnceThroughKills(t *testing.T) {
	server, node := pgpeer.Start(t), anvil.Start(t)
	url, a := server.NewDatabase(), newAgent(t, node)
	var fleet []*agent
	for range 16 {
		fleet = append(fleet, a.machine(url))
	}
	raceAndKill(t, node, fleet, 6, func() { server.Kill(); server.Restart() })

	server.Kill()
	require.Contains(t, fleet[3].run(1, "guard", "stop"), "only this machine's kill switch is ON")
	server.Restart()
	require.Contains(t, fleet[3].run(1, "wake"), "kill-switch")
	fleet[3].run(0, "guard", "resume")
	fleet[3].run(0, "wake")

	fleet[0].run(0, "guard", "stop")
	require.Contains(t, fleet[1].run(1, "wake"), "kill-switch")
	fleet[2].run(0, "guard", "resume")
	fleet[0].run(0, "wake")
}

func TestImportAndExportLoseNothing(t *testing.T) {
	server, node, people := pgpeer.Start(t), anvil.Start(t), recipients(7, 2)
	a := newAgent(t, node).with("UBI_HUMAN_WALLETS=" + people[0] + "," + people[1])
	node.Blacklist(people[1], true)
	a.claiming(node.Transfer(anvil.Customer, a.wallet, 10_000_000), "10").run(1, "earn")
	a.run(0, "spend", "reserve", "open", "2", "--source", "x402")
	a.append("earn-ledger.jsonl", "", "{\"torn\x00\xff\r", `{"wallet":"0xcd","earn_usdc":null}`)
	repair := []string{"ledger", "repair", "--line", "3", "--earn", "0", "--cost", "1", "--wallet", a.wallet, "--source", ""}
	require.Contains(t, a.run(1, repair...), "may be the cost of the open call")
	a.run(0, append(repair, "--unproven")...)
	a.run(0, "guard", "stop")
	books := func(a *agent) []string {
		return []string{a.run(0, "spend", "list", "--json"), a.run(0, "ubi", "status", "--json"), a.run(0, "ledger", "repair", "--json")}
	}
	before := books(a)

	url := server.NewDatabase()
	ledgerFile := filepath.Join(a.dir, "earn-ledger.jsonl")
	require.NoError(t, os.Rename(ledgerFile, ledgerFile+".away"))
	require.Contains(t, a.with("WAKEPURSE_DATABASE_URL="+url).run(1, "ledger", "import"), "Unset WAKEPURSE_DATABASE_URL")
	require.NoError(t, os.Rename(ledgerFile+".away", ledgerFile))
	a.with("WAKEPURSE_DATABASE_URL="+url).run(0, "ledger", "import")
	require.Contains(t, a.with("WAKEPURSE_DATABASE_URL="+url).run(1, "ledger", "import"), "has books already")
	require.Contains(t, a.run(1, "ubi", "resume"), "was imported into a database", "a process that lacks the URL")
	require.Regexp(t, "set .*WAKEPURSE_DATABASE_URL.* to that database", a.run(1, "doctor"))
	remote, out := a.machine(url), t.TempDir()
	require.Equal(t, before, books(remote))
	require.Contains(t, remote.run(0, "guard", "status"), "ON")
	remote.run(0, "guard", "resume")
	require.Contains(t, remote.run(1, "guard", "check", a.wallet, "", "-", "--spend", "6.01"), "its books show 9, less 3 paid out or held")

	remote.run(0, "ledger", "export", out)
	require.Contains(t, remote.run(1, "ledger", "export", out), "never overwritten")
	require.Equal(t, before, books(a.with("WAKEPURSE_DIR="+out)))
	for _, name := range []string{"earn-ledger.jsonl", "ubi-ledger.jsonl"} {
		want, err := os.ReadFile(filepath.Join(a.dir, name))
		require.NoError(t, err)
		got, err := os.ReadFile(filepath.Join(out, name))
		require.NoError(t, err)
		require.Equal(t, want, got)
	}

	// The payout that began in files ends in the database.
	node.Blacklist(people[1], false)
	remote.run(0, "ubi", "resume")

	// An exported ledger brings its journal, and not the one from before the import.
	later := t.TempDir()
	remote.with("HOME="+filepath.Dir(later)).run(0, "ledger", "export", "~/"+filepath.Base(later))
	a.run(0, "guard", "resume")
	back := a.with("EARN_LEDGER=" + filepath.Join(later, "earn-ledger.jsonl"))
	back.run(0, "ubi", "resume")
	for _, wallet := range people {
		require.EqualValues(t, 500_000, node.Balance(wallet))
	}
}
