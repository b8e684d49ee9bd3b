package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ledger/postgres"
)

// However each of these is misread, its host is 127.0.0.1 or it has none.
func TestNoErrorShowsAPartOfThePassword(t *testing.T) {
	for _, url := range []string{
		"postgres://agent:hunter@127.0.0.1:1/books",
		"postgres://agent:hunter@127.0.0.1:1/hunter@127.0.0.1:1/books",
		"postgres://agent:hunter@127.0.0.1:1#hunter@127.0.0.1:1/books",
		"postgres://agent:hunter@127.0.0.1:1?user=hunter@127.0.0.1:1/books",
		"postgres://127.0.0.1:1/hunter@127.0.0.1:1/books",
		"postgres://agent:hunter%zz@127.0.0.1:1/books",
		"host=127.0.0.1 port=1 password=hunter hunter",
	} {
		_, err := postgres.Open(t.Context(), url)
		require.Error(t, err)
		require.NotContains(t, err.Error(), "hunter")
	}
	_, err := postgres.Open(t.Context(), "postgres://agent:hunter@127.0.0.1:1/books")
	require.ErrorContains(t, err, "127.0.0.1:1", "a plain URL keeps its details")
}
