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

func reply(field string) (*http.Response, error) {
	body := `{"jsonrpc":"2.0","id":1,` + field + `}`
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func throttling(*http.Request) (*http.Response, error) {
	return reply(`"error":{"code":-32016,"message":"over rate limit"}`)
}

// clientOf is a client whose chain id is taken as checked.
func clientOf(t *testing.T, node transport) *Client {
	const url = "http://127.0.0.1:1"
	conn, err := rpc.DialOptions(t.Context(), url, rpc.WithHTTPClient(&http.Client{Transport: node}))
	require.NoError(t, err)
	c := &Client{config: Config{URL: url}, rpc: conn}
	c.checked.Store(true)
	return c
}

func TestAHundredCallsOfANodeThatIsDownWaitAsLongAsOne(t *testing.T) {
	for want, node := range map[string]transport{"gave no answer in 15s": silent, "keeps throttling": throttling} {
		synctest.Test(t, func(t *testing.T) {
			c := clientOf(t, node)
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

func TestANodeThatIsTooSlowIsLeftAlone(t *testing.T) {
	for delay, answers := range map[time.Duration]int{fairPace: 100, 6 * time.Second: 8} {
		synctest.Test(t, func(t *testing.T) {
			c := clientOf(t, func(*http.Request) (*http.Response, error) {
				time.Sleep(delay)
				return reply(`"result":{"number":"0x1"}`)
			})
			for i := range 100 {
				_, err := c.Finalized(t.Context())
				require.Equal(t, i < answers, err == nil, "call %d: %v", i, err)
			}
		})
	}
}

func TestASlowSearchOfOldLogsIsMadeOnceAndIsNoOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := clientOf(t, func(r *http.Request) (*http.Response, error) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"fromBlock":"0x0"`) {
				return silent(r)
			}
			return reply(`"result":[]`)
		})
		start := time.Now()
		for range 10 {
			_, err := node{Client: c}.UseOf(t.Context(), 1_000_000, "0x01")
			require.Error(t, err)
		}
		require.Equal(t, allLogsLimit, time.Since(start))
		require.Nil(t, c.outage.Load())
	})
}
