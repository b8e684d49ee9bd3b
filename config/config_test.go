package config_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/config"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

const wallet = "0xabababababababababababababababababababab"

var usdc = decimal.RequireFromString

// folder is a state folder with the given wakepurse.toml, and variables that
// lead to nothing outside the test.
func folder(t *testing.T, toml string, vars map[string]string) config.Options {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "wakepurse.toml"), []byte(toml), 0o600))
	env := map[string]string{
		"WAKEPURSE_WALLET": wallet, "WAKEPURSE_ENV_FILE": os.DevNull, "BASE_RPC_URL": "http://127.0.0.1:1", "PM_KILL_SWITCH": filepath.Join(dir, "KILL"),
	}
	maps.Copy(env, vars)
	return config.Options{Dir: dir, Getenv: func(name string) string { return env[name] }}
}

func open(t *testing.T, o config.Options) *wakepurse.Purse {
	purse, err := config.Open(t.Context(), o)
	require.NoError(t, err)
	t.Cleanup(purse.Close)
	return purse
}

func addCapital(t *testing.T, purse *wakepurse.Purse, amount string) {
	_, err := purse.AddCapital(t.Context(), usdc(amount), "")
	require.NoError(t, err)
}

func reserve(t *testing.T, purse *wakepurse.Purse, key, amount string) error {
	_, err := purse.Reserve(t.Context(), spend.Request{Key: key, Amount: usdc(amount)})
	return err
}

func TestThePolicyComesFromTheFileAndAVariableBeatsIt(t *testing.T) {
	const toml = "[spend]\ncap_usdc = 2\n[skills]\nceiling = 50\n"
	for variable, want := range map[string]guard.Reason{"": guard.OverWindowCap, "4": ""} {
		o := folder(t, toml, map[string]string{"WAKEPURSE_CAP_USDC": variable})
		purse := open(t, o)
		entries, err := os.ReadDir(o.Dir)
		require.NoError(t, err)
		require.Len(t, entries, 1, "opening creates nothing")

		addCapital(t, purse, "10")
		require.Equal(t, want, purse.Check(t.Context(), guard.Payment{Amount: usdc("3")}).Reason)
	}
}

func TestWithoutBooksThereIsNoPurse(t *testing.T) {
	for want, o := range map[string]config.Options{
		"unknown key spend.cap_usd": folder(t, "[spend]\ncap_usd = 2\n", nil),
		"WAKEPURSE_ENV_FILE":        folder(t, "", map[string]string{"WAKEPURSE_ENV_FILE": filepath.Join(t.TempDir(), "absent")}),
		"database":                  folder(t, "", map[string]string{"WAKEPURSE_DATABASE_URL": "postgres://agent:secret-password@127.0.0.1:1/books"}),
	} {
		_, err := config.Open(t.Context(), o)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "secret-password")
	}
}

func TestAMistypedCapIsLoggedAndStopsOnlySpending(t *testing.T) {
	var log bytes.Buffer
	o := folder(t, "[spend]\ncap_usdc = 'two'\n", nil)
	o.Logger = slog.New(slog.NewTextHandler(&log, nil))
	purse := open(t, o)
	require.Contains(t, log.String(), "spend.cap_usdc")
	addCapital(t, purse, "10")
	require.ErrorContains(t, reserve(t, purse, "call", "1"), "spend.cap_usdc")
}

func TestAnOpenPurseFollowsAJournalThatAnotherFolderBeginsLater(t *testing.T) {
	shared := map[string]string{"EARN_LEDGER": filepath.Join(t.TempDir(), "ledger.jsonl")}
	early, late := open(t, folder(t, "", shared)), open(t, folder(t, "", shared))
	addCapital(t, early, "1")
	require.True(t, early.Check(t.Context(), guard.Payment{Amount: usdc("0.9")}).Allowed)

	require.NoError(t, reserve(t, late, "a", "0.9"))
	require.ErrorContains(t, reserve(t, early, "b", "0.9"), "less 0.9 paid out or held")
	require.ErrorIs(t, reserve(t, early, "a", "0.9"), wakepurse.ErrReservedBefore)
}

func TestThePurseFindsTheJournalsOfAHostThatUsesTheParts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.jsonl")
	wallets := []string{"0xcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd", wallet}
	for _, w := range wallets { // the second gets a pointer of its own
		books := jsonl.New(path)
		require.NoError(t, books.Append(t.Context(), ledger.Entry{Wallet: w, Net: usdc("1"), Capital: true}))
		journal := spendfile.New(filepath.Join(t.TempDir(), "journal"), books, sandbox.NewBooks(nil).Switch, nil)
		_, _, err := (&spend.Engine{Store: journal, Account: chain.USDC(chain.Base, w)}).Reserve(t.Context(), spend.Request{Key: "a", Amount: usdc("0.9")})
		require.NoError(t, err)
	}
	for _, w := range wallets {
		purse := open(t, folder(t, "", map[string]string{"EARN_LEDGER": path, "WAKEPURSE_WALLET": w}))
		require.ErrorContains(t, reserve(t, purse, "b", "0.9"), "less 0.9 paid out or held")
	}
}

