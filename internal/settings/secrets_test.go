package settings_test

import (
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
