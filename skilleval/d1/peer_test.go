//go:build integration

package d1_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/d1"
	"github.com/wakepurse/wakepurse/skilleval/internal/lifttest"
	"github.com/wakepurse/wakepurse/skilleval/sqlite"
)

func TestMiniflare(t *testing.T) {
	target, err := url.Parse(lifttest.Miniflare(t))
	require.NoError(t, err)
	var requests, loseReplies atomic.Int64
	var down atomic.Bool
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The server closes a request's body when the reply begins. If the proxy has
		// yet to see that body's end, it hangs up on Miniflare in the middle of the reply.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		switch requests.Add(1); {
		case down.Load():
			w.Header().Set("Retry-After", "300")
			w.WriteHeader(http.StatusTooManyRequests)
		case loseReplies.Add(-1) >= 0:
			forward.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	defer proxy.Close()
	databases := 0
	fresh := func(t *testing.T) *d1.Store {
		databases++
		s, err := d1.New(d1.Options{API: proxy.URL, Account: "a", Database: fmt.Sprint("db", databases), Token: "test-api-token"})
		require.NoError(t, err)
		return s
	}
	machine := func(t *testing.T, remote *d1.Store) d1.Mirror {
		dir := t.TempDir()
		local, err := sqlite.Open(t.Context(), filepath.Join(dir, "lift.db"))
		require.NoError(t, err)
		t.Cleanup(func() { local.Close() })
		return d1.Mirror{Local: local, Remote: remote, Path: filepath.Join(dir, "mirror.json")}
	}
	moved := func(n int, err error) int { require.NoError(t, err); return n }

	lifttest.Contract(t, func(t *testing.T) skilleval.Store { return fresh(t) })

	t.Run("500 rows and their table take one request", func(t *testing.T) {
		m := machine(t, fresh(t))
		lifttest.Put(t, m.Local, lifttest.Trials("r", 500)...)
		requests.Store(0)
		require.Equal(t, 500, moved(m.Push(t.Context())))
		require.Zero(t, moved(m.Push(t.Context())))
		require.EqualValues(t, 1, requests.Load())
	})
	t.Run("an outage and a lost reply lose and double nothing", func(t *testing.T) {
		m, trials := machine(t, fresh(t)), lifttest.Trials("r", 10)
		lifttest.Put(t, m.Local, trials...)
		down.Store(true)
		_, err := m.Push(t.Context())
		require.ErrorContains(t, err, "try again in 300 seconds")
		down.Store(false)
		loseReplies.Store(1)
		moved(m.Push(t.Context()))
		require.Equal(t, trials, lifttest.All(t, m.Remote))
		m.Remote = fresh(t)
		require.Equal(t, 10, moved(m.Push(t.Context())), "another database gets everything")
	})
	t.Run("two machines meet in one table", func(t *testing.T) {
		remote := fresh(t)
		a, b := machine(t, remote), machine(t, remote)
		lifttest.Put(t, a.Local, lifttest.Trials("a", 1200)...)
		lifttest.Put(t, b.Local, lifttest.Trials("b", 30)...)
		require.Equal(t, []int{1200, 30, 30, 1200}, []int{moved(a.Push(t.Context())), moved(b.Push(t.Context())), moved(a.Pull(t.Context())), moved(b.Pull(t.Context()))})
		require.Len(t, lifttest.All(t, remote), 1230)
	})
}
