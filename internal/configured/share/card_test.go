package share

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

func TestWakesTakeUpANewCardOnlyAfterItsFirstRun(t *testing.T) {
	empty := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if filepath.Dir(r.URL.Path) == "/cards" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, `{"ok": true, "items": [], "events": [], "transactions": []}`)
	})
	node, hub, dir := httptest.NewServer(empty), httptest.NewServer(empty), t.TempDir()
	defer node.Close()
	defer hub.Close()
	require.NoError(t, disk.CreateFile(dir+"/config.json", []byte(`{"owner": "a", "api_key": "k"}`)))
	require.NoError(t, disk.CreateFile(dir+"/skills.yaml", []byte(`skills: [{id: echo, name: Echo, pricing: {credits_per_call: 4}}]`)))
	env := map[string]string{settings.ShareAgentDir.Env: dir, settings.ShareNodeURL.Env: node.URL, settings.ShareHubURL.Env: hub.URL}
	v := values(t, env)
	wake := func() []string {
		outcome, err := Step(v).Run(t.Context())
		require.NoError(t, err)
		return outcome.Lines
	}

	for range 2 { // a card that is written anew waits again
		_, _, err := Init(t.Context(), v, Card(v))
		require.NoError(t, err)
		_, err = Run(t.Context(), v, Card(v), sharer.Reading{AskNode: true}, true)
		require.NoError(t, err)
		require.Empty(t, wake())

		_, err = Run(t.Context(), v, Card(v), sharer.Reading{}, false)
		require.NoError(t, err)
		env[settings.ShareIdleFromNode.Env] = "false"
		require.Contains(t, wake()[0], "HOLD, as the pulse is missing")
		env[settings.ShareIdleFromNode.Env] = ""
		require.Contains(t, wake()[0], "(from the node): echo preview at 2")

		require.NoError(t, os.Remove(Card(v)))
		require.Empty(t, wake())
	}
}
