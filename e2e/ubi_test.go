//go:build integration

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/anvil"
)

func recipients(group, n int) (wallets []string) {
	for i := range n {
		wallets = append(wallets, address(group, i+1))
	}
	return wallets
}

// killAfter runs the agent, and sends it SIGKILL if it takes longer than delay.
func (a *agent) killAfter(delay time.Duration, args ...string) *os.ProcessState {
	cmd := a.command(args...)
	if err := cmd.Start(); err != nil {
		panic(err)
	}
	timer := time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
	defer timer.Stop()
	_ = cmd.Wait()
	return cmd.ProcessState
}

// raceAndKill has the agents present one income after another, all at once,
// until 150 of them were killed, and then checks every balance. outage runs
// in the middle of each first race.
func raceAndKill(t *testing.T, node *anvil.Node, racers []*agent, group int, outage func()) (incomes int) {
	people, first := recipients(group, 3), racers[0]
	for i, a := range racers {
		racers[i] = a.with("UBI_HUMAN_WALLETS="+strings.Join(people, ","), "EARN_COST=0.5")
	}
	pay := func() string { incomes++; return node.Transfer(anvil.Customer, first.wallet, 10_500_000) }
	// Kills are spread over the time that an undisturbed wake takes on this machine.
	start := time.Now()
	racers[0].claiming(pay(), "10.5").run(0, "earn")
	span := min(time.Since(start), time.Second) * time.Duration(len(racers)) / 2

	random := rand.New(rand.NewPCG(1, 2))
	var kills atomic.Int32
	for kills.Load() < 150 {
		tx, before := pay(), kills.Load()
		for round := range 3 {
			var wg sync.WaitGroup
			for i, a := range racers {
				delay := time.Duration(random.Int64N(int64(span)))
				wg.Go(func() {
					if !a.claiming(tx, "10.5").with(fmt.Sprintf("WAKE_ID=%d-%d-%d", incomes, round, i)).killAfter(delay, "earn").Exited() {
						kills.Add(1)
					}
				})
			}
			if round == 0 {
				time.Sleep(span / 2)
				outage()
			}
			wg.Wait()
		}
		racers[0].claiming(tx, "10.5").run(0, "earn")
		if killed, started := int(kills.Load()-before), 3*len(racers); killed < started/4 {
			span /= 2 // the machine was busier when it was measured
		}
		require.Less(t, incomes, 200, "the processes finish before they are killed")
	}
	racers[0].run(0, "ubi", "resume")

	// Each net of 10 gives a pool of 1: 333,333 units each, and one of dust.
	for _, wallet := range people {
		require.EqualValues(t, incomes*333_333, node.Balance(wallet))
	}
	require.EqualValues(t, incomes*(10_500_000-999_999), node.Balance(first.wallet))
	require.Equal(t, incomes, strings.Count(racers[0].run(0, "ubi", "status"), "USDC of UBI to"))
	require.Contains(t, racers[0].run(0, "spend", "list", "--open"), "No holds")
	t.Logf("%d incomes, %d kills", incomes, kills.Load())
	return incomes
}

func TestRacingAndKilledWakesPayExactly(t *testing.T) {
	node := anvil.Start(t)
	a := newAgent(t, node)
	// One racer has a state folder of its own, and only the two ledgers in common.
	stranger := a.with("WAKEPURSE_DIR="+t.TempDir(),
		"EARN_LEDGER="+filepath.Join(a.dir, "earn-ledger.jsonl"), "UBI_LEDGER="+filepath.Join(a.dir, "ubi-ledger.jsonl"))
	incomes := raceAndKill(t, node, []*agent{a, a, a, stranger}, 3, func() {})
	require.Len(t, a.ledger(), incomes)
}

func TestABlacklistedRecipientIsPaidLaterAndHoldsUpNobody(t *testing.T) {
	node, people := anvil.Start(t), recipients(4, 2)
	a := newAgent(t, node)
	a.append("ubi-recipients.json", `{"human":["`+people[0]+`"]}`)
	a.append("children.jsonl", `{"wallet":"`+people[1]+`","status":"active"}`)
	node.Blacklist(people[1], true)
	out := a.claiming(node.Transfer(anvil.Customer, a.wallet, 10_000_000), "10").run(1, "earn")
	require.Contains(t, out, gate)
	require.Regexp(t, people[1]+".*blacklisted", out)
	require.EqualValues(t, 500_000, node.Balance(people[0]))
	require.Contains(t, a.run(1, "guard", "check", a.wallet, "", "earn-ledger.jsonl", "--spend", "9.000001"), "less 1 paid out or held")

	node.Blacklist(people[1], false)
	a.run(0, "wake")
	require.EqualValues(t, 500_000, node.Balance(people[0]))
	require.EqualValues(t, 500_000, node.Balance(people[1]))
	require.Equal(t, []line{{Outcome: "skipped"}, {Outcome: "done"}}, a.lines("ubi-ledger.jsonl"))
}

// A kill just after the booking must not be able to cut the news off.
func TestUBIThatCannotBeScheduledIsToldOfBeforeTheIncomeIsBooked(t *testing.T) {
	node, person := anvil.Start(t), address(6, 1)
	a := newAgent(t, node).with("UBI_HUMAN_WALLETS="+person, "WAKE_ID=w")
	a.append("spend-journal.jsonl", "damaged")
	notices := make(chan string, 10)
	owner := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		notice, _ := io.ReadAll(r.Body)
		booked, _ := os.ReadFile(filepath.Join(a.dir, "earn-ledger.jsonl"))
		notices <- fmt.Sprintf("%d bytes booked: %s", len(booked), notice)
	}))
	defer owner.Close()

	out := a.claiming(node.Transfer(anvil.Customer, a.wallet, 10_000_000), "10").with("WAKEPURSE_NOTIFY_WEBHOOK="+owner.URL).run(1, "earn")
	require.Regexp(t, "(?s)ubi pay --wake w.*booked tx=", out)
	require.Len(t, notices, 1)
	require.Regexp(t, "^0 bytes booked: .*stuck_payout.*ubi pay --wake w", <-notices)
	require.Len(t, a.ledger(), 1)

	require.NoError(t, os.Truncate(filepath.Join(a.dir, "spend-journal.jsonl"), 0))
	a.run(0, "ubi", "pay", "--wake", "w")
	require.EqualValues(t, 1_000_000, node.Balance(person))
}

func TestTwoHundredRecipientsShareOneBlock(t *testing.T) {
	node, people := anvil.Start(t), recipients(5, 200)
	a := newAgent(t, node).with("UBI_HUMAN_WALLETS=" + strings.Join(people, ","))
	cmd := a.claiming(node.Transfer(anvil.Customer, a.wallet, 20_000_000), "20").command("earn")
	node.Do("evm_setAutomine", false)
	start := time.Now()
	require.NoError(t, cmd.Start())
	defer func() { _ = cmd.Process.Kill() }()
	for !bytes.Equal(node.Do("eth_getTransactionCount", a.wallet, "pending"), []byte(`"0xc8"`)) {
		require.Less(t, time.Since(start), 2*time.Minute, "the payout waits for a block")
		time.Sleep(20 * time.Millisecond)
	}
	node.Do("evm_mine")
	require.NoError(t, cmd.Wait())
	t.Logf("200 transfers in one block, in %s", time.Since(start))
	for _, wallet := range people {
		require.EqualValues(t, 10_000, node.Balance(wallet))
	}
}
