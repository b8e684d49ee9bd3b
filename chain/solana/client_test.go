package solana_test

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	sol "github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/solana"
)

// node answers in memory, so that synctest's clock can run.
type node func(*http.Request) (*http.Response, error)

func (n node) RoundTrip(r *http.Request) (*http.Response, error) { return n(r) }

func (n node) client() *solana.Client {
	return &solana.Client{URL: "http://127.0.0.1", HTTP: &http.Client{Transport: n}}
}

func TestASilentNodeHoldsOneCallAndNotTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := node(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		}).client()
		began := time.Now()
		for range 4 {
			_, err := client.Balance(t.Context(), sol.SystemProgramID)
			require.ErrorContains(t, err, "gave no answer")
		}
		require.Equal(t, 15*time.Second, time.Since(began))
	})
}

func TestCallsKeepToTheAnnouncedRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 10
		began := time.Now()
		calls := []time.Time{began, began, began} // another process's
		client := node(func(*http.Request) (*http.Response, error) {
			calls = append(calls, time.Now())
			left := limit
			for _, at := range calls {
				if time.Since(at) < 10*time.Second {
					left--
				}
			}
			require.GreaterOrEqual(t, left, 0)
			header := http.Header{"X-Ratelimit-Method-Limit": {strconv.Itoa(limit)}, "X-Ratelimit-Method-Remaining": {strconv.Itoa(left)}}
			return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(balance(1, 1)))}, nil
		}).client()
		for range 27 {
			_, err := client.Balance(t.Context(), sol.SystemProgramID)
			require.NoError(t, err)
		}
		require.Equal(t, 21*time.Second, time.Since(began), "three bursts")
	})
}

func TestARetryAfterThatOutlastsACallIsNotWaitedFor(t *testing.T) {
	client, asked := script(t, "50", balance(1, 1))
	_, err := client.Balance(t.Context(), sol.SystemProgramID)
	require.ErrorContains(t, err, "429")
	require.Len(t, *asked, 1)
}
