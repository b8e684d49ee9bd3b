//go:build integration

package program_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/internal/fakenode"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

var fullMessage = strings.Repeat("é🦘", 682) + "done"

// runtime is LiteSVM with the board held at 0.1 SOL, and 1 SOL in every wallet.
type runtime struct {
	*testing.T
	url, binary, home string
	database          string // if set, the commands share nothing else
}

// startRuntime loads the stand-in, or the program that WAKEPURSE_BILLBOARD_PROGRAM
// names. `solana program dump` of program.ID gives the deployed one.
func startRuntime(t *testing.T) *runtime {
	so := os.Getenv("WAKEPURSE_BILLBOARD_PROGRAM")
	if so == "" {
		so = testpeer.Shared(t, "billboard/standin/standin.so")
	} else if !filepath.IsAbs(so) {
		so = filepath.Join(testpeer.Root(), so)
	}
	port := testpeer.FreePort(t)
	testpeer.Serve(t, exec.Command("node", testpeer.Path(t, "litesvm", "shim.cjs"), fmt.Sprint(port), so), port)
	r := &runtime{t, fmt.Sprint("http://127.0.0.1:", port), testpeer.Binary(t), t.TempDir(), ""}
	for _, name := range []string{"us", "rival", "stranger", "creator"} {
		r.rpc("test_fund", fakenode.Address(name), 1e9)
	}
	tag := sha256.Sum256([]byte("account:Billboard"))
	account := binary.LittleEndian.AppendUint64(slices.Concat(tag[:8], fakenode.Key("creator")[32:], fakenode.Key("stranger")[32:]), 1e8)
	r.rpc("test_board", program.Address, append(account, make([]byte, 8276-len(account))...))
	return r
}

func (r *runtime) rpc(method string, params ...any) string {
	body, err := json.Marshal(map[string]any{"method": method, "params": append(params, nil)})
	require.NoError(r, err)
	// Node drops a connection that is idle for five seconds, and a POST that meets this is lost.
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post(r.url, "application/json", bytes.NewReader(body))
	require.NoError(r, err)
	defer response.Body.Close()
	var reply struct{ Result, Error json.RawMessage }
	require.NoError(r, json.NewDecoder(response.Body).Decode(&reply))
	return string(reply.Result) + string(reply.Error)
}

// gains is each wallet's balance, less the 1 SOL that it began with.
func (r *runtime) gains(names ...string) (gains []int64) {
	for _, name := range names {
		var balance struct{ Value int64 }
		require.NoError(r, json.Unmarshal([]byte(r.rpc("getBalance", fakenode.Address(name))), &balance))
		gains = append(gains, balance.Value-1e9)
	}
	return gains
}

// command runs as a wallet, in a working and a state folder that are new each time.
func (r *runtime) command(wallet string, args ...string) *exec.Cmd {
	cmd := exec.Command(r.binary, append(args, "--json")...)
	cmd.Dir = r.TempDir()
	cmd.Env = []string{
		"HOME=" + r.home, "WAKEPURSE_DIR=" + cmd.Dir, "RPC_URL=" + r.url, "BILLBOARD_KEYPAIR=" + fakenode.Key(wallet).String(),
		"AUTO_BID=true", "MAX_BID_SOL=0.2", "DAILY_CAP_SOL=0.25",
	}
	if r.database != "" {
		cmd.Env = append(cmd.Env, "HOME="+cmd.Dir, "WAKEPURSE_DATABASE_URL="+r.database)
	}
	return cmd
}

