package evm

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ethereum/go-ethereum/rpc"
	"github.com/stretchr/testify/require"
)

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

func silent(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func throttling(*http.Request) (*http.Response, error) {
	body := `{"jsonrpc":"2.0","id":1,"error":{"code":-32016,"message":"over rate limit"}}`
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestAHundredCallsOfANodeThatIsDownWaitAsLongAsOne(t *testing.T) {
	for want, node := range map[string]transport{"gave no answer in 15s": silent, "keeps throttling": throttling} {
		synctest.Test(t, func(t *testing.T) {
			const url = "http://127.0.0.1:1"
			conn, err := rpc.DialOptions(t.Context(), url, rpc.WithHTTPClient(&http.Client{Transport: node}))
			require.NoError(t, err)
			c := &Client{config: Config{URL: url}, rpc: conn}
			start := time.Now() // of the bubble's clock
			for range 100 {
				_, err := c.Finalized(t.Context())
				require.ErrorContains(t, err, want)
			}
			require.LessOrEqual(t, time.Since(start), callLimit)

			time.Sleep(outagePause)
			start = time.Now()
			_, _ = c.Finalized(t.Context())
			require.Positive(t, time.Since(start), "it is asked again")
		})
	}
}
