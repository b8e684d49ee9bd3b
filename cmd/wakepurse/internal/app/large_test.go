package app

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEmitLargePrintsWhatEmitDoes(t *testing.T) {
	result := map[string]string{"b": strings.Repeat("a-secret-key \x1b\u202e\xff\n", 100_000), "a": ""}
	printed := func(emit func(*App, map[string]string) error) string {
		var out strings.Builder
		a := New("test", nil)
		a.Stdout, a.JSON = &out, true
		a.Hide("a-secret-key")
		require.NoError(t, emit(a, result))
		require.Equal(t, 1, a.Exit(ErrReported, "test"))
		return out.String()
	}
	require.Equal(t, printed(Emit), printed(EmitLarge))
}
