//go:build integration

package postgres_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/chain/spend/spendtest"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
	"github.com/wakepurse/wakepurse/ledger/ledgertest"
	"github.com/wakepurse/wakepurse/ledger/postgres"
)

const wallet = "0xabababababababababababababababababababab"

func open(t testing.TB, url string) *postgres.DB {
	db, err := postgres.Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

func TestOnPostgres(t *testing.T) {
	server := pgpeer.Start(t)
	t.Run("ledger contract", func(t *testing.T) {
		ledgertest.Run(t, func(t *testing.T) ledgertest.Subject {
			url := server.NewDatabase()
			return ledgertest.Subject{
				Open:      func() ledger.Store { return open(t, url).Ledger() },
				AppendRaw: func(line string) { require.NoError(t, open(t, url).AppendRaw(t.Context(), line)) },
			}
		})
	})
	t.Run("journal contract", func(t *testing.T) {
		spendtest.Run(t, func(t *testing.T) spendtest.Subject {
			url := server.NewDatabase()
			db := open(t, url)
			return spendtest.Subject{Open: func() spend.Store { return open(t, url).Journal(nil) }, Ledger: db.Ledger(), Switch: db.Switch()}
		})
	})
	t.Run("a database of version 1 opens", func(t *testing.T) {
		url := server.NewDatabase()
		dump, err := os.ReadFile("testdata/schema-v1.sql")
		require.NoError(t, err)
		require.NoError(t, server.Exec(url, string(dump)))
		e := spend.Engine{Store: open(t, url).Journal(nil), Account: chain.USDC(chain.Base, "0xc190b7aebdab4fee2eb0ac5f983d7ab020a0934f")}
		_, err = e.Settle(t.Context(), "call/2", decimal.NewFromInt(1))
		require.NoError(t, err)
		standing, err := e.Standing(t.Context(), "")
		require.NoError(t, err)
		require.True(t, standing.Switch.On)
		require.Equal(t, "7.75", e.Policy.Spendable(standing).String()) // 8.75 net, less 0.5 paid and 0.5 held
	})
	t.Run("the files are closed whenever an import may have committed", func(t *testing.T) {
		url, dir := server.NewDatabase(), t.TempDir()
		db, files := open(t, url), postgres.Files{Ledger: dir + "/ledger", UBILedger: dir, Journals: []string{dir + "/journal"}}
		books := jsonl.New(files.Ledger)
		require.NoError(t, books.Append(t.Context(), ledger.Entry{Wallet: wallet, Net: decimal.NewFromInt(9), Capital: true}))
		e := spend.Engine{Store: spendfile.New(files.Journals[0], books, killswitch.File{Path: dir + "/KILL"}, nil), Account: chain.USDC(chain.Base, wallet)}
		reserve := func(key string) error {
			_, _, err := e.Reserve(t.Context(), spend.Request{Key: key, Amount: decimal.NewFromInt(1)})
			return err
		}
		_, err := db.Import(t.Context(), files)
		require.ErrorContains(t, err, "not a regular file")
		require.NoError(t, reserve("after a sure failure"))

		files.UBILedger = dir + "/ubi"
		require.NoError(t, server.Exec(url, `CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''at commit''; END';
			CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON wakepurse.records INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail()`))
		_, err = db.Import(t.Context(), files)
		require.ErrorContains(t, err, "at commit")
		require.ErrorContains(t, reserve("in doubt"), "has not ended")

		require.NoError(t, server.Exec(url, `DROP FUNCTION fail CASCADE`))
		moved, err := db.Import(t.Context(), files)
		require.NoError(t, err)
		require.Equal(t, postgres.Moved{LedgerLines: 1, Records: 1}, moved)
		require.ErrorContains(t, reserve("afterwards"), "was imported")
		_, err = open(t, server.NewDatabase()).Import(t.Context(), files)
		require.ErrorContains(t, err, "was imported", "the files are out of date")
		require.ErrorContains(t, reserve("still"), "was imported")
	})
	t.Run("racing migrations, and a later schema", func(t *testing.T) {
		url := server.NewDatabase()
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				if db, err := postgres.Open(t.Context(), url); assert.NoError(t, err) {
					db.Close()
				}
			})
		}
		wg.Wait()
		require.NoError(t, server.Exec(url, "INSERT INTO wakepurse.migrations VALUES (99)"))
		_, err := postgres.Open(t.Context(), url)
		require.ErrorContains(t, err, "version 99")
	})
}

