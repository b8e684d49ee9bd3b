package sharecmd

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/settings"
)

func TestDoctorFindsOneProblemAfterAnotherAndWritesNothing(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	empty := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodGet:
			t.Errorf("the doctor sent %s %s", r.Method, r.URL)
		case r.Header.Get("Authorization") == "Bearer wrong":
			w.WriteHeader(http.StatusUnauthorized)
		case filepath.Dir(r.URL.Path) == "/cards":
			w.WriteHeader(http.StatusNotFound)
		default:
			fmt.Fprint(w, `{"items": [], "events": [], "transactions": []}`)
		}
	})
	node, hub := httptest.NewServer(empty), httptest.NewServer(empty)
	defer node.Close()
	defer hub.Close()
	env := map[string]string{settings.ShareAgentDir.Env: dir, settings.ShareNodeURL.Env: node.URL, settings.ShareHubURL.Env: hub.URL, settings.SharePulsePath.Env: dir + "/pulse.json"}
	a := app.New("test", func(name string) string { return env[name] })
	a.Dir = dir + "/state"
	require.Empty(t, doctor(t.Context(), a))
	problems := func() (checks []string) {
		for _, f := range doctor(t.Context(), a) {
			if f.Fix != "" {
				checks = append(checks, f.Check)
			}
		}
		return checks
	}

	env[settings.ShareCardPath.Env] = dir + "/card.json"
	require.Equal(t, []string{"share card"}, problems())
	write("card.json", `{"skills": []}`)
	require.Equal(t, []string{"share card", "share card"}, problems())
	write("card.json", `{"agent_id": "a", "name": "A", "skills": [{"id": "summarise", "name": "Summarise", "level": 1, "pricing": {"base_credits": 10}, "online": false}]}`)
	require.Equal(t, []string{"share pulse", "share AgentBnB folder"}, problems())
	write("pulse.json", `{"idle_rate": 0.9, "timestamp": "2020-01-01T00:00:00Z"}`)
	write("config.json", `{"owner": "a", "api_key": "wrong"}`)
	require.Equal(t, []string{"share pulse", "share node and hub"}, problems())
	write("pulse.json", `{"idle_rate": 0.9}`)
	write("config.json", `{"owner": "a", "api_key": "right"}`)
	require.Empty(t, problems())
	write("skills.yaml", "skills: []")
	require.Equal(t, []string{"share skill"}, problems())
	require.NoDirExists(t, a.Dir)
}
