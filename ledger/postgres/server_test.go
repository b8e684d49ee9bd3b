//go:build integration

package postgres_test

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/lineindex"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
	"github.com/wakepurse/wakepurse/ledger/postgres"
)

var capital = ledger.Entry{Wallet: wallet, Net: decimal.NewFromInt(100), Capital: true}

func TestConnecting(t *testing.T) {
	server := pgpeer.Start(t)
	t.Run("a standby is passed over", func(t *testing.T) {
		standby := pgpeer.Start(t)
		address := standby.NewDatabase()
		standby.RestartAsStandby()
		_, err := postgres.Open(t.Context(), address)
		require.ErrorContains(t, err, "standby")

		first, _ := url.Parse(address)
		both, _ := url.Parse(server.NewDatabase())
		require.Equal(t, first.Path, both.Path)
		both.Host = first.Host + "," + both.Host
		require.NoError(t, open(t, both.String()).Ledger().Append(t.Context(), capital))
	})
	t.Run("a role needs only its schema", func(t *testing.T) {
		address := server.NewDatabase()
		require.NoError(t, server.Exec(address, `CREATE ROLE tenant LOGIN; CREATE SCHEMA wakepurse AUTHORIZATION tenant`))
		require.NoError(t, open(t, strings.Replace(address, "agent:", "tenant:", 1)).Ledger().Append(t.Context(), capital))
	})
	t.Run("the server's refusal shows no part of a password", func(t *testing.T) {
		address, _ := url.Parse(server.NewDatabase())
		for _, misread := range []string{
			"postgres://agent:hunter@" + address.Host + "/hunter@" + address.Host + "/books",
			address.String() + "&password=hunter&hunter=1",
		} {
			_, err := postgres.Open(t.Context(), misread)
			require.ErrorContains(t, err, "SQLSTATE")
			require.NotContains(t, err.Error(), "hunter")
		}
	})
	t.Run("a database of version 2 opens", func(t *testing.T) {
		address := server.NewDatabase()
		for _, path := range []string{"testdata/schema-v1.sql", "migrations/002.sql"} {
			script, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, server.Exec(address, string(script)))
		}
		require.NoError(t, server.Exec(address, `INSERT INTO wakepurse.migrations VALUES (2); INSERT INTO wakepurse.ubi_lines (line) VALUES ('old line')`))
		db := open(t, address)
		summary, err := db.Ledger().Summary(t.Context(), "0xc190b7aebdab4fee2eb0ac5f983d7ab020a0934f", "")
		require.NoError(t, err)
		require.Equal(t, "9.75", summary.Wallet.Net.String())
		require.Len(t, selected(t, db, lineindex.Query{Keys: []string{"old"}}), 1)
	})
}

func selected(t *testing.T, db *postgres.DB, q lineindex.Query) (found []string) {
	q.KeysOf = func(text []byte) []string { return strings.Fields(string(text)) }
	require.NoError(t, db.UBILog().(lineindex.Log).UpdateSelected(t.Context(), q, func(lines []lineindex.Line) ([]byte, error) {
		for _, line := range lines {
			found = append(found, fmt.Sprintf("%d: %s", line.Number, line.Text))
		}
		return nil, nil
	}))
	return found
}

// filesWithCalls has 100 USDC of capital, and a settled call of 1 at each hour before now.
func filesWithCalls(t *testing.T, hoursAgo ...int) (postgres.Files, *spend.Engine) {
	dir := t.TempDir()
	files := postgres.Files{Ledger: dir + "/ledger", UBILedger: dir + "/ubi", Journals: []string{dir + "/journal"}}
	books := jsonl.New(files.Ledger)
	require.NoError(t, books.Append(t.Context(), capital))
	now := time.Now()
	e := &spend.Engine{
		Store:   spendfile.New(files.Journals[0], books, killswitch.File{Path: dir + "/KILL"}, func() time.Time { return now }),
		Account: chain.USDC(chain.Base, wallet), Policy: guard.Policy{Window: 150 * time.Minute},
	}
	start := now
	for i, hours := range hoursAgo {
		now = start.Add(-time.Duration(hours) * time.Hour)
		_, _, err := e.Reserve(t.Context(), spend.Request{Key: fmt.Sprint(i), Amount: decimal.NewFromInt(1)})
		require.NoError(t, err)
		_, err = e.Settle(t.Context(), fmt.Sprint(i), decimal.NewFromInt(1))
		require.NoError(t, err)
	}
	return files, e
}