// BenchmarkReservations runs 16 workers against one cap, and then pgbench with
// 16 clients against one row, on the same server.
func BenchmarkReservations(b *testing.B) {
	const clients, seconds = 16, 3
	server := pgpeer.Start(b)
	url := server.NewDatabase()
	plenty := decimal.NewFromInt(1e9)
	require.NoError(b, open(b, url).Ledger().Append(b.Context(), ledger.Entry{Wallet: wallet, Net: plenty, Capital: true}))
	require.NoError(b, server.Exec(url, "CREATE TABLE one (id int PRIMARY KEY, n bigint); INSERT INTO one VALUES (1, 0)"))
	engines := make([]spend.Engine, clients)
	for i := range engines {
		engines[i] = spend.Engine{Store: open(b, url).Journal(nil), Account: chain.USDC(chain.Base, wallet),
			Policy: guard.Policy{WindowCap: decimal.NewNullDecimal(plenty), Window: time.Hour}}
	}
	var reserved atomic.Int64
	var baseline float64
	for b.Loop() {
		var wg sync.WaitGroup
		end := time.Now().Add(seconds * time.Second)
		for _, e := range engines {
			wg.Go(func() {
				for time.Now().Before(end) {
					_, _, err := e.Reserve(b.Context(), spend.Request{Key: fmt.Sprint(reserved.Add(1)), Amount: decimal.NewFromInt(1)})
					assert.NoError(b, err)
				}
			})
		}
		wg.Wait()
		pgbench := server.Command("pgbench", "-n", "-M", "prepared", "-c", strconv.Itoa(clients), "-j", "2", "-T", strconv.Itoa(seconds), "-f", "-", url)
		pgbench.Stdin = strings.NewReader("UPDATE one SET n = n + 1 WHERE id = 1;\n")
		out, err := pgbench.CombinedOutput()
		require.NoError(b, err, "%s", out)
		rate, err := strconv.ParseFloat(regexp.MustCompile(`tps = ([0-9.]+)`).FindStringSubmatch(string(out))[1], 64)
		require.NoError(b, err)
		baseline += rate
	}
	rate := float64(reserved.Load()) / seconds
	b.ReportMetric(rate/float64(b.N), "reservations/s")
	b.ReportMetric(baseline/float64(b.N), "pgbench/s")
	b.ReportMetric(rate/baseline, "×pgbench")
}

// BenchmarkGuardCheck asks a short and a long ledger in turns.
func BenchmarkGuardCheck(b *testing.B) {
	server := pgpeer.Start(b)
	var books []ledger.Store
	for _, lines := range []int{1000, 1_000_000} {
		path, db := filepath.Join(b.TempDir(), "ledger"), open(b, server.NewDatabase())
		line := `{"wallet":"` + wallet + `","source":"x402","earn_usdc":0.5,"cost_usdc":0.05,"net_usdc":0.45}` + "\n"
		require.NoError(b, os.WriteFile(path, []byte(strings.Repeat(line, lines)), 0o600))
		_, err := db.Import(b.Context(), postgres.Files{Ledger: path})
		require.NoError(b, err)
		books = append(books, db.Ledger())
	}
	var took [2]time.Duration
	for b.Loop() {
		for i, store := range books {
			start := time.Now()
			summary, err := store.Summary(b.Context(), wallet, "x402")
			require.NoError(b, err)
			require.True(b, guard.Check(guard.Question{Wallet: wallet, Source: "x402", Spend: decimal.NewFromInt(450)}, summary).Allowed)
			took[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(took[1].Microseconds())/float64(b.N), "µs-at-1M")
	b.ReportMetric(float64(took[1])/float64(took[0]), "1M/1k")
}