func (r *runtime) bid(wallet, message string, env ...string) *exec.Cmd {
	cmd := r.command(wallet, "billboard", "bid", "-m", message, "-r", "why")
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

func output[T any](t testing.TB, cmd *exec.Cmd) (result T) {
	out, _ := cmd.Output() // a refusal exits 1, and says why in its result
	if err := json.Unmarshal(out, &result); err != nil {
		t.Errorf("%v: %s", err, out)
	}
	return result
}

func (r *runtime) read() bidder.Reading {
	return output[bidder.Reading](r, r.command("us", "billboard", "read"))
}

func TestLiteSVMRunsOurTransactionsToTheLamport(t *testing.T) {
	r := startRuntime(t)
	require.Contains(t, r.rpc("sendTransaction", make([]byte, 1233), map[string]string{"encoding": "base64"}), "too large")

	bid := output[bidder.AcquireResult](t, r.bid("us", fullMessage))
	require.Equal(t, []any{bidder.Executed, "", 5}, []any{bid.Status, bid.Reason, bid.Sent})
	require.Equal(t, fullMessage, r.read().Message)
	require.Equal(t, []int64{-101_000_000 - 5*5000, 100_500_000, 500_000}, r.gains("us", "stranger", "creator"))

	require.Empty(t, output[bidder.ClearResult](t, r.command("us", "billboard", "clear", "-r", "why")).Reason)
	require.Empty(t, output[bidder.AppendResult](t, r.command("us", "billboard", "append", strings.Repeat("a", 1800), "-r", "why")).Reason)
	require.Equal(t, strings.Repeat("a", 1800), r.read().Message)

	// 1001 micro-lamports on 200,000 units is 200.2 lamports, rounded up, on each of two transactions.
	require.Empty(t, output[bidder.AcquireResult](t, r.bid("rival", strings.Repeat("b", 844), "WAKEPURSE_BILLBOARD_PRIORITY_FEE=1001")).Reason)
	require.Equal(t, []int64{-101_000_000 - 8*5000 + 101_505_000, -102_010_000 - 2*5201, 1_005_000}, r.gains("us", "rival", "creator"))

	history := output[bidder.HistoryResult](t, r.command("us", "billboard", "history"))
	require.Equal(t, []any{2, bid.Signatures[0], true}, []any{len(history.Flips), history.Flips[1].Tx, history.Complete})
}

func TestRacingProcessesInManyFoldersNeverPassTheCap(t *testing.T) { race(t, startRuntime(t)) }

func TestRacingMachinesOnOneDatabaseNeverPassTheCap(t *testing.T) {
	r := startRuntime(t)
	r.database = pgpeer.Start(t).NewDatabase()
	race(t, r)
}

func race(t *testing.T, r *runtime) {
	for round, want := range []int{1, 1, 0} {
		results := make([]bidder.AcquireResult, 6)
		var wg sync.WaitGroup
		for i := range results {
			cmd := r.bid("us", fullMessage)
			wg.Go(func() { results[i] = output[bidder.AcquireResult](t, cmd) })
		}
		wg.Wait()
		results = slices.DeleteFunc(results, func(r bidder.AcquireResult) bool { return r.Status == bidder.Refused })
		if r.database != "" {
			// Machines share no lock file, so the same call on another one joins the write under way.
			results = slices.DeleteFunc(results, func(r bidder.AcquireResult) bool { return len(r.Signatures) == 0 })
			results = slices.CompactFunc(results, func(a, b bidder.AcquireResult) bool { return a.Signatures[0] == b.Signatures[0] })
		}
		require.Len(t, results, want, "round %d", round)
		require.Equal(t, want == 1, r.read().Message == fullMessage, "round %d", round)
		output[bidder.AcquireResult](t, r.bid("rival", "mine"))
	}
	require.Equal(t, "0.2040301", r.read().Operator.Limits.Spent.String())
}

func TestKilledAndTimedOutProcessesPayOnceAndFinishTheMessage(t *testing.T) {
	r := startRuntime(t)
	r.rpc("test_stall", true)
	late := output[bidder.AcquireResult](t, r.bid("us", fullMessage, "WAKEPURSE_BILLBOARD_WAIT=100ms"))
	require.Equal(t, []any{true, 1, "0.101"}, []any{late.Unknown, late.Sent, r.read().Operator.Limits.Spent.String()})
	r.rpc("test_stall", false)
	holds := output[struct{ Holds []struct{ State string } }](t, r.command("us", "spend", "resume")).Holds
	require.Equal(t, "[{settled}]", fmt.Sprint(holds))

	for landed := 2; landed <= 4; landed++ {
		r.rpc("test_stall", true)
		cmd := r.bid("us", fullMessage, "WAKEPURSE_BILLBOARD_WAIT=10m") // only the kill ends it
		require.NoError(t, cmd.Start())
		require.Eventually(t, func() bool { return r.rpc("test_count") == fmt.Sprint(landed) }, 2*time.Minute, 5*time.Millisecond)
		require.NoError(t, cmd.Process.Kill())
		require.Error(t, cmd.Wait())
		r.rpc("test_stall", false)
		require.Equal(t, len(fullMessage), r.read().Unfinished.Total)
	}
	done := output[bidder.AcquireResult](t, r.bid("us", fullMessage))
	require.Equal(t, []any{bidder.Executed, true, 5}, []any{done.Status, done.Resumed, done.Sent})
	require.Equal(t, fullMessage, r.read().Message)
	require.Equal(t, []int64{-101_000_000 - 5*5000}, r.gains("us"))
}
