package liftcmd

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/settings"
)

func TestTheBucketKeepsItsCatalogWhileD1IsDown(t *testing.T) {
	var d1Down atomic.Bool
	var uploads atomic.Int32
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.Contains(r.URL.Path, "/r2/"):
			uploads.Add(1)
			fmt.Fprint(w, `{"success":true,"result":{}}`)
		case d1Down.Load():
			w.WriteHeader(http.StatusForbidden)
		default:
			fmt.Fprint(w, `{"success":true,"result":[{"success":true,"results":[]}]}`)
		}
	}))
	defer cloud.Close()
	env := map[string]string{
		settings.LiftAPIURL.Env: cloud.URL, settings.LiftAccount.Env: "account", settings.LiftAPIToken.Env: "made-up-token",
		settings.LiftD1Database.Env: "trials", settings.LiftR2Bucket.Env: "catalog",
	}
	publish := func(args ...string) error {
		cmd := System().Commands(newApp(t, env))[0]
		cmd.SilenceErrors, cmd.SilenceUsage = true, true
		cmd.SetArgs(append([]string{"publish"}, args...))
		return cmd.ExecuteContext(t.Context())
	}

	d1Down.Store(true)
	require.ErrorContains(t, publish(), "it would lack the other machines' trials")
	require.Zero(t, uploads.Load())

	// A folder is this machine's own, and takes what is known here.
	site := t.TempDir()
	require.NoError(t, publish(site))
	require.FileExists(t, filepath.Join(site, "catalog.md"))
	require.Zero(t, uploads.Load())

	d1Down.Store(false)
	require.NoError(t, publish())
	require.EqualValues(t, 2, uploads.Load())
}