func TestImporting(t *testing.T) {
	server := pgpeer.Start(t)
	t.Run("totals and windows are those of the files", func(t *testing.T) {
		files, e := filesWithCalls(t, 1, 5, 2, 2, 3, 0)
		db := open(t, server.NewDatabase())
		_, err := db.Import(t.Context(), files)
		require.NoError(t, err)
		e.Store = db.Journal(nil)
		standing, err := e.Standing(t.Context(), "")
		require.NoError(t, err)
		require.Equal(t, "4", standing.InWindow.String())
		require.Equal(t, "94", e.Policy.Spendable(standing).String())
	})
	t.Run("UBI lines are found by key", func(t *testing.T) {
		files, _ := filesWithCalls(t)
		require.NoError(t, os.WriteFile(files.UBILedger, []byte("a first\n\n"+strings.Repeat("b filler\n", 5000)+" a b\r\n"), 0o600))
		db := open(t, server.NewDatabase())
		_, err := db.Import(t.Context(), files)
		require.NoError(t, err)
		require.Equal(t, []string{"1: a first", "5003: a b"}, selected(t, db, lineindex.Query{Keys: []string{"a"}}))
		require.NoError(t, db.UBILog().Update(t.Context(), func(io.Reader) ([]byte, error) { return []byte("a last"), nil }))
		require.Equal(t, []string{"5003: a b", "5004: a last"}, selected(t, db, lineindex.Query{Keys: []string{"a", "b"}, From: 5003}))
		require.Equal(t, []string{"1: a first", "3: b filler"}, selected(t, db, lineindex.Query{Keys: []string{"a", "b"}, Limit: 2}))
	})
	t.Run("files of which one is behind are refused", func(t *testing.T) {
		files, _ := filesWithCalls(t, 1)
		require.NoError(t, os.Truncate(files.Ledger, 0))
		db := open(t, server.NewDatabase())
		_, err := db.Import(t.Context(), files)
		require.Equal(t, guard.BooksBehind, guard.Failed(err).Reason)
		require.NoError(t, journal.Retired(files.Journals[0]))
	})
	t.Run("a line that cannot be read does not hide a ledger that is behind", func(t *testing.T) {
		files, _ := filesWithCalls(t, 1, 2)
		require.NoError(t, os.Truncate(files.Ledger, 30))
		_, err := open(t, server.NewDatabase()).Import(t.Context(), files)
		require.ErrorContains(t, err, "ledger repair")
		require.NoError(t, journal.Retired(files.Journals[0]))
	})
	t.Run("no ledger of the journal is left behind", func(t *testing.T) {
		files, _ := filesWithCalls(t, 1)
		db := open(t, server.NewDatabase())
		second := files
		second.Ledger += "-second"
		_, err := db.Import(t.Context(), second)
		require.ErrorContains(t, err, "goes with the ledger "+files.Ledger)

		books := jsonl.New(second.Ledger)
		require.NoError(t, books.Append(t.Context(), capital))
		e := spend.Engine{Store: spendfile.New(files.Journals[0], books, killswitch.File{Path: t.TempDir() + "/KILL"}, nil), Account: chain.USDC(chain.Base, wallet)}
		_, _, err = e.Reserve(t.Context(), spend.Request{Key: "second"})
		require.NoError(t, err)
		_, err = db.Import(t.Context(), second)
		require.ErrorContains(t, err, files.Ledger+", which would be left behind")

		first, err := os.ReadFile(files.Ledger)
		require.NoError(t, err)
		require.NoError(t, disk.AppendLines(second.Ledger, first))
		moved, err := db.Import(t.Context(), second)
		require.NoError(t, err)
		require.EqualValues(t, 3, moved.LedgerLines)
	})
	t.Run("an empty database does not replace files", func(t *testing.T) {
		files, _ := filesWithCalls(t, 1)
		db := open(t, server.NewDatabase())
		require.NoError(t, db.CanReplace(t.Context(), postgres.Files{Ledger: t.TempDir() + "/none"}))
		require.ErrorContains(t, db.CanReplace(t.Context(), files), "ledger import")
		_, err := db.Import(t.Context(), files)
		require.NoError(t, err)
		require.NoError(t, db.CanReplace(t.Context(), files))
		require.ErrorContains(t, open(t, server.NewDatabase()).CanReplace(t.Context(), files), "imported before")
	})
	t.Run("an unfinished import stops every machine", func(t *testing.T) {
		files, e := filesWithCalls(t, 1)
		address := server.NewDatabase()
		db := open(t, address)
		require.NoError(t, server.Exec(address, `CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''at commit''; END';
			CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON wakepurse.records INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail()`))
		_, err := db.Import(t.Context(), files)
		require.ErrorContains(t, err, "at commit")
		require.NoError(t, server.Exec(address, `DROP FUNCTION fail CASCADE`))

		e.Store = db.Journal(nil)
		_, _, reserveErr := e.Reserve(t.Context(), spend.Request{Key: "free"})
		_, summaryErr := db.Ledger().Summary(t.Context(), wallet, "")
		logErr := db.UBILog().Update(t.Context(), func(io.Reader) ([]byte, error) { return []byte("{}"), nil })
		for _, err := range []error{reserveErr, summaryErr, logErr, db.Ledger().Append(t.Context(), capital)} {
			require.ErrorContains(t, err, "has not ended")
		}
		require.NoError(t, db.Switch().Stop(t.Context(), "a stop still works"))
		_, err = db.Import(t.Context(), files)
		require.NoError(t, err)
		require.NoError(t, db.Ledger().Append(t.Context(), capital))
	})
	t.Run("an interrupted import is complete only if its books are there", func(t *testing.T) {
		files, _ := filesWithCalls(t, 1)
		copied, other := open(t, server.NewDatabase()), open(t, server.NewDatabase())
		_, err := copied.Import(t.Context(), files)
		require.NoError(t, err)
		require.NoError(t, os.Rename(files.Journals[0]+".moved", files.Journals[0]+".moving")) // as a kill after the commit leaves it
		require.NoError(t, other.Ledger().Append(t.Context(), capital))

		_, err = other.Import(t.Context(), files)
		require.ErrorContains(t, err, "copied nothing here")
		require.Error(t, other.CanReplace(t.Context(), files))
		require.True(t, journal.IsMoving(files.Journals[0]))

		_, err = copied.Import(t.Context(), files)
		require.ErrorContains(t, err, "that import is complete")
		require.ErrorIs(t, journal.Retired(files.Journals[0]), journal.ErrMoved)
	})
}
