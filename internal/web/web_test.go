package web_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/web"
)

func get(t *testing.T, o web.Options, url string) (web.Reply, error) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	return web.Do(web.NewClient(o), req, 4)
}

func TestRetriesOnlyWhatIsSafe(t *testing.T) {
	for name, c := range map[string]struct {
		status     int
		retryAfter string
		idempotent bool
		calls      int32
	}{
		"throttled":             {429, "0", false, 3},
		"told to wait an hour":  {429, "3600", true, 1},
		"failed, may have run":  {503, "0", false, 1},
		"failed, safe to retry": {503, "0", true, 3},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				calls.Add(1)
				w.Header().Set("Retry-After", c.retryAfter)
				w.WriteHeader(c.status)
			}))
			defer server.Close()
			reply, err := get(t, web.Options{Retries: 2, Idempotent: c.idempotent}, server.URL)
			require.NoError(t, err)
			require.Equal(t, c.status, reply.Status)
			require.Equal(t, c.calls, calls.Load())
		})
	}
}

func TestErrorsNameTheHostAndNoKey(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("12345")) }))
	url := server.URL + "/v2/path-secret?key=query-secret"
	_, err := get(t, web.Options{}, url)
	require.ErrorIs(t, err, web.ErrTooLarge)
	server.Close()
	_, err = get(t, web.Options{}, url)
	require.ErrorContains(t, err, server.URL)
	require.NotContains(t, err.Error(), "secret")
	require.Equal(t, "v2 [hidden] [hidden]", web.Scrub("v2 path-secret query-secret", url))
}
