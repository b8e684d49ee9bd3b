package billboardcmd

import (
	"crypto/ed25519"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
)

func TestTheDoctorNamesEachProblemAndCreatesNothing(t *testing.T) {
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"result":{"context":{"slot":1},"value":null}}`)
	}))
	defer node.Close()
	t.Chdir(t.TempDir())
	env := map[string]string{}
	a := app.New("test", func(name string) string { return env[name] })
	a.Dir = "state"
	require.Empty(t, doctor(t.Context(), a))

	env["BILLBOARD_KEYPAIR"], env["RPC_URL"] = strings.ReplaceAll(fmt.Sprintf("%d", []byte(ed25519.NewKeyFromSeed(make([]byte, 32)))), " ", ","), node.URL
	require.Contains(t, doctor(t.Context(), a)[0].Detail, "MAX_BID_SOL")

	env["MAX_BID_SOL"] = "1"
	require.NoError(t, os.WriteFile("billboard-activity.jsonl", []byte(`{"ts":`), 0o600))
	findings := doctor(t.Context(), a)
	require.Len(t, findings, 2)
	for i, want := range []string{"no billboard at", "line 1 cannot be read"} {
		require.Contains(t, findings[i].Detail, want)
		require.NotEmpty(t, findings[i].Fix)
	}
	require.NoDirExists(t, "state")
}