type inbox []wakepurse.Notice

func (i *inbox) Notify(_ context.Context, n wakepurse.Notice) error {
	*i = append(*i, n)
	return nil
}

func TestAHostsNotifierHearsOfAHaltOnceAndOfNoKey(t *testing.T) {
	key := strings.Repeat("12", 32)
	var notices inbox
	o := folder(t, "", map[string]string{"WAKEPURSE_WALLET": "", "BLOCKRUN_WALLET_KEY": key})
	o.Notifier = &notices
	require.NoError(t, open(t, o).Stop(t.Context(), "the key "+key+" leaked"))
	for range 2 {
		_, err := open(t, o).Wake(t.Context(), wakepurse.WakeOptions{})
		require.ErrorContains(t, err, "kill-switch")
	}
	require.Len(t, notices, 1)
	require.Contains(t, notices[0].Text, "the key [hidden] leaked")
}

func TestFoldersThatRaceForANewLedgerAllEndUpInOneJournal(t *testing.T) {
	for range 10 {
		shared := map[string]string{"EARN_LEDGER": filepath.Join(t.TempDir(), "ledger.jsonl")}
		first := open(t, folder(t, "", shared))
		addCapital(t, first, "4")
		var racers sync.WaitGroup
		for i := range 4 {
			purse := open(t, folder(t, "", shared))
			racers.Go(func() { assert.NoError(t, reserve(t, purse, fmt.Sprint(i), "1")) })
		}
		racers.Wait()
		require.ErrorContains(t, reserve(t, first, "more", "1"), "less 4 paid out or held")
	}
}

func TestSolvencyNeedsTheReserveAndNoOtherSetting(t *testing.T) {
	for variable, allowed := range map[string]bool{"WAKEPURSE_RESERVE_USDC": false, "WAKEPURSE_IDENTITY_CHECK": true, "WAKEPURSE_CAP_USDC": true} {
		v, _ := open(t, folder(t, "", map[string]string{variable: "mistyped"})).Solvent(t.Context(), "")
		require.Equal(t, allowed, v.Allowed, variable)
	}
}

// withOtherToolsPayout gives o's folder a UBI ledger in which another tool has just paid 0.4.
func withOtherToolsPayout(t *testing.T, o config.Options) config.Options {
	line := fmt.Sprintf(`{"kind":"ubi","ts":%d,"wallet":%q,"wake":"7","outcome":"done","txs":[{"to":"0x11","tx":"0x22","amount_base":"400000","status":"0x1"}]}`, time.Now().Unix(), wallet)
	require.NoError(t, os.WriteFile(filepath.Join(o.Dir, "ubi-ledger.jsonl"), []byte(line+"\n"), 0o600))
	return o
}

func TestAQuestionCountsOtherToolsPayoutsAndLeavesNoPointer(t *testing.T) {
	o := withOtherToolsPayout(t, folder(t, "spend.cap_usdc = 2\n", nil))
	purse, pointer := open(t, o), filepath.Join(o.Dir, "earn-ledger.jsonl.journal-path")
	addCapital(t, purse, "10")
	ask := func(used string) {
		status, err := purse.Status(t.Context())
		require.NoError(t, err)
		require.Equal(t, used, status.Budgets[0].InWindow.String())
		require.Equal(t, guard.OverWindowCap, purse.Check(t.Context(), guard.Payment{Amount: usdc("1.7")}).Reason)
		require.NoFileExists(t, pointer)
	}
	ask("0.4")
	require.NoFileExists(t, filepath.Join(o.Dir, "spend-journal.jsonl"))

	// Nor does a folder with holds take a ledger by asking about it: it may be a backup.
	require.NoError(t, reserve(t, purse, "a", "1"))
	require.NoError(t, os.Remove(pointer))
	ask("1.4")
}

func TestOtherToolsPayoutsCountWhicheverFolderWinsANewLedger(t *testing.T) {
	for range 20 {
		shared := map[string]string{"EARN_LEDGER": filepath.Join(t.TempDir(), "ledger.jsonl")}
		knowing, other := open(t, withOtherToolsPayout(t, folder(t, "", shared))), open(t, folder(t, "", shared))
		addCapital(t, knowing, "1")
		var racers sync.WaitGroup
		racers.Go(func() { assert.ErrorContains(t, reserve(t, knowing, "a", "0.7"), "paid out or held") })
		racers.Go(func() { assert.NoError(t, reserve(t, other, "b", "0.01")) })
		racers.Wait()
	}
}
