package sqlite_test

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/internal/lifttest"
	"github.com/wakepurse/wakepurse/skilleval/sqlite"
)

func open(t *testing.T, path string) *sqlite.Store {
	s, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestContract(t *testing.T) {
	lifttest.Contract(t, func(t *testing.T) skilleval.Store { return open(t, filepath.Join(t.TempDir(), "a ?#%", "lift.db")) })
}

func TestTableIsWhatOtherToolsExpect(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lift.db")
	_, err := sqlite.OpenExisting(t.Context(), path)
	require.ErrorIs(t, err, fs.ErrNotExist)
	lifttest.Put(t, open(t, path), lifttest.Trials("r", 2)...)
	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	defer db.Close()
	for query, want := range map[string]string{
		"SELECT group_concat(name || ' ' || type || iif(pk, ' KEY', ''), ', ') FROM pragma_table_info('skill_lift')": "run_id TEXT KEY, ts INTEGER, agent_role TEXT, repo TEXT, task_id TEXT, variant TEXT, skill_ids TEXT, model TEXT, correctness REAL, regressions INTEGER, latency_ms INTEGER, input_tokens INTEGER, output_tokens INTEGER, cost_usd REAL, failed INTEGER, notes TEXT",
		"SELECT group_concat(c.name) FROM sqlite_master m, pragma_index_info(m.name) c WHERE m.sql IS NOT NULL":      "task_id,variant,agent_role,ts",
		"SELECT group_concat(quote(skill_ids) || typeof(correctness)) FROM skill_lift":                               `NULLreal,'["pytest"]'real`,
	} {
		var got string
		require.NoError(t, db.QueryRow(query).Scan(&got))
		require.Equal(t, want, got)
	}
	_, err = db.Exec("PRAGMA user_version = 2")
	require.NoError(t, err)
	_, err = sqlite.Open(t.Context(), path)
	require.ErrorContains(t, err, "format version 2")
}

func TestVersion1Opens(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	require.Len(t, lifttest.All(t, open(t, filepath.Join(dir, "lift-v1.db"))), 2)
}

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "lift")
	defer os.RemoveAll(dir)
	store, _ := sqlite.Open(ctx, filepath.Join(dir, "lift.db"))
	defer store.Close()
	trial := skilleval.Trial{RunID: "1", Task: "parse", Variant: skilleval.Baseline}
	fmt.Println(store.Put(ctx, []skilleval.Trial{trial, trial}))
	// Output: 1 <nil>
}
