package settings_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/settings"
)

func TestNoPieceOfADatabasePasswordIsPrinted(t *testing.T) {
	for _, c := range []struct{ url, said, want string }{
		{"postgres://agent:p@ss@db/books", "lookup ss@db: no such host", "lookup [hidden]@db: no such host"},
		{"postgres://agent:one@two/three@db/books", "lookup two, database=three@db", "lookup [hidden], database=[hidden]@db"},
		{"postgres://agent:12/three@db/books", "database=three@db", "database=[hidden]@db"},
		{"postgres://agent:p%40ss@db/books?application_name=a@b", "db refuses books", "db refuses books"},
	} {
		v := settings.New(func(name string) string { return map[string]string{settings.Database.Env: c.url}[name] })
		require.Equal(t, c.want, v.Clean(c.said), c.url)
	}
}

func TestAKeyInAnUpstreamsURLMakesTheConfigASecret(t *testing.T) {
	for upstream, want := range map[string]bool{
		"llm=https://seller.example/v1":                 false,
		"llm=https://seller.example/v1?key=sk-12345678": true,
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, settings.ConfigName), fmt.Appendf(nil, "version = 1\n[serve]\nupstreams = [%q]\n", upstream), 0o600))
		v := settings.New(func(string) string { return "" })
		require.NoError(t, v.Locate(dir))
		require.NoError(t, v.Load())
		require.Equal(t, want, v.ConfigHasSecret(), upstream)
	}
}
